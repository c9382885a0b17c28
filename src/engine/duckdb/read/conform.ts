import { failure } from "../../../base/diagnostic.ts";
import { named } from "../../../base/words.ts";
import { isNumeric, parseType } from "../../../contract/column_types.ts";
import { type Column, isPersonal } from "../../../contract/model.ts";
import type { Relation, TableColumn } from "../../engine.ts";
import { literal, quoted } from "../dialect.ts";
import type { Session } from "../session.ts";
import { familyOf, nativeTypeOf } from "../types.ts";

const MISFIT = "fluid-misfit:";

/** SQL that is true where casting the column to `type` keeps its value. */
function keepsValue(column: TableColumn, type: string): string {
  const name = quoted(column.name);
  const cast = `TRY_CAST(${name} AS ${type})`;
  const family = familyOf(type);
  if (family === "text") return "true";
  if (column.family === "float" && family === "decimal") {
    return `abs(CAST(${cast} AS DOUBLE) - ${name}) <= abs(${name}) * 1e-12`;
  }
  if (column.family !== "text") return `TRY_CAST(${cast} AS ${column.type}) = ${name}`;
  const shape = {
    integer: String.raw`[+-]?\d+(\.0*)?`,
    decimal: String.raw`[+-]?\d*(\.\d{0,${parseType(type).sizes[1]}}0*)?`,
    date: String.raw`\d{4}-\d\d-\d\d`,
    timestamp: String.raw`\d{4}-\d\d-\d\d([T ][\d:]+(\.\d{1,6}0*)?Z?)?`,
    timestamptz: String.raw`\d{4}-\d\d-\d\d.*`,
  }[family as string];
  return `${cast} IS NOT NULL${shape ? ` AND regexp_full_match(${name}, '${shape}')` : ""}`;
}

/**
 * The relation's declared columns, with their declared names, order and types, and then its other columns.
 * Reading a value that its type would change fails. `subject` names the data in that message.
 */
export function conform(db: Session, relation: Relation, declared: Column[], subject: string): Promise<Relation> {
  const rest = new Set(relation.columns);
  const list = declared.flatMap((wanted) => {
    const column = named(relation.columns, wanted.name);
    if (!column) return [];
    rest.delete(column);
    const name = quoted(column.name);
    const isOpenNumber = parseType(wanted.type).family === "decimal" && !isNumeric(column.family);
    const type = nativeTypeOf(wanted.type) ?? (isOpenNumber ? "DECIMAL(38,9)" : column.type);
    if (type === column.type) return `${name} AS ${quoted(wanted.name)}`;
    const value = isPersonal(wanted) ? "'a value'" : `'''' || CAST(${name} AS VARCHAR) || ''''`;
    const message = `${literal(`${MISFIT}In ${subject}, column '${wanted.name}' holds `)} || ${value} || ${
      literal(`, which does not fit ${wanted.type}`)
    }`;
    return `CASE WHEN ${name} IS NULL OR ${
      keepsValue(column, type)
    } THEN CAST(${name} AS ${type}) ELSE error(${message}) END AS ${quoted(wanted.name)}`;
  });
  db.onFailure((message) =>
    message.includes(MISFIT)
      ? Promise.reject(failure("type_mismatch", message.split(MISFIT)[1]))
      : Promise.resolve(false)
  );
  return db.view(
    `SELECT ${[...list, ...[...rest].map((column) => quoted(column.name))].join(", ")} FROM ${relation.sql}`,
  );
}
