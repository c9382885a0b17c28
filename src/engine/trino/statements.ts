import { columnList, copyRows, standardStatements } from "../warehouse/standard.ts";
import type { Statements } from "../warehouse/warehouse.ts";
import { literal, quoted, trinoDialect } from "./dialect.ts";
import type { TrinoTable } from "./inspect.ts";

const { table } = trinoDialect;
// Hive has no NOT NULL, and replacing an Iceberg table would drop it.
const standard = standardStatements(trinoDialect, { notNull: false });

/** The connectors in which CREATE OR REPLACE TABLE is one commit. */
const REPLACING = ["iceberg", "delta_lake"];

function keptClauses(live?: TrinoTable): string {
  return live ? `${live.comment && ` COMMENT ${literal(live.comment)}`}${live.settings}` : "";
}

export const trinoStatements: Statements<TrinoTable> = {
  ...standard,
  createSchema: ({ database, schema }) => `CREATE SCHEMA IF NOT EXISTS ${quoted(database)}.${quoted(schema)}`,

  swap(place, live, staged, { columns, changes }) {
    const select = `SELECT ${columnList(trinoDialect, columns)} FROM ${staged}`;
    if (!live) return { atomic: true, statements: [`CREATE TABLE ${table(place)} AS ${select}`] };
    if (REPLACING.includes(live.connector)) {
      const comments = columns.filter(({ name }) => live.columnComments.has(name)).map(({ name }) =>
        `COMMENT ON COLUMN ${table(place)}.${quoted(name)} IS ${literal(live.columnComments.get(name)!)}`
      );
      const replace = `CREATE OR REPLACE TABLE ${table(place)}${keptClauses(live)} AS ${select}`;
      return { atomic: true, statements: [replace, ...comments] };
    }
    // Renaming tables would be no more atomic, and would lose the grants that only an admin can see.
    const statements = [
      ...changes.flatMap((change) => standard.alterTable(place, change)),
      `DELETE FROM ${table(place)}`,
      copyRows(trinoDialect, place, staged, columns),
    ];
    return { atomic: false, statements };
  },

  replaceView: (place, live, select) => [
    `CREATE OR REPLACE VIEW ${table(place)}${keptClauses(live)} AS\n${select}`,
    ...live?.regrants ?? [],
  ],
};
