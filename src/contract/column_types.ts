const FAMILIES = {
  text: "string text varchar varchar2 nvarchar char nchar character clob enum",
  integer:
    "int integer int2 int4 int8 int16 int32 int64 tinyint smallint mediumint bigint long longint serial bigserial year",
  float: "float float4 float8 float32 float64 double real double+precision",
  decimal: "decimal dec numeric number bignumeric money",
  boolean: "boolean bool bit",
  date: "date",
  time: "time",
  timestamp: "timestamp datetime datetime2 smalldatetime timestamp_ntz timestampntz timestamp+without+time+zone",
  timestamptz: "timestamptz timestamp_tz timestamp_ltz timestamp+with+time+zone",
  interval: "interval",
  json: "json jsonb variant super",
  list: "array",
  struct: "object struct map record row",
  binary: "binary varbinary bytes blob bytea raw",
  uuid: "uuid uniqueidentifier guid",
  other: "geography geometry geom point hll",
};

/** The kinds of value that contracts and engines agree on, whatever each calls them. */
export type TypeFamily = keyof typeof FAMILIES;

const FAMILY_OF = new Map(
  Object.entries(FAMILIES).flatMap(([family, names]) =>
    names.split(" ").map((name) => [name.replaceAll("+", " "), family as TypeFamily] as const)
  ),
);

export const TYPE_NAMES = [...FAMILY_OF.keys()];

export interface DeclaredType {
  /** In lower case, without arguments. */
  name: string;
  family: TypeFamily;
  /** The numbers in brackets: a length, or a precision and a scale. */
  sizes: number[];
}

export function parseType(type: string): DeclaredType {
  const [head, args = ""] = type.split("(");
  const name = head.trim().toLowerCase().replace(/\s+/g, " ");
  const sizes = /^[\d\s,]+\)/.test(args) ? args.match(/\d+/g)?.map(Number) ?? [] : [];
  return { name, family: FAMILY_OF.get(name) ?? "other", sizes };
}

export function isNumeric(family: TypeFamily): boolean {
  return family === "integer" || family === "float" || family === "decimal";
}

export function isTemporal(family: TypeFamily): boolean {
  return family === "date" || family === "timestamp" || family === "timestamptz";
}
