import { parsed, repeated } from "./flags.ts";

/** A flag that may be repeated, and whose values may be joined by commas. */
export function listFlag(placeholder: string, brief: string, allowed?: readonly string[]) {
  return repeated(parsed(placeholder, brief, (text) => {
    const values = text.split(",").map((value) => value.trim()).filter(Boolean);
    const isAllowed = (value: string) => allowed?.some((known) => known.toLowerCase() === value.toLowerCase()) ?? true;
    if (values.length > 0 && values.every(isAllowed)) return values;
    throw new Error(allowed ? `expected one of ${allowed.join(", ")}` : "expected a value");
  }));
}

export const catalogsFlag = listFlag("NAMES", "Read only these catalogs: names, local:DIR or URLs");
