// A person's SQL runs over redacted stand-ins for the exposes, so no alias or expression can reach a protected value.
import type { Protection } from "../../contract/protected_columns.ts";
import { failure } from "../../base/diagnostic.ts";
import { sameName, suggestChoice } from "../../base/words.ts";
import type { Expose } from "../../contract/model.ts";
import type { Dialect } from "../../engine/dialect.ts";
import { type ParsedSelect, type SqlNode, walkSql } from "../../engine/duckdb/parse_sql.ts";
import type { Relation } from "../../engine/engine.ts";
import { redactedSql } from "../../access/exposure.ts";

export type Protections = Map<string, Protection>;

/** The exposes that the SQL reads. It may read nothing else: a file or a table by its own name would not be redacted. */
export function exposesRead(select: ParsedSelect, exposes: Expose[]): Expose[] {
  const names = exposes.map(({ exposeId }) => exposeId);
  const refused = (what: string, name = "") =>
    failure("sql_refused", `The SQL may read only this product's exposes, and ${what}`, {
      hint: suggestChoice(name, names),
    });
  walkSql(select.tree, (node) => {
    if (node.type === "BASE_TABLE" && node.schema_name) {
      throw refused(`${node.schema_name}.${node.table_name} is not one`, node.table_name);
    }
    if (node.type === "TABLE_FUNCTION" && /^(read_|parquet_scan|glob)/i.test(node.function.function_name)) {
      throw refused("no files");
    }
  });
  return [...select.tables].map((name) => {
    const expose = exposes.find(({ exposeId }) => sameName(exposeId, name));
    if (expose) return expose;
    throw refused(`'${name}' is not one`, name);
  });
}

const nameOf = (node: SqlNode): string => node.class === "COLUMN_REF" ? node.column_names.at(-1).toLowerCase() : "";

function comparesRows(node: SqlNode): boolean {
  const isDistinct = node.modifiers?.some(({ type }: SqlNode) => type === "DISTINCT_MODIFIER");
  const isGrouped = node.group_expressions?.length > 0 || node.aggregate_handling === "FORCE_AGGREGATES";
  return isDistinct || isGrouped ||
    (node.type === "SET_OPERATION_NODE" && !(node.setop_all && /^UNION/.test(node.setop_type)));
}

/** The redacted column that a node does nothing but count. */
function countedIn(node: SqlNode, protections: Protections): SqlNode | undefined {
  if (node.class !== "FUNCTION" || node.function_name.toLowerCase() !== "count" || node.arguments.length !== 1) return;
  const [{ expression }] = node.arguments;
  return protections.get(nameOf(expression)) === "redacted" ? expression : undefined;
}

/** Where protected columns are selected as they are, after which they go by their aliases too. */
function selectionsIn(tree: SqlNode, protections: Protections) {
  const names = new Set(protections.keys());
  const redacted = [...names].filter((name) => protections.get(name) === "redacted");
  const listed = new Set<SqlNode>();
  let [carried, isCompared] = [undefined as string | undefined, false];
  const mayCarry = (item: SqlNode) => item.class === "STAR" || names.has(nameOf(item));
  walkSql(tree, (node) => {
    isCompared ||= comparesRows(node) && (node.select_list?.some(mayCarry) ?? true);
    for (const item of node.select_list ?? []) {
      if (item.class === "STAR") {
        const exceptions = JSON.stringify(item).toLowerCase();
        carried ??= [...redacted, ...names].find((name) => !exceptions.includes(`"${name}"`));
      }
      if (!names.has(nameOf(item)) || protections.get(nameOf(item)) === "dropped") continue;
      listed.add(item);
      carried = nameOf(item);
      if (item.alias) names.add(item.alias.toLowerCase());
    }
  });
  return { names, listed, carried, isCompared };
}

/** Refuses SQL whose answer redaction would change. Returns the redacted columns whose distinct values it counts. */
export function checkProtectedUse({ tree, tables }: ParsedSelect, protections: Protections): Set<string> {
  const refused = (name: string, problem: string) =>
    failure("column_protected", `The column '${name}' ${problem}`, {
      hint: "Leave it out, or add --show-sensitive to use its real values.",
    });
  const { names, listed, carried, isCompared } = selectionsIn(tree, protections);
  const distinct = new Set<string>();
  walkSql(tree, (node) => {
    const counted = countedIn(node, protections);
    if (counted) listed.add(counted);
    if (counted && node.distinct) distinct.add(nameOf(counted));
  });
  walkSql(tree, (node) => {
    const used = [listed.has(node) ? "" : nameOf(node), ...node.using_columns ?? []];
    const name = used.map((name) => name.toLowerCase()).find((name) => names.has(name));
    if (!name) return;
    if (protections.get(name) === "dropped") throw refused(name, "is restricted or not declared by the contract");
    throw refused(name, "is redacted, so computing or filtering on it would give a wrong answer");
  });
  if (carried && isCompared) {
    throw refused(carried, "is protected, so comparing rows by it would give a wrong answer: name the other columns");
  }
  if (distinct.size > 0 && (carried || tables.size > 1)) {
    throw refused([...distinct][0], "is redacted, so its distinct values can be counted only straight from one expose");
  }
  return distinct;
}

/** Whether the SQL takes in columns without naming them, so that a withheld one would be missed in silence. */
export function takesAllColumns({ tree }: ParsedSelect): boolean {
  let found = false;
  walkSql(tree, (node) => found ||= node.class === "STAR");
  return found;
}

/** A SELECT of the relation as a reader may see it. In the `numbered` columns, equal values get the same number. */
export function protectedSelect(
  { sql, columns }: Relation,
  protections: Protections,
  numbered: Set<string>,
  dialect: Dialect,
): string {
  const list = columns.flatMap(({ name }) => {
    const [protection, value] = [protections.get(name.toLowerCase()), dialect.identifier(name)];
    if (protection !== "redacted") return protection ? [] : value;
    const number = `CASE WHEN ${value} IS NOT NULL THEN DENSE_RANK() OVER (ORDER BY ${value}) END`;
    return `${numbered.has(name.toLowerCase()) ? number : redactedSql(dialect, value)} AS ${value}`;
  });
  if (list.length > 0) return `SELECT ${list.join(", ")} FROM ${sql}`;
  throw failure("column_protected", "The contract's policy withholds every column", { hint: "Add --show-sensitive." });
}

const OPENING_WITH = /^(?:\s|--[^\n]*\n|\/\*.*?\*\/)*WITH\b\s*(RECURSIVE\b)?/is;

/** The SQL with these common table expressions before its own. A subquery instead could lose its ORDER BY. */
export function withTables(
  sql: string,
  { tree }: ParsedSelect,
  tables: { name: string; select: string }[],
  dialect: Dialect,
): string {
  // A name is quoted only where the SQL quotes it, since some engines read a bare one in capitals.
  const spelled = (name: string) =>
    /^[a-z_]\w*$/i.test(name) && !sql.toLowerCase().includes(dialect.identifier(name).toLowerCase())
      ? name
      : dialect.identifier(name);
  const definitions = tables.map(({ name, select }) => `${spelled(name)} AS (${select})`);
  const statement = sql.replace(/;(\s|;|--[^\n']*(?=\n|$))*$/, "");
  if (definitions.length === 0) return statement;
  const [opening, recursive = ""] = OPENING_WITH.exec(statement) ?? [];
  if (opening) return `WITH ${recursive} ${definitions.join(", ")}, ${statement.slice(opening.length)}`;
  // DESCRIBE and SUMMARIZE take no WITH, and a bracketed query may have its own.
  const isWrapped = tree.from_table?.type === "SHOW_REF" || tree.cte_map?.map.length > 0;
  return `WITH ${definitions.join(", ")} ${isWrapped ? `SELECT * FROM (${statement}\n) AS result` : statement}`;
}
