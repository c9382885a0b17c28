import { type RuleType, selectedColumn } from "../rule.ts";
import { ratioJudge } from "./ratio.ts";

export const completeness: RuleType = {
  parse(rule) {
    const judge = ratioJudge(rule);
    return (columns) => ({
      measures: [{ of: "nonNull", column: selectedColumn(rule, columns) }, { of: "rows" }],
      judge,
    });
  },
};
