import { failure, FluidError } from "../../base/diagnostic.ts";
import { type Draft, shown } from "../../base/files.ts";
import type { Relation } from "../engine.ts";
import { literal, quoted } from "./dialect.ts";
import type { FileFormat } from "./read/source.ts";
import type { Session } from "./session.ts";

function formatOptions(format: FileFormat, target: string): string {
  // DuckDB tries a dictionary on every column chunk, and gives up late on columns of many values.
  if (format === "parquet") return "FORMAT parquet, DICTIONARY_SIZE_LIMIT 2048";
  const compression = `COMPRESSION ${target.endsWith(".gz") ? "gzip" : "none"}`;
  if (format === "json") return `FORMAT json, ${compression}`;
  return `FORMAT csv, HEADER, DELIMITER '${/\.tsv(\.gz)?$/i.test(target) ? "\t" : ","}', ${compression}`;
}

/** Writes a relation to a draft file, and returns the number of rows. JSON is written a row to a line. */
export async function writeDraft(
  db: Session,
  relation: Relation,
  draft: Draft,
  format: FileFormat,
  metadata: Record<string, string> = {},
): Promise<number> {
  // Parquet has no 128-bit integer, and DuckDB would round one to a double.
  const list = relation.columns.map(({ name, type }) =>
    /^U?HUGEINT$/.test(type) ? `CAST(${quoted(name)} AS DECIMAL(38,0)) AS ${quoted(name)}` : quoted(name)
  );
  // Only Parquet has a place for metadata.
  const entries = Object.entries(metadata).map(([key, value]) => `${literal(key)}: ${literal(value)}`);
  const footer = format === "parquet" && entries.length > 0 ? `, KV_METADATA {${entries.join(", ")}}` : "";
  const options = `${formatOptions(format, draft.target)}${footer}, USE_TMP_FILE false`;
  try {
    return await db.run(`COPY (SELECT ${list.join(", ")} FROM ${relation.sql}) TO ${literal(draft.path)} (${options})`);
  } catch (error) {
    if (!(error instanceof FluidError) || !error.message.includes(draft.path)) throw error;
    throw failure("file_access", `Cannot write ${shown(draft.target)}: ${error.message.split(": ").at(-1)}`);
  }
}
