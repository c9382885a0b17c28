import { compareNumbers } from "../../base/decimal.ts";
import { isTemporal } from "../../contract/column_types.ts";
import { durationSeconds } from "../../contract/duration.ts";
import { type RuleType, selectedColumn, Unevaluable } from "../rule.ts";

export const freshness: RuleType = {
  parse(rule) {
    if (rule.window === undefined) {
      throw new Unevaluable(`Rule '${rule.id}' missing 'window' (the greatest age, such as PT6H)`);
    }
    const window = durationSeconds(rule.window);
    if (!window) {
      const hint = "Give a length above zero in weeks, days, hours, minutes or seconds, such as P30D or PT6H.";
      throw new Unevaluable(`Unparseable freshness window '${rule.window}' for '${rule.selector}'`, hint);
    }
    return (columns) => {
      const column = selectedColumn(rule, columns);
      if (!isTemporal(column.family)) {
        throw new Unevaluable(
          `Error executing rule '${rule.id}': '${column.name}' is ${column.type}, not a date or timestamp`,
        );
      }
      return {
        measures: [{ of: "max", column }],
        judge([newest]) {
          if (newest === null) throw new Unevaluable(`No data to check freshness for '${column.name}'`);
          const now = Date.now() / 1000;
          const age = Math.floor(now - Number(newest));
          return {
            passed: compareNumbers(newest, String(now - window)) >= 0,
            finding: `data is ${age}s old, max allowed is ${window}s`,
            expected: `<= ${window}s`,
            actual: `${age}s`,
            quotes: column,
          };
        },
      };
    };
  },
};
