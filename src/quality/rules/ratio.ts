import { compareFractions, parseFraction } from "../../base/decimal.ts";
import { type Bound, describeBound, satisfies } from "../bound.ts";
import type { Breakers, Verdict } from "../rule.ts";

const WHOLE: Bound = { operator: ">=", threshold: "1.0" };

/** Whether nothing short of every row will do. */
export function demandsAll({ operator, threshold }: Bound = WHOLE): boolean {
  return (operator === ">=" || operator === "==") && /^1(\.0*)?$/.test(threshold);
}

/** Judges `part / whole` as an exact fraction. Without a bound it must be 1; of nothing it is 0. */
export function judgeRatio(
  subject: string,
  bound: Bound | undefined,
  [part, whole]: (string | null)[],
  breakers: Breakers,
): Verdict {
  const { operator, threshold } = bound ?? WHOLE;
  const ratio = { numerator: BigInt(part!), denominator: BigInt(whole!) || 1n };
  const sign = compareFractions(ratio, parseFraction(threshold)!);
  const rounded = Number(ratio.numerator) / Number(ratio.denominator);
  const percent = (rounded * 100).toFixed(2);
  const hidesCause = part !== whole &&
    (percent === "100.00" || (sign !== 0 && Number(rounded.toFixed(4)) === Number(threshold)));
  return {
    passed: satisfies(sign, operator),
    finding: `${subject} is ${percent}%${hidesCause ? ` (${part} of ${whole})` : ""}`,
    expected: bound ? describeBound(bound) : threshold,
    actual: rounded.toFixed(4),
    // No row is to blame for a ratio that is too high.
    breakers: part !== whole && (sign < 0 || operator === ">") ? breakers : undefined,
  };
}
