import { at, finding } from "../origins.ts";
import type { Check } from "./check.ts";

const AGGREGATE = /^\s*(sum|avg|count|min|max|median)\s*\(/i;

export const semantics: Check = {
  reads: ["exposes"],
  *run(contract) {
    for (const measure of contract.exposes.flatMap((expose) => expose.semantics?.measures ?? [])) {
      if (!AGGREGATE.test(measure.expr ?? "")) continue;
      const message = `The measure '${measure.name}' would aggregate twice: its expr is already an aggregate`;
      const hint = `Leave only the inner expression; 'agg: ${measure.agg}' does the rest.`;
      yield finding("error", "measure_aggregates_twice", message, at(contract, measure, "expr"), hint);
    }
  },
};
