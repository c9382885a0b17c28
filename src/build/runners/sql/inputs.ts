import { basename } from "pathe";
import { diagnosticsOf, failure, FluidError } from "../../../base/diagnostic.ts";
import { patternPath } from "../../../base/glob.ts";
import { sameName } from "../../../base/words.ts";
import { type Build, buildIdOf, type ProductExpose } from "../../../contract/model.ts";
import { at, isMap } from "../../../contract/origins.ts";
import { localBinding } from "../../../engine/duckdb/local_binding.ts";
import { type FileFormat, formatOfName } from "../../../engine/duckdb/read/source.ts";
import { inputPattern } from "../../../workspace/path_guard.ts";
import { exposesWrittenBy } from "../../outputs.ts";
import type { Input, PlanContext } from "../../task.ts";

export interface SqlInput extends Input {
  /** For an entry of `parameters.inputs`. */
  format?: FileFormat;
}

/** The entries of `parameters.inputs`. `build` is as written, and `listed` has its variables filled in. */
export function declaredInputs(build: Build, listed: unknown, { product }: PlanContext): SqlInput[] {
  const invalid = (message: string, ...keys: number[]) =>
    failure("input_invalid", message, at(product.contract, build, "properties", "parameters", "inputs", ...keys));
  if (listed === undefined) return [];
  if (!Array.isArray(listed)) throw invalid("parameters.inputs must be a list of {name, path}");
  const inputs: SqlInput[] = [];
  for (const [index, item] of listed.entries()) {
    const entry = typeof item === "string" ? { path: item } : item;
    if (!isMap(entry) || typeof entry.path !== "string") {
      throw invalid("Each of parameters.inputs needs a 'path'", index);
    }
    const name = String(entry.name ?? basename(entry.path).split(".")[0]);
    if (inputs.some((other) => sameName(other.name, name))) throw invalid(`Two inputs are named '${name}'`, index);
    const format = entry.format ? formatOfName(String(entry.format)) : formatOfName(entry.path) ?? "csv";
    if (!format) throw invalid(`The format '${entry.format}' is not one of csv, json, ndjson and parquet`, index);
    const files = inputPattern(product, entry.path);
    inputs.push({ name, from: patternPath(files), files, format });
  }
  return inputs;
}

function exposeInput(name: string, expose: ProductExpose, upstream: boolean): SqlInput {
  const { platform } = expose.expose.binding;
  if (platform !== "local") {
    const message =
      `A build on this machine cannot read ${expose.product.contract.id}/${expose.expose.exposeId}, which is on ${platform}`;
    throw failure("upstream_unreadable", message, at(expose.product.contract, expose.expose.binding, "platform"));
  }
  const { folder, pattern } = localBinding(expose, { upstream });
  return { name, from: patternPath({ folder, pattern }), files: { folder, pattern }, expose };
}

/**
 * The exposes that the SQL may read by name: consumed ones, and those of the product's other builds.
 * The text is enough to rule a name out. The parser is asked only where being wrong would refuse or misorder a build.
 */
export async function exposeInputs(
  build: Build,
  statements: string[],
  taken: string[],
  { workspace, product }: PlanContext,
): Promise<SqlInput[]> {
  const text = statements.join("\n").toLowerCase();
  const mayRead = (name: string) => text.includes(name.toLowerCase()) && !taken.some((other) => sameName(other, name));
  let tables: Set<string> | undefined;
  const reads = async (name: string) => {
    tables ??= await (await import("./execute.ts")).tablesReadBy(
      product,
      statements,
      () => at(product.contract, build, "properties", "sql"),
    );
    return tables.has(name.toLowerCase());
  };

  const inputs: SqlInput[] = [];
  for (const entry of (product.contract.consumes ?? []).filter(({ exposeId }) => mayRead(exposeId))) {
    try {
      if (inputs.some(({ name }) => sameName(name, entry.exposeId))) {
        const message = `Two consumed exposes are named '${entry.exposeId}', so the SQL cannot tell them apart`;
        throw failure("upstream_ambiguous", message, at(product.contract, entry, "exposeId"));
      }
      inputs.push(exposeInput(entry.exposeId, await workspace.upstream(product, entry), true));
    } catch (error) {
      const diagnostics = diagnosticsOf(error);
      if (await reads(entry.exposeId)) throw new FluidError(diagnostics);
    }
  }

  const own = exposesWrittenBy(product, build);
  const siblings = [
    ...product.contract.exposes.map((expose) => ({ name: expose.exposeId, expose })),
    ...product.contract.builds!.map((other) => ({
      name: `result_${buildIdOf(product.contract, other)}`,
      expose: exposesWrittenBy(product, other)[0],
    })),
  ];
  for (const { name, expose } of siblings) {
    if (own.includes(expose) || !mayRead(name) || inputs.some((input) => sameName(input.name, name))) continue;
    if (await reads(name)) inputs.push(exposeInput(name, { product, expose }, false));
  }
  return inputs;
}
