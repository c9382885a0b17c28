import { compareNumbers } from "../../base/decimal.ts";
import { boundOf, describeBound, satisfies } from "../bound.ts";
import type { RuleType } from "../rule.ts";
import { accuracy } from "./accuracy.ts";

export const anomalyDetection: RuleType = {
  parse(rule) {
    if (rule.selector !== "*") return accuracy.parse(rule);
    const bound = boundOf(rule) ?? { operator: ">", threshold: "0" };
    const expected = describeBound(bound);
    return () => ({
      measures: [{ of: "rows" }],
      judge([rows]) {
        const passed = satisfies(compareNumbers(rows!, bound.threshold), bound.operator);
        return {
          passed,
          finding: `row count ${rows} ${passed ? "satisfies" : "does not satisfy"} ${expected}`,
          expected,
          actual: rows!,
        };
      },
    });
  },
};
