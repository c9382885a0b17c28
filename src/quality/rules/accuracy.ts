import { compareNumbers } from "../../base/decimal.ts";
import { isNumeric } from "../../contract/column_types.ts";
import type { TableColumn } from "../../engine/engine.ts";
import type { Measure } from "../../engine/measures.ts";
import { type Bound, boundOf, describeBound, satisfies } from "../bound.ts";
import { type Probe, type RuleType, selectedColumn, Unevaluable } from "../rule.ts";

function everyRow(column: TableColumn, bound: Bound): Probe {
  const { operator, threshold: value } = bound;
  return {
    measures: [{ of: "rows", where: { is: "not", of: { is: "compare", column, operator, value } } }],
    judge: ([violating]) => ({
      passed: violating === "0",
      finding: `${violating} row(s) in '${column.name}' do not satisfy ${describeBound(bound)}`,
      expected: `0 rows violating ${describeBound(bound)}`,
      actual: `${violating} violating row(s)`,
    }),
  };
}

function extreme(column: TableColumn, bound: Bound): Probe {
  const end = bound.operator.startsWith(">") ? "min" : "max";
  const nans: Measure[] = column.family === "float" ? [{ of: "rows", where: { is: "nan", column } }] : [];
  return {
    measures: [{ of: end, column }, ...nans],
    judge([value, nanCount = "0"]) {
      if (value === null) throw new Unevaluable(`No data to check accuracy for '${column.name}'`);
      const actual = nanCount === "0" ? value : "nan";
      return {
        passed: satisfies(compareNumbers(actual, bound.threshold), bound.operator),
        finding: `${end} value of '${column.name}' is ${actual}`,
        expected: describeBound(bound),
        actual,
        quotes: column,
      };
    },
  };
}

export const accuracy: RuleType = {
  parse(rule) {
    const bound = boundOf(rule);
    if (!bound) throw new Unevaluable(`Rule '${rule.id}' missing 'threshold' (the bound to compare with)`);
    return (columns) => {
      const column = selectedColumn(rule, columns);
      if (!isNumeric(column.family)) {
        throw new Unevaluable(`Error executing rule '${rule.id}': '${column.name}' is ${column.type}, not a number`);
      }
      return bound.operator === "==" || bound.operator === "!=" ? everyRow(column, bound) : extreme(column, bound);
    };
  },
};
