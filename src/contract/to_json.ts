import { plainDecimal } from "../base/decimal.ts";
import { writtenText } from "./origins.ts";

/** A number of the contract with every digit as it was written, and no exponent. */
export function exactNumber<K extends string>(node: { [key in K]?: number }, key: K): string | undefined {
  const value = node[key];
  if (value === undefined) return undefined;
  const written = writtenText(node, key)?.replaceAll("_", "") ?? "";
  return (Number(written) === value ? plainDecimal(written) : undefined) ?? plainDecimal(String(value)) ??
    String(value);
}

const { rawJSON } = JSON as unknown as { rawJSON(text: string): unknown };

/** JSON in which a contract's numbers keep their digits. `parseDocument` reads them back the same. */
export function exactJson(value: unknown, indent = 2): string {
  return JSON.stringify(value, function (key, item) {
    return typeof item === "number" && Number.isFinite(item) ? rawJSON(exactNumber(this, key)!) : item;
  }, indent);
}
