import { isTemporal } from "../../contract/column_types.ts";
import type { TableColumn } from "../engine.ts";
import type { Answer, Measure } from "../measures.ts";
import { duckdbDialect, fileList, literal } from "./dialect.ts";
import type { Session } from "./session.ts";

/** Float bounds may leave NaN out and text bounds may be cut short, so only these are trusted. */
function hasExactBounds({ family }: TableColumn): boolean {
  return family === "integer" || family === "decimal" || isTemporal(family);
}

/** Aggregates over a column's chunks: whether the footers hold the whole answer, and that answer. */
function footerSql(measure: Measure): [isKnown: string, value: string] | undefined {
  if (measure.where || measure.of === "distinct") return undefined;
  if (measure.of === "rows") return ["count(*) > 0", "sum(row_group_num_rows) FILTER (column_id = 0)"];
  const { column } = measure;
  if (column.family === "list" || column.family === "struct" || column.family === "json") return undefined;

  const own = `FILTER (path_in_schema = ${literal(column.name)})`;
  // A file that lacks the column, or spells it another way, leaves row groups uncovered.
  const everywhere = (holds: string) => `count_if(${holds}) ${own} = count(*) FILTER (column_id = 0)`;
  if (measure.of === "nonNull") {
    return [everywhere("stats_null_count IS NOT NULL"), `sum(row_group_num_rows - stats_null_count) ${own}`];
  }
  if (!hasExactBounds(column)) return undefined;
  const bound = `TRY_CAST(stats_${measure.of}_value AS ${column.type})`;
  const value = `${measure.of}(${bound}) ${own}`;
  return [
    everywhere(
      `(${bound} IS NOT NULL AND ${measure.of}_is_exact IS NOT FALSE) OR stats_null_count = row_group_num_rows`,
    ),
    isTemporal(column.family) ? duckdbDialect.epochSeconds(value, column) : value,
  ];
}

/** The answers that Parquet footers give exactly. The others are undefined. */
export async function answerFromFooters(
  db: Session,
  files: string[],
  measures: Measure[],
): Promise<(Answer | undefined)[]> {
  const wanted = measures.map(footerSql);
  const list = [...new Set(wanted.flatMap((pair) => pair ?? []))];
  if (list.length === 0) return measures.map(() => undefined);
  const select = list.map((aggregate) => duckdbDialect.asText(aggregate)).join(", ");
  const { rows: [row] } = await db.query(`SELECT ${select} FROM parquet_metadata(${fileList(files)})`);
  const results = new Map(list.map((aggregate, index) => [aggregate, row[index] as string | null]));
  return wanted.map((pair) =>
    pair && results.get(pair[0]) === "true" ? { value: results.get(pair[1])!, source: "footer" } : undefined
  );
}
