import { parsed, repeated } from "./flags.ts";

/** A flag that is given once for each `NAME=VALUE`. */
export function assignments(brief: string) {
  return repeated(parsed("NAME=VALUE", brief, (text): [string, string] => {
    const [, name, value] = /^(\w+)=(.*)$/s.exec(text) ?? [];
    if (name) return [name, value];
    throw new Error("expected NAME=VALUE");
  }));
}
