import type { Diagnostic } from "../../base/diagnostic.ts";
import { columnsOf, type Contract } from "../model.ts";
import { at, finding } from "../origins.ts";
import type { Check } from "./check.ts";

function* duplicates<T extends object>(
  contract: Contract,
  items: T[] | undefined,
  key: keyof T & string,
  noun: string,
  normalise = (id: string) => id,
): Iterable<Diagnostic> {
  const seen = new Set<string>();
  for (const item of items ?? []) {
    const id = item[key];
    if (typeof id !== "string") continue;
    if (seen.has(normalise(id))) {
      yield finding(
        "error",
        "duplicate_id",
        `Duplicate ${noun} '${id}'`,
        at(contract, item, key),
        "Rename or remove one.",
      );
    }
    seen.add(normalise(id));
  }
}

export const duplicateExposeIds: Check = {
  reads: ["exposes"],
  *run(contract) {
    yield* duplicates(contract, contract.exposes, "exposeId", "exposeId");
    for (const expose of contract.exposes) {
      yield* duplicates(contract, columnsOf(expose), "name", "column", (name) => name.toLowerCase());
      yield* duplicates(contract, expose.contract.dq?.rules, "id", "rule id");
    }
  },
};

export const duplicateBuildIds: Check = {
  reads: ["builds"],
  run: (contract) => duplicates(contract, contract.builds, "id", "build id"),
};
