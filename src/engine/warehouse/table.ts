import { plainDecimal } from "../../base/decimal.ts";
import { failure, FluidError } from "../../base/diagnostic.ts";
import { columnsOf, isPersonal, type ProductExpose } from "../../contract/model.ts";
import { at } from "../../contract/origins.ts";
import type { OpenOptions, Relation, Table } from "../engine.ts";
import { measureByQuery } from "../measure_sql.ts";
import type { Answer, Measure } from "../measures.ts";
import { addressOf, reachableFrom } from "./address.ts";
import { Client } from "./client.ts";
import { type NamedTable, namedTable, withNamedTables } from "./named_tables.ts";
import { placeName, type WarehouseDialect } from "./warehouse.ts";

/** Engines limit the columns of a result, the strictest to about 1,600. */
const MEASURES_PER_QUERY = 800;
const OWN_NAME = "fluid_data";

export function holdPersonalData(targets: ProductExpose[]): boolean {
  return targets.some(({ expose }) => columnsOf(expose).some(isPersonal));
}

/** Some engines write every float with an exponent, as in `1.5E0`. */
function readable(answer: Answer, measure: Measure): Answer {
  const isNumber = "column" in measure && measure.column.family !== "text";
  if (!isNumber || "error" in answer || !/E-?1?\d$/.test(answer.value ?? "")) return answer;
  return { ...answer, value: plainDecimal(answer.value!) ?? answer.value };
}

/** One scan answers all but the distinct counts. Those go apart, as one of them makes a whole query sort or run serially. */
async function measureRemotely(table: Table, measures: Measure[]): Promise<Answer[]> {
  let scanned = 0;
  const batches = Map.groupBy(
    measures,
    (measure) => measure.of === "distinct" ? JSON.stringify(measure) : Math.floor(scanned++ / MEASURES_PER_QUERY),
  );
  const answers = new Map<Measure, Answer>();
  for (const batch of batches.values()) {
    const given = await measureByQuery(table, batch);
    batch.forEach((measure, index) => answers.set(measure, readable(given[index], measure)));
  }
  return measures.map((measure) => answers.get(measure)!);
}

/** The relation itself, or else a SELECT that reads its awkward columns as plain ones. */
function plainSelect(dialect: WarehouseDialect, { sql, columns }: Relation): string | undefined {
  const types = columns.map((column) => dialect.plainType?.(column));
  if (types.every((type) => type === undefined)) return undefined;
  const list = columns.map(({ name }) => dialect.identifier(name))
    .map((name, index) => types[index] ? `CAST(${name} AS ${types[index]}) AS ${name}` : name);
  return `SELECT ${list.join(", ")} FROM ${sql}`;
}

/** An expose's data in `from`, which is what follows FROM. Disposing the table leaves the client open. */
export async function tableOver(
  client: Client,
  target: ProductExpose,
  from: string,
  { related = [] }: OpenOptions = {},
): Promise<Table> {
  const { dialect } = client.address.warehouse;
  const columns = await client.columnsOf(from);
  // A subquery gets a name too, so that callers can give `sql` an alias.
  const own = plainSelect(dialect, { sql: from, columns }) ?? (from.startsWith("(") && `SELECT * FROM ${from}`);
  const names: NamedTable[] = own ? [{ name: OWN_NAME, select: own }] : [];
  for (const other of related) {
    const isOwn = other.expose === target.expose;
    const relation = () => isOwn ? Promise.resolve(from) : reachableFrom(client.address, target, other);
    const { name, select } = await namedTable(other.expose.exposeId, relation);
    // As an `sql_error` it fails only the measures that read it.
    const refusal = (error: FluidError) => new FluidError([{ ...error.diagnostics[0], code: "sql_error" }]);
    names.push({ name, select: select instanceof FluidError ? refusal(select) : select });
  }
  const table: Table = {
    sql: own ? dialect.identifier(OWN_NAME) : from,
    columns,
    dialect,
    measure: (measures) => measureRemotely(table, measures),
    query: async (sql, options) => await client.query(withNamedTables(dialect, names, sql), options),
    stream: (sql, options) => client.stream(withNamedTables(dialect, names, sql), options),
    [Symbol.asyncDispose]: () => Promise.resolve(),
  };
  return table;
}

/** Opens an expose that is bound to a warehouse, for reading. */
export async function openRemote(target: ProductExpose, options: OpenOptions = {}): Promise<Table> {
  const address = (await addressOf(target))!;
  await using resources = new AsyncDisposableStack();
  const holdsPersonalData = holdPersonalData([target, ...options.related ?? []]);
  const client = resources.use(await Client.open(address, { holdsPersonalData }));
  try {
    const table = await tableOver(client, target, address.warehouse.dialect.table(address.place), options);
    const owned = resources.move();
    return { ...table, [Symbol.asyncDispose]: () => owned.disposeAsync() };
  } catch (error) {
    if (!(error instanceof FluidError) || error.code !== "missing_resource") throw error;
    throw failure("missing_resource", `Cannot find ${placeName(address.place)}. ${error.message}`, {
      ...at(target.product.contract, target.expose.binding, "location"),
      hint: "Create it with fluid apply.",
    });
  }
}
