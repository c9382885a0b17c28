import { compareFractions, parseFraction } from "../../base/decimal.ts";
import type { DqRule } from "../../contract/model.ts";
import { type Bound, boundOf, describeBound, satisfies } from "../bound.ts";
import type { Verdict } from "../rule.ts";

const WHOLE: Bound = { operator: ">=", threshold: "1.0" };

/** Judges `part / whole` as an exact fraction. Without a threshold it must be 1; of nothing it is 0. */
export function ratioJudge(rule: DqRule): (values: (string | null)[]) => Verdict {
  const bound = boundOf(rule);
  const { operator, threshold } = bound ?? WHOLE;
  return ([part, whole]) => {
    const ratio = { numerator: BigInt(part!), denominator: BigInt(whole!) || 1n };
    const rounded = Number(ratio.numerator) / Number(ratio.denominator);
    const percent = (rounded * 100).toFixed(2);
    const hidesCause = part !== whole && (percent === "100.00" || Number(rounded.toFixed(4)) === Number(threshold));
    return {
      passed: satisfies(compareFractions(ratio, parseFraction(threshold)!), operator),
      finding: `${rule.type} for '${rule.selector}' is ${percent}%${hidesCause ? ` (${part} of ${whole})` : ""}`,
      expected: bound ? describeBound(bound) : threshold,
      actual: rounded.toFixed(4),
    };
  };
}
