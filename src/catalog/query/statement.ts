// A person's SQL runs over redacted stand-ins for the exposes, so no alias or expression can reach a protected value.
import type { Protection } from "../../contract/protected_columns.ts";
import { failure } from "../../base/diagnostic.ts";
import { sameName, suggestChoice } from "../../base/words.ts";
import { type Expose, REDACTED } from "../../contract/model.ts";
import type { Dialect } from "../../engine/dialect.ts";
import { type ParsedSelect, type SqlNode, walkSql } from "../../engine/duckdb/parse_sql.ts";
import type { Relation } from "../../engine/engine.ts";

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

function comparesRows(node: SqlNode): boolean {
  const isDistinct = node.modifiers?.some(({ type }: SqlNode) => type === "DISTINCT_MODIFIER");
  const isGrouped = node.group_expressions?.length > 0 || node.aggregate_handling === "FORCE_AGGREGATES";
  return isDistinct || isGrouped ||
    (node.type === "SET_OPERATION_NODE" && !(node.setop_all && /^UNION/.test(node.setop_type)));
}

/** Refuses SQL whose answer redaction would change, as it would make every `count(DISTINCT email)` 1. */
export function refuseComputingOn({ tree }: ParsedSelect, protections: Protections): void {
  const names = new Set(protections.keys());
  const refused = (message: string) =>
    failure("column_protected", message, { hint: "Leave it out, or add --show-sensitive to use its real values." });
  const nameOf = (node: SqlNode) => node.class === "COLUMN_REF" ? node.column_names.at(-1).toLowerCase() : undefined;
  const listed = new Set<SqlNode>();
  let [carried, isCompared] = [undefined as string | undefined, false];
  // A protected column may be selected as it is, and then goes by its alias too.
  walkSql(tree, (node) => {
    isCompared ||= comparesRows(node) &&
      (node.select_list ?? [{ class: "STAR" }]).some((item: SqlNode) =>
        item.class === "STAR" || names.has(nameOf(item))
      );
    for (const item of node.select_list ?? []) {
      if (item.class === "STAR") {
        carried ??= [...names].find((name) => !JSON.stringify(item).toLowerCase().includes(`"${name}"`));
      }
      if (!names.has(nameOf(item)) || protections.get(nameOf(item)) === "dropped") continue;
      listed.add(item);
      carried = nameOf(item);
      if (item.alias) names.add(item.alias.toLowerCase());
    }
  });
  walkSql(tree, (node) => {
    const used = [listed.has(node) ? undefined : nameOf(node), ...node.using_columns ?? []];
    const name = used.find((name) => names.has(name?.toLowerCase()));
    if (name && protections.get(name) === "dropped") {
      throw refused(`The contract's policy withholds the column '${name}'`);
    }
    if (name) {
      throw refused(`The column '${name}' is redacted, so computing or filtering on it would give a wrong answer`);
    }
  });
  if (carried && isCompared) {
    throw refused(`The column '${carried}' is redacted, so comparing rows by it would give a wrong answer`);
  }
}

/** A SELECT of the relation as a reader may see it. */
export function protectedSelect({ sql, columns }: Relation, protections: Protections, dialect: Dialect): string {
  const list = columns.flatMap(({ name }) => {
    const protection = protections.get(name.toLowerCase());
    const value = protection ? `${dialect.asText(dialect.text(REDACTED))} AS ` : "";
    return protection === "dropped" ? [] : value + dialect.identifier(name);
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
