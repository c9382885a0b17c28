import { type Details, failure, FluidError } from "../../../base/diagnostic.ts";
import { shown } from "../../../base/files.ts";
import { patternPath } from "../../../base/glob.ts";
import { named } from "../../../base/words.ts";
import { type Build, buildIdOf, columnsOf, isPersonal, type Product } from "../../../contract/model.ts";
import { at } from "../../../contract/origins.ts";
import { openSession, readExpose } from "../../../engine/duckdb/engine.ts";
import { boundFiles } from "../../../engine/duckdb/local_binding.ts";
import { parseSelect, withFilePaths } from "../../../engine/duckdb/parse_sql.ts";
import { conform } from "../../../engine/duckdb/read/mod.ts";
import type { FileSource } from "../../../engine/duckdb/read/source.ts";
import { Session } from "../../../engine/duckdb/session.ts";
import { allowedFolders, inputFiles, inputPattern } from "../../../workspace/path_guard.ts";
import { stage } from "../../landing.ts";
import type { Outcome, Output, RunContext, Staged } from "../../task.ts";
import type { SqlInput } from "./inputs.ts";

export interface SqlJob {
  product: Product;
  build: Build;
  sql: string;
  inputs: SqlInput[];
  outputs: Output[];
}

export async function tablesReadBy(product: Product, statements: string[], where: () => Details): Promise<Set<string>> {
  using db = await Session.open({ folders: allowedFolders(product) });
  const tables = new Set<string>();
  for (const sql of statements) for (const table of (await parseSelect(db, sql, where)).tables) tables.add(table);
  return tables;
}

function sourceOf({ product, build }: SqlJob, { expose, files, format }: SqlInput): FileSource {
  if (expose) return boundFiles(expose, { upstream: expose.product !== product });
  const where = () => at(product.contract, build, "properties", "parameters", "inputs");
  return { files: inputFiles(product, files!, where), format: format!, declared: [] };
}

export async function executeSql(job: SqlJob, context: RunContext): Promise<Outcome> {
  const { product, build, outputs } = job;
  const where = () => at(product.contract, build, "properties", "sql");
  using parser = await Session.open({ folders: allowedFolders(product) });
  const select = await parseSelect(parser, job.sql, where);
  const inputs = job.inputs.filter(({ name }) => select.tables.has(name.toLowerCase()));
  const sources = inputs.map((input) => sourceOf(job, input));

  using db = await openSession(product, sources);
  db.holdsPersonalData ||= outputs.some(({ target }) => columnsOf(target.expose).some(isPersonal));
  const notes: string[] = [];
  for (const [index, { name, expose, from }] of inputs.entries()) {
    await db.view(`FROM ${(await readExpose(db, sources[index])).sql}`, name);
    if (expose && expose.product !== product) {
      notes.push(
        `⬅ consumes ${expose.product.contract.id}/${expose.expose.exposeId} as view "${name}": ${shown(from)}`,
      );
    }
  }

  const files = select.files.filter(({ path }) => !/^[a-z0-9]+:\/\//i.test(path) && !named(inputs, path));
  const subject = `the result of '${buildIdOf(product.contract, build)}'`;
  const staged: Staged[] = [];
  try {
    const result = await db.view(withFilePaths(job.sql, files, (path) => patternPath(inputPattern(product, path))));
    for (const output of outputs) {
      const declared = columnsOf(output.target.expose);
      const missing = declared.filter(({ name }) => !named(result.columns, name)).map(({ name }) => name);
      if (missing.length > 0) {
        const hint = `It has: ${result.columns.map(({ name }) => name).join(", ")}.`;
        throw failure("missing_field", `The declared column '${missing.join("', '")}' is missing from ${subject}`, {
          ...where(),
          hint,
        });
      }
      staged.push(await stage(db, await conform(db, result, declared, subject), output, context));
    }
  } catch (error) {
    if (!(error instanceof FluidError) || error.code !== "sql_error") throw error;
    throw new FluidError([{ ...where(), ...error.diagnostics[0] }]);
  }
  return { staged, notes, varies: select.varies };
}
