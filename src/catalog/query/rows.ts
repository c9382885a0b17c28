import { FileTable } from "../../engine/duckdb/table.ts";
import type { Rows } from "../../engine/engine.ts";
import type { OpenQuery } from "./open_query.ts";

/** A session that reads text files holds a whole result in memory before it streams. A table can spill to disk instead. */
async function streamable({ table, sql }: OpenQuery, limit: number): Promise<string> {
  if (!(table instanceof FileTable) || !table.db.repairsViews) return sql;
  if (limit < Infinity) sql = `SELECT * FROM (${sql}\n) LIMIT ${limit}`;
  await table.db.run(`CREATE TEMP TABLE fluid_result AS ${sql}`);
  table.db.repairsViews = false;
  return "FROM fluid_result";
}

/** The result in batches, as far as its first `limit` rows. */
export async function* rowsOf(query: OpenQuery, limit = Infinity): AsyncGenerator<Rows> {
  for await (const { columns, rows } of query.table.stream(await streamable(query, limit))) {
    yield { columns, rows: rows.slice(0, limit) };
    limit -= rows.length;
    if (limit <= 0) return;
  }
}

export async function gathered(batches: AsyncIterable<Rows>): Promise<Rows> {
  const all = await Array.fromAsync(batches);
  return { columns: all[0].columns, rows: all.flatMap(({ rows }) => rows) };
}
