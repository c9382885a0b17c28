// The same rows and rules must get DuckDB's verdicts, and its words, from every engine.
import { assert, contract, expose, sqlBuild } from "../harness.ts";
import { exposeOn, FILE, sandboxOn } from "./engine.ts";

/** One SELECT that every engine reads. Each value is the text to cast, or null. */
export function selectOf(engine, columns, rows) {
  const { identifier = (name) => `"${name.replaceAll('"', '""')}"`, types = {} } = engine;
  const { text = (value) => `'${value.replaceAll("'", "''")}'` } = engine;
  const literal = (value) => value === null ? "NULL" : text(String(value));
  const select = (row) =>
    "SELECT " + Object.entries(columns)
      .map(([name, type], index) => `CAST(${literal(row[index])} AS ${types[type] ?? type}) AS ${identifier(name)}`)
      .join(", ");
  if (rows.length > 0) return rows.map(select).join(" UNION ALL ");
  return `SELECT * FROM (${select(Object.keys(columns).map(() => null))}) t WHERE 1 = 0`;
}

const bounds = (selector, ...limits) =>
  limits.flatMap((threshold) =>
    [">=", ">", "<=", "<", "==", "!="].map((operator) => ({ type: "accuracy", selector, operator, threshold }))
  );
const shares = (selector) =>
  ["completeness", "uniqueness"].flatMap((type) => [{ type, selector }, { type, selector, threshold: 0.5 }]);
const oneOf = (selector, list) => ({ type: "valid_values", selector, description: `valid values: ${list}` });
const rowCount = (threshold) => ({ type: "anomaly_detection", selector: "*", operator: ">=", threshold });
const fresh = (selector) => ["PT1H", "PT4H", "P3D"].map((window) => ({ type: "freshness", selector, window }));
const hoursAgo = (hours) => new Date(Date.now() - hours * 3600_000).toISOString().slice(0, 19).replace("T", " ");

const DATA = {
  nulls: {
    columns: { n: "INTEGER", s: "VARCHAR", nothing: "INTEGER", b: "BOOLEAN" },
    rows: [[1, "a", null, true], [1, "A", null, false], [null, "a ", null, null], [-3, null, null, true], [
      7,
      "",
      null,
      true,
    ]],
    rules: [
      ...["n", "s", "nothing", "b"].flatMap(shares),
      ...bounds("n", -3, 1, 6.5),
      ...bounds("nothing", 0),
      ...[oneOf("s", "a, A"), oneOf("s", `a, A, "a ", ""`), oneOf("n", "1, 7, x"), oneOf("b", "true")],
      ...[rowCount(5), rowCount(6)],
    ],
  },
  "empty tables": {
    columns: { n: "INTEGER", at: "TIMESTAMP" },
    rows: [],
    rules: [...shares("n"), ...bounds("n", 0), oneOf("n", "1"), rowCount(1), ...fresh("at")],
  },
  NaN: {
    columns: { x: "DOUBLE", y: "DOUBLE", z: "REAL" },
    rows: [[0.1, 0.1, 0.1], ["NaN", 1.5, 0.1], ["NaN", -2.25, 0.5], [null, null, null]],
    rules: [
      ...shares("x"),
      ...bounds("x", 0.1),
      ...bounds("y", 1.5, -2.25),
      ...bounds("z", 0.1),
      oneOf("z", "0.1, 0.5"),
    ],
  },
  "time zones": {
    columns: { plain: "TIMESTAMP", zoned: "TIMESTAMP WITH TIME ZONE", day: "DATE" },
    // Two hours ago, on a clock that is nine hours ahead; and the same instant again in UTC.
    rows: [[hoursAgo(2), `${hoursAgo(-7)}+09:00`, hoursAgo(30).slice(0, 10)], [null, `${hoursAgo(2)}+00:00`, null]],
    rules: [...["plain", "zoned", "day"].flatMap(fresh), ...shares("zoned")],
  },
  decimals: {
    columns: { d: "DECIMAL(20,2)", big: "BIGINT" },
    rows: [["0.10", "9007199254740993"], ["123456789012345678.91", "9007199254740992"], ["0.1", "1"]],
    rules: [
      ...[...shares("d"), ...shares("big"), ...bounds("d", 0.1, 0.105), ...bounds("big", 9007199254740992, 1e30)],
      ...[oneOf("d", "0.1, 123456789012345678.91"), oneOf("d", "0.1, 123456789012345678.9")],
      oneOf("big", "1, 9007199254740992"),
    ],
  },
  "constraints and predicates": {
    columns: { id: "INTEGER", part: "VARCHAR", x: "DOUBLE", day: "DATE" },
    rows: [[1, "A-1", 0.5, "2024-01-01"], [1, "A-2", "NaN", "2024-12-31"], [1, "A-2", 2, null], [2, "b\n", null, null]],
    declared: {
      id: { type: "INTEGER", tags: ["primary-key"], required: true },
      part: { type: "VARCHAR", tags: ["primary-key"], validationRules: [{ type: "regex", constraint: "^[\\w-]+$" }] },
      x: { type: "DOUBLE", required: false, validationRules: [{ type: "range", constraint: ">= 0" }] },
      day: { type: "DATE", validationRules: [{ type: "range", constraint: "2024-01-01..2024-12-31" }] },
    },
    rules: ["id", "part", "x"].map((selector) => ({ type: "drift_detection", selector })),
    quality: ["id < 2", "id > 0 AND part <> ''", "day IS NOT NULL"]
      .map((expression, index) => ({ rule: `inline${index}`, expression, severity: "error" })),
    flags: ["--update-baseline"],
  },
  "awkward names": {
    columns: { select: "VARCHAR", 'a "b" c': "INTEGER", Größe: "INTEGER", "x'; --": "VARCHAR" },
    rows: [["it's", 1, 2, "é"], ["100%", 1, null, "e"]],
    rules: [
      ...["select", 'a "b" c', "Größe", "x'; --"].flatMap(shares),
      oneOf("select", `"it's", 100%`),
      oneOf("x'; --", "e"),
    ],
  },
};

/** An age moves on between two runs, and engines print a fraction with or without its last zeros. */
function verdicts(report, { namesInCapitals }) {
  const cased = (text) => namesInCapitals ? text?.replace(/'[\w, ]+'/g, (name) => name.toUpperCase()) : text;
  const steady = (text) => text?.replace(/\d+s old/, "… old").replace(/(\d)\.0+\b|(\.\d*[1-9])0+\b/g, "$1$2");
  return {
    valid: report.is_valid,
    checks: report.checks.map((
      { name, passed, message, failed_rows },
    ) => [name, passed, cased(steady(message)), failed_rows?.count]),
    issues: report.issues.map(({ severity, category }) => [severity, category]),
  };
}

async function sameVerdicts(engine, name, { columns, rows, rules, declared = columns, quality, flags = [] }) {
  const withQuality = (one) => ({ ...one, contract: { ...one.contract, quality } });
  using box = sandboxOn(engine, { exposes: [withQuality(exposeOn(engine, name, declared, { rules }))] });
  await engine.sql(`CREATE TABLE ${engine.table(name)} AS ${selectOf(engine, columns, rows)}`);
  const builds = [sqlBuild("make", selectOf({}, columns, rows))];
  box.write(
    "local/contract.fluid.yaml",
    contract("local", { builds, exposes: [withQuality(expose(name, declared, { rules }))] }),
  );
  await box.succeeds("apply", { cwd: "local" });

  const test = async (cwd) =>
    (await box.fluid("test", FILE, "--output", "json", ...flags, { cwd, env: { TZ: "Asia/Tokyo" } })).json();
  const [expected, actual] = [verdicts(await test("local"), engine), verdicts(await test("."), engine)];
  assert.ok(expected.checks.length >= rules.length);
  assert.deepEqual(new Set(expected.checks.map(([, passed]) => passed)), new Set([true, false]));
  assert.deepEqual(actual, expected);
}

export const verdictCases = Object.fromEntries(
  Object.entries(DATA).map(([name, data]) => [
    `verdicts: ${name}`,
    (engine) => sameVerdicts(engine, name.replaceAll(" ", "_").toLowerCase(), data),
  ]),
);
