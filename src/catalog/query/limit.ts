import type { Rows } from "../../engine/engine.ts";

/** The batches as far as the first `limit` rows. The engine is asked for no more than that. */
export async function* firstRows(batches: AsyncIterable<Rows>, limit = Infinity): AsyncGenerator<Rows> {
  for await (const { columns, rows } of batches) {
    yield { columns, rows: rows.slice(0, limit) };
    limit -= rows.length;
    if (limit <= 0) return;
  }
}

export async function gathered(batches: AsyncIterable<Rows>): Promise<Rows> {
  const all = await Array.fromAsync(batches);
  return { columns: all[0].columns, rows: all.flatMap(({ rows }) => rows) };
}
