// Athena's statements, run on Trino. Queries go as they are; Hive's DDL is matched against Athena's documented forms.
const NAME = "`(?:[^`]|``)+`";
const TABLE = `${NAME}\\.${NAME}`;
const TYPE = String.raw`(?:boolean|int|bigint|float|double|decimal\(\d+,\d+\)|string|binary|date|timestamp)`;
const COLUMN = `${NAME} ${TYPE}`;
const TRINO_TYPES: Record<string, string> = {
  string: "varchar",
  float: "real",
  binary: "varbinary",
  timestamp: "timestamp(6)",
};

const HIVE_FORMS: [string, string][] = [
  [`CREATE DATABASE (IF NOT EXISTS ${NAME})`, "CREATE SCHEMA $1"],
  [
    String
      .raw`(CREATE TABLE ${TABLE} \((?:\s+${COLUMN},?)+\s\)) LOCATION 's3://\S+/' TBLPROPERTIES \('table_type' = 'ICEBERG'\)`,
    "$1",
  ],
  [String.raw`(ALTER TABLE ${TABLE}) ADD COLUMNS \((${COLUMN})\)`, "$1 ADD COLUMN $2"],
  [`(ALTER TABLE ${TABLE} DROP COLUMN ${NAME})`, "$1"],
  [String.raw`(ALTER TABLE ${TABLE}) CHANGE COLUMN (${NAME}) \2 (${TYPE})`, "$1 ALTER COLUMN $2 SET DATA TYPE $3"],
  [`(ALTER TABLE ${TABLE}) CHANGE COLUMN (${NAME}) (${NAME}) ${TYPE}`, "$1 RENAME COLUMN $2 TO $3"],
  [`(DROP TABLE IF EXISTS ${TABLE})`, "$1"],
];

const ICEBERG = / WITH \(table_type = 'ICEBERG', is_external = false, location = 's3:\/\/\S+\/'\) AS\n/;

/** Undefined for DDL that Athena would not take. */
export function inTrinosWords(sql: string): string | undefined {
  for (const [form, replacement] of HIVE_FORMS) {
    const pattern = new RegExp(`^${form}$`);
    if (!pattern.test(sql)) continue;
    return sql.replace(pattern, replacement).replace(
      new RegExp(`${NAME}|\\w+`, "g"),
      (word) =>
        word[0] === "`"
          ? `"${word.slice(1, -1).replaceAll("``", "`").replaceAll('"', '""')}"`
          : TRINO_TYPES[word] ?? word,
    );
  }
  return /^(ALTER|DROP|CREATE (SCHEMA|DATABASE|TABLE `))/.test(sql) ? undefined : sql.replace(ICEBERG, " AS\n");
}
