import { allowedValues } from "../../contract/allowed_values.ts";
import { type RuleType, selectedColumn, Unevaluable } from "../rule.ts";

export const validValues: RuleType = {
  parse(rule) {
    const values = allowedValues(rule.description);
    if (values.length === 0) {
      const hint = `List them in its description: "${rule.selector} valid values: a, b, c."`;
      throw new Unevaluable(`Rule '${rule.id}' declares no allowed values`, hint, {
        expected: "a non-empty list of allowed values",
        actual: "no allowed values declared",
      });
    }
    return (columns) => {
      const column = selectedColumn(rule, columns);
      return {
        measures: [{ of: "rows", where: { is: "not", of: { is: "oneOf", column, values } } }],
        judge: ([invalid]) => ({
          passed: invalid === "0",
          finding: `${invalid} invalid value(s) in '${rule.selector}'`,
          expected: "0 invalid values",
          actual: `${invalid} invalid value(s)`,
        }),
      };
    };
  },
};
