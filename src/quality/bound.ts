import { parseFraction } from "../base/decimal.ts";
import type { DqRule } from "../contract/model.ts";
import { exactNumber } from "../contract/to_json.ts";
import type { Operator } from "../engine/measures.ts";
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
