import { resolve } from "pathe";
import { protectionOf } from "../../contract/protected_columns.ts";
import { failure, usageError } from "../../base/diagnostic.ts";
import { shown, stat } from "../../base/files.ts";
import { suggestChoice } from "../../base/words.ts";
import type { Expose, Product } from "../../contract/model.ts";
import { parseSelect } from "../../engine/duckdb/parse_sql.ts";
import { Session } from "../../engine/duckdb/session.ts";
import type { Relation, Table } from "../../engine/engine.ts";
import { openTable } from "../../engine/registry.ts";
import { validProduct } from "../../workspace/check_product.ts";
import { selectContracts } from "../../workspace/selection.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { configuredCatalogs } from "../config.ts";
import { offersById, openMarket, productNotFound } from "../market.ts";
import { exposesRead, protectedSelect, type Protections, refuseComputingOn, withTables } from "./statement.ts";

export interface QueryRequest {
  /** Without it, the whole of one expose is read. */
  sql?: string;
  exposeId?: string;
  showSensitive?: boolean;
}

/** A statement that is ready to run on `table`. */
export interface OpenQuery extends AsyncDisposable {
  table: Table;
  sql: string;
  /** The columns that it does not show as they are. */
  protections: Protections;
}

/** The product that a path names; or the one with that id, in the workspace or else in a folder catalog. */
export async function findProduct(workspace: Workspace, name: string): Promise<Product> {
  if (stat(resolve(name)) || /[/\\]|\.(ya?ml|json)$/.test(name)) {
    const files = await selectContracts(workspace, [name]);
    if (files.length === 1) return await validProduct(workspace, files[0]);
    throw usageError("usage", `${name} holds several contracts`, { hint: "Name one, or give a product's id." });
  }
  const here = { folder: resolve(".") } as Product;
  const { found, unreadable } = await workspace.declaring(here, name);
  if (found.length > 1) {
    throw failure(
      "duplicate_id",
      `${name} is declared in ${found.map(({ product }) => shown(product.file)).join(" and ")}`,
    );
  }
  if (found.length === 1) return await findProduct(workspace, found[0].product.file);
  if (unreadable.length > 0) throw unreadable[0];
  const published = await workspace.options.findElsewhere?.(name, here);
  if (published) return published;
  const { offers } = await openMarket(configuredCatalogs().filter(({ connection }) => !connection));
  const envs = offers.flatMap(({ id, env }) => id === name ? env ?? [] : []);
  if (envs.length === 0) throw productNotFound(name, offersById(offers).keys());
  throw failure("product_not_found", `${name} is published only for ${envs.join(", ")}`, {
    hint: `Add --env ${envs[0]}.`,
  });
}

function chosenExpose({ contract: { id, exposes } }: Product, exposeId?: string): Expose {
  const names = exposes.map((expose) => expose.exposeId);
  const expose = exposes.find((expose) => exposeId === undefined ? exposes.length === 1 : expose.exposeId === exposeId);
  if (expose) return expose;
  const message = exposeId === undefined
    ? `${id} has several exposes: name one with --expose-id`
    : `${id} has no expose '${exposeId}'`;
  throw usageError("expose_not_found", message, { hint: suggestChoice(exposeId ?? "", names) });
}

/** A warehouse defines a related table beside our stand-in for it, so it needs another name. Files may be found by theirs. */
function asSource(expose: Expose, index: number): Expose {
  return expose.binding.location.table ? { ...expose, exposeId: `fluid_source_${index}` } : expose;
}

/** An expose that was opened beside the table's own. */
async function relatedRelation(table: Table, { exposeId }: Expose): Promise<Relation> {
  const sql = table.dialect.identifier(exposeId);
  return { sql, columns: (await table.query(`SELECT * FROM ${sql} WHERE 1 = 0`)).columns };
}

async function parsed(sql: string) {
  using db = await Session.open();
  return await parseSelect(db, sql);
}

export async function openQuery(product: Product, { sql, exposeId, showSensitive }: QueryRequest): Promise<OpenQuery> {
  const select = sql === undefined ? undefined : await parsed(sql);
  const read = select ? exposesRead(select, product.contract.exposes) : [chosenExpose(product, exposeId)];
  const protectionsOf = (expose: Expose): Protections => showSensitive ? new Map() : protectionOf(expose);
  const protections = new Map(read.flatMap((expose) => [...protectionsOf(expose)]));
  if (select) refuseComputingOn(select, protections);

  const [own = product.contract.exposes[0], ...others] = read;
  const related = others.map(asSource).map((expose) => ({ product, expose }));
  await using cleanup = new AsyncDisposableStack();
  const table = cleanup.use(await openTable({ product, expose: own }, { related }));
  const relations = [table, ...await Array.fromAsync(related, ({ expose }) => relatedRelation(table, expose))];
  const standIns = read.map((expose, index) => ({
    name: expose.exposeId,
    select: protectedSelect(relations[index], protectionsOf(expose), table.dialect),
  }));
  const statement = select ? withTables(sql!, select, standIns, table.dialect) : standIns[0].select;
  cleanup.move();
  return { table, sql: statement, protections, [Symbol.asyncDispose]: () => table[Symbol.asyncDispose]() };
}
