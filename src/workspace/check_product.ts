import { type Diagnostic, diagnosticsOf, FluidError, isError } from "../base/diagnostic.ts";
import { shown } from "../base/files.ts";
import { type ProductType, productTypeOf } from "../contract/checks/layer_and_type.ts";
import { runChecks } from "../contract/checks/mod.ts";
import type { Loaded } from "../contract/load.ts";
import type { Product } from "../contract/model.ts";
import { at, finding } from "../contract/origins.ts";
import { cycleThrough } from "./graph.ts";
import type { Workspace } from "./workspace.ts";

const MAY_CONSUME: Record<ProductType, ProductType[]> = { SDP: [], ADP: ["SDP", "ADP"], CDP: ["SDP", "ADP", "CDP"] };

async function checkUpstreams(workspace: Workspace, product: Product): Promise<Diagnostic[]> {
  const { contract } = product;
  const diagnostics: Diagnostic[] = [];
  const type = productTypeOf(contract);
  for (const entry of contract.consumes ?? []) {
    if (entry.productId === contract.id) {
      const message = `Dependency cycle: ${contract.id} consumes itself`;
      return [finding("error", "dependency_cycle", message, at(contract, entry, "productId"))];
    }
    try {
      const upstreamType = productTypeOf((await workspace.upstreamProduct(product, entry)).contract);
      if (type && upstreamType && MAY_CONSUME[type]?.includes(upstreamType) === false) {
        const message =
          `composition rule: this ${type} product may not consume ${entry.productId}, of type ${upstreamType}`;
        const hint = `${type} products may consume ${MAY_CONSUME[type].join(" and ") || "no other"} products.`;
        diagnostics.push(finding("error", "composition", message, at(contract, entry, "productId"), hint));
      }
      await workspace.upstream(product, entry);
    } catch (error) {
      diagnostics.push(...diagnosticsOf(error).map((problem) => ({ ...problem, severity: "warning" as const })));
    }
  }
  const cycle = contract.consumes && await cycleThrough(workspace, product);
  if (cycle) {
    const message = `Dependency cycle: ${cycle.map((member) => member.contract.id).join(" → ")}`;
    const entry = contract.consumes!.find(({ productId }) => productId === cycle[1].contract.id)!;
    diagnostics.push(finding("error", "dependency_cycle", message, at(contract, entry, "productId")));
  }
  return diagnostics;
}

/** All that is wrong with a contract: by its schema, by the checks beyond it, and among its upstreams. */
export async function checkProduct(workspace: Workspace, loaded: Loaded): Promise<Diagnostic[]> {
  const { product, malformed } = loaded;
  const canFollow = !["id", "metadata", "consumes"].some((key) => malformed.has(key));
  return [
    ...loaded.diagnostics,
    ...runChecks(loaded),
    ...workspace.missingOverlay(loaded)?.diagnostics ?? [],
    ...canFollow ? await checkUpstreams(workspace, product) : [],
  ];
}

/** The product at an absolute path, or an error with all that makes it invalid. */
export async function validProduct(workspace: Workspace, file: string): Promise<Product> {
  const loaded = await workspace.load(file);
  const errors = (await checkProduct(workspace, loaded)).filter(isError);
  if (errors.length > 0) throw new FluidError(errors);
  return loaded.product;
}

/** Errors, by file, for products of one workspace that share an id. */
export function sharedIds(workspace: Workspace, products: Product[]): Map<string, Diagnostic> {
  const errors = new Map<string, Diagnostic>();
  const namesakes = [...Map.groupBy(products, ({ contract }) => contract.id).values()].filter((same) =>
    same.length > 1
  );
  const inWorkspaces = namesakes.flat().filter(({ folder, contract }) => contract.id && workspace.rootOf(folder));
  const groups = Map.groupBy(inWorkspaces, ({ folder, contract }) => `${workspace.rootOf(folder)} ${contract.id}`);
  for (const [first, ...others] of groups.values()) {
    for (const { contract, file } of others) {
      const message = `Duplicate product id '${contract.id}': ${shown(first.file)} declares it too`;
      errors.set(file, finding("error", "duplicate_id", message, at(contract, contract, "id")));
    }
  }
  return errors;
}
