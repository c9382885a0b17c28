import { parseFraction } from "../base/decimal.ts";
import type { DqRule } from "../contract/model.ts";
import { exactNumber } from "../contract/to_json.ts";
import type { TableColumn } from "../engine/engine.ts";
import type { Operator, Predicate } from "../engine/measures.ts";
import { Unevaluable } from "./rule.ts";

/** An operator and a threshold, with the threshold's digits as they were written. */
export interface Bound {
  operator: Operator;
  threshold: string;
}

export function boundOf(rule: DqRule): Bound | undefined {
  const threshold = exactNumber(rule, "threshold");
  if (threshold === undefined) return undefined;
  if (!parseFraction(threshold)) {
    throw new Unevaluable(`Rule '${rule.id}' has a 'threshold' that is not a finite number`);
  }
  return { operator: rule.operator ?? ">=", threshold };
}

/** Whether a value satisfies the operator, given the sign of its difference from the threshold. NaN never does. */
export function satisfies(sign: number, operator: Operator): boolean {
  return {
    ">=": sign >= 0,
    ">": sign > 0,
    "<=": sign <= 0,
    "<": sign < 0,
    "==": sign === 0,
    "!=": sign < 0 || sign > 0,
  }[operator];
}

export function describeBound({ operator, threshold }: Bound): string {
  return `${operator} ${threshold}`;
}

/** The rows whose value lies within every bound. */
export function within(column: TableColumn, bounds: Bound[]): Predicate {
  const each = bounds.map(({ operator, threshold: value }): Predicate => ({ is: "compare", column, operator, value }));
  return each.length === 1 ? each[0] : { is: "all", of: each };
}
