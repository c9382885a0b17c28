const DECIMAL = /^([+-]?)(\d*)(?:\.(\d*))?(?:e([+-]?\d{1,3}))?$/i;

/** A number held exactly, as a fraction, so that no verdict depends on rounding. */
export interface Fraction {
  numerator: bigint;
  denominator: bigint;
}

/** Writes a number such as `1.5e3` without its exponent. NaN, infinities and other text give undefined. */
export function plainDecimal(text: string): string | undefined {
  const [, sign, whole = "", fraction = "", exponent = "0"] = DECIMAL.exec(text) ?? [];
  const digits = whole + fraction;
  if (digits === "") return undefined;
  const point = whole.length + Number(exponent);
  const before = digits.slice(0, Math.max(point, 0)).padEnd(point, "0").replace(/^0+/, "") || "0";
  const after = "0".repeat(Math.max(-point, 0)) + digits.slice(Math.max(point, 0));
  return (sign === "-" ? "-" : "") + before + (after && `.${after}`);
}

export function parseFraction(text: string): Fraction | undefined {
  const plain = plainDecimal(text);
  if (plain === undefined) return undefined;
  const [whole, fraction = ""] = plain.split(".");
  return { numerator: BigInt(whole + fraction), denominator: 10n ** BigInt(fraction.length) };
}

/** Negative, zero or positive as `a` is below, equal to or above `b`. */
export function compareFractions(a: Fraction, b: Fraction): number {
  const difference = a.numerator * b.denominator - b.numerator * a.denominator;
  return difference < 0n ? -1 : difference > 0n ? 1 : 0;
}

/** Compares numbers written as text. Infinities compare as expected; NaN gives NaN, which satisfies no bound. */
export function compareNumbers(a: string, b: string): number {
  const [left, right] = [parseFraction(a), parseFraction(b)];
  if (left && right) return compareFractions(left, right);
  const approximate = (text: string) => Number(text.replace(/inf(inity)?/i, "Infinity"));
  const [x, y] = [approximate(a), approximate(b)];
  return x === y ? 0 : Math.sign(x - y);
}
