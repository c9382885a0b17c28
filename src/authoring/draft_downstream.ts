// Drafts a product that reads another one.
import { resolve } from "pathe";
import { FluidError, isError } from "../base/diagnostic.ts";
import { stat } from "../base/files.ts";
import { columnsOf, type Product } from "../contract/model.ts";
import { quoted } from "../engine/duckdb/dialect.ts";
import { contractIn } from "../workspace/discovery.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { exposeHead } from "./built_in_templates.ts";
import { draftHead, exposeIdFrom, yamlItems } from "./draft_parts.ts";
import { yamlText } from "./edit/render.ts";
import { CONTRACT_FILE, type NewFile } from "./new_files.ts";
import type { Parameters } from "./templates.ts";

/** The product whose contract or folder this is, if it is one. */
export async function productAt(workspace: Workspace, path: string): Promise<Product | undefined> {
  const named = /\.(ya?ml|fluid\.json)$/.test(path) ? resolve(path) : undefined;
  const file = stat(resolve(path))?.isDirectory ? contractIn(resolve(path)) : named;
  if (!file) return undefined;
  const { product, diagnostics } = await workspace.load(file);
  if (diagnostics.some(isError)) throw new FluidError(diagnostics.filter(isError));
  return product;
}

function layerAbove({ contract }: Product, id: string): string {
  if (/^gold\W/i.test(id)) return "Gold";
  return /^silver\W/i.test(id) || !["Silver", "Gold"].includes(contract.metadata.layer!) ? "Silver" : "Gold";
}

/** It passes the upstream's first expose through, so it builds as it is. */
export function draftDownstream(upstream: Product, parameters: Parameters): NewFile[] {
  const [source] = upstream.contract.exposes;
  const exposeId = exposeIdFrom(parameters.product_name!);
  const columns = columnsOf(source).map(({ name, type, required, sensitivity, tags }) => {
    return { name, type, required, sensitivity, tags };
  });
  const selected = columns.map(({ name }) => quoted(name)).join(",\n  ") || "*";
  const sql = `SELECT\n  ${selected}\nFROM ${quoted(source.exposeId)}`;
  const text = `${draftHead(layerAbove(upstream, parameters.product_id!), parameters)}
consumes:${yamlItems([{ productId: upstream.contract.id, exposeId: source.exposeId }], 2)}

# \`fluid apply\` runs this SELECT. It reads each consumed expose by its exposeId.
builds:
  - id: ${yamlText(`build_${exposeId}`, "flow")}
    pattern: embedded-logic
    engine: sql
    properties:
      sql: |
${sql.replace(/^/gm, "        ")}
    outputs: [${exposeId}]
${exposeHead(exposeId)}    contract:
      # The upstream's columns. Keep them in step with the SELECT, and keep "sensitivity" on one that you rename.
      schema:${yamlItems(columns, 8)}
`;
  return [{ path: CONTRACT_FILE, text }];
}
