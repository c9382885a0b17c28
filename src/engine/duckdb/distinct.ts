// Distinct hashes prove distinct values. Equal hashes prove nothing, so those rows are compared by value.
import duckdb from "@duckdb/node-bindings";
import type { Relation } from "../engine.ts";
import { predicateSql } from "../measure_sql.ts";
import type { Measure } from "../measures.ts";
import { duckdbDialect, quoted } from "./dialect.ts";
import { HashPartitions } from "./hash_partitions.ts";
import { hashBudget } from "./memory.ts";
import type { Session } from "./session.ts";

export type DistinctMeasure = Extract<Measure, { of: "distinct" }>;

/** Past this many repeated values, comparing them costs about as much as DuckDB's own count. */
const MAX_REPEATED = 100_000;

function collect(db: Session, select: string, expected: number): Promise<HashPartitions> {
  return db.attempt(async (connection) => {
    const hashes = new HashPartitions(expected);
    const result = await connection.stream(select);
    let chunk = await result.fetchChunk();
    while (chunk && chunk.rowCount > 0) {
      const next = result.fetchChunk();
      const bytes = duckdb.vector_get_data(duckdb.data_chunk_get_vector(chunk.chunk, 0), chunk.rowCount * 8);
      hashes.add(new Uint32Array(bytes.buffer, bytes.byteOffset, bytes.length / 4));
      chunk = await next;
    }
    return hashes;
  });
}

/** Counts distinct values among about `rows` rows, or gives undefined if too many repeat for hashing to pay. */
export async function countDistinctByHash(
  db: Session,
  table: Relation,
  { columns, where }: DistinctMeasure,
  rows: number,
  { hashOf = (names: string) => `hash(${names})`, budget = hashBudget() } = {},
): Promise<number | undefined> {
  const names = columns.map((column) => quoted(column.name));
  const hash = hashOf(names.join(", "));
  const conditions = [
    ...names.map((name) => `${name} IS NOT NULL`),
    ...where ? [predicateSql(duckdbDialect, where)] : [],
  ];
  const source = `FROM ${table.sql} WHERE ${conditions.join(" AND ")}`;

  const passes = Math.max(1, Math.ceil(rows * 8 / budget));
  const repeated: bigint[] = [];
  let values = 0;
  for (let pass = 0; pass < passes; pass++) {
    const share = passes > 1 ? ` AND ${hash} % ${passes} = ${pass}` : "";
    const hashes = await collect(db, `SELECT ${hash} ${source}${share}`, rows / passes);
    const found = hashes.repeated(MAX_REPEATED - repeated.length);
    if (!found) return undefined;
    for (const value of found) repeated.push(value);
    values += hashes.count;
  }
  if (repeated.length === 0) return values;

  const suspects = `SELECT CAST(unnest(string_split('${repeated.join(" ")}', ' ')) AS UBIGINT)`;
  const groups = `SELECT count(*) AS copies ${source} AND ${hash} IN (${suspects}) GROUP BY ${names.join(", ")}`;
  const { rows: [[surplus]] } = await db.query(`SELECT sum(copies - 1) FROM (${groups})`);
  return values - Number(surplus);
}
