import { alterForSwap, columnList, convertByCopy, copyRows, standardStatements } from "../warehouse/standard.ts";
import type { LiveTable, Statements } from "../warehouse/warehouse.ts";
import { literal, quoted, snowflakeDialect as dialect } from "./dialect.ts";

export interface SnowflakeTable extends LiveTable {
  isSecure: boolean;
}

const { table } = dialect;
const standard = standardStatements(dialect, { notNull: false });

const alterTable: Statements["alterTable"] = (place, change) =>
  change.action === "convert"
    ? convertByCopy(dialect, alterTable, place, change.column)
    : standard.alterTable(place, change);

export const snowflakeStatements: Statements<SnowflakeTable> = {
  ...standard,
  alterTable,
  createSchema: ({ database, schema }) => `CREATE SCHEMA IF NOT EXISTS ${quoted(database)}.${quoted(schema)}`,
  comment: (place, { kind }, text) => `COMMENT ON ${kind.toUpperCase()} ${table(place)} IS ${literal(text)}`,

  // No one else can read a temporary table, whatever the schema's future grants, and it goes with the session.
  stage(place, select, token) {
    const stage = standard.stage(place, select, token);
    return { ...stage, create: `CREATE TEMPORARY TABLE ${stage.sql} AS\n${select}` };
  },

  // Replacing the table itself would drop its masking and row access policies, and break its streams.
  swap(place, live, staged, shape) {
    const statements = live
      ? [
        ...alterForSwap(alterTable, place, shape),
        copyRows(dialect, place, staged, shape.columns).replace("INSERT", "INSERT OVERWRITE"),
      ]
      // Without the types, a text column would be only as long as this run's SQL can make it.
      : [
        `${standard.createTable(place, shape.columns)} AS SELECT ${columnList(dialect, shape.columns)} FROM ${staged}`,
      ];
    return { atomic: true, statements };
  },

  replaceView(place, live, select) {
    const kept = live ? ` COPY GRANTS${live.comment && ` COMMENT = ${literal(live.comment)}`}` : "";
    return [`CREATE OR REPLACE ${live?.isSecure ? "SECURE " : ""}VIEW ${table(place)}${kept} AS\n${select}`];
  },
};
