// The part of the allowlist that judges expressions.
import { named } from "../../base/words.ts";
import type { SqlNode } from "../../engine/duckdb/parse_sql.ts";
import { type Port, protectionIn } from "../port.ts";
import { invalid, type Refusal } from "../refusal.ts";
import { problemWithCall } from "./functions.ts";
import { fold, type Scope, type Shape } from "./scope.ts";

/** Kinds of expression that are as harmless as their parts. */
export const PLAIN_CLASSES = "BETWEEN CASE CAST COLLATE COMPARISON CONJUNCTION CONSTANT LAMBDA OPERATOR TYPE".split(
  " ",
);
/** These look like columns, and read the session. */
const SESSION_WORDS = /^(user|session_user|current_(user|role|schema|catalog|database))$/;

export function misuse(column: string, use: string, advice = ""): Refusal {
  return invalid(
    `The column '${column}' is redacted, so it cannot be ${use}. It may only be selected as it is, or be counted with ` +
      `COUNT(${column}) or COUNT(DISTINCT ${column}).${advice}`,
  );
}

export class ExpressionCheck {
  countsDistinct = false;
  /** Unnesting a struct makes columns whose names and positions the tree does not show. */
  unnests = false;

  constructor(private readonly port: Port, private readonly checkQuery: (node: SqlNode, scope: Scope) => Shape) {}

  /** The redacted column that the node is, if it is just that. */
  redactedColumn(node: SqlNode): string | undefined {
    const name = node.class === "COLUMN_REF" ? node.column_names.at(-1) : undefined;
    return name && protectionIn(this.port, name) === "redacted" ? name : undefined;
  }

  /** Checks every expression in any part of the tree, so that a clause which we do not know is checked too. */
  check(part: unknown, scope: Scope): void {
    if (part === null || typeof part !== "object") return;
    const node = part as SqlNode;
    if (node.class === "COLUMN_REF") return this.#column(node.column_names, scope);
    if (node.class === "SUBQUERY") return this.#subquery(node, scope);
    if (node.class === "FUNCTION" || node.class === "WINDOW") return this.#call(node, scope);
    if (node.class && !PLAIN_CLASSES.includes(node.class) || "cte_map" in node) {
      throw invalid("Name each column: * inside an expression, COLUMNS(…), #positions and parameters are not allowed.");
    }
    for (const child of Object.values(node)) this.check(child, scope);
  }

  #column(parts: string[], { sources }: Scope): void {
    for (const name of parts) {
      const protection = protectionIn(this.port, name);
      if (protection === "dropped") throw invalid(`The column '${name}' is restricted, and cannot be used at all.`);
      if (protection) throw misuse(name, "used in an expression, a condition or a window");
    }
    const [last, qualifier] = parts.map(fold).reverse();
    if (SESSION_WORDS.test(last) && !named(this.port.columns, last)) {
      throw invalid(`${last} is not allowed here. If it is an alias of yours, choose another.`);
    }
    if (sources.some(({ alias, shape }) => alias === qualifier && shape.includes(last))) return;
    // A table's name, used as a value, stands for its whole row.
    for (const { alias, shape } of sources) {
      const isRow = alias ? alias === last : last.startsWith("unnamed_subquery");
      const redacted = isRow && shape.find((name) => protectionIn(this.port, name));
      if (redacted && (qualifier !== undefined || !shape.includes(last))) {
        throw misuse(
          redacted,
          `read as part of the whole row '${last}'`,
          " If that is an alias of yours, choose another.",
        );
      }
    }
  }

  #subquery({ subquery, class: _, ...rest }: SqlNode, scope: Scope): void {
    const redacted = this.checkQuery(subquery.node, scope).find((name) => protectionIn(this.port, name));
    if (redacted && rest.subquery_type !== "EXISTS") throw misuse(redacted, "the value of a subquery");
    this.check(rest, scope);
  }

  #call(node: SqlNode, scope: Scope): void {
    const { arguments: values, class: _, ...rest } = node;
    const name = node.function_name.toLowerCase();
    const problem = problemWithCall(node);
    if (problem) throw invalid(problem);
    if (name === "unnest") this.unnests = true;
    if (name === "count" && values.length === 1 && this.redactedColumn(values[0].expression)) {
      this.countsDistinct ||= node.distinct;
    } else this.check(values, scope);
    this.check(rest, scope);
  }
}
