import { type RuleType, selectedColumn } from "../rule.ts";
import { ratioJudge } from "./ratio.ts";

export const uniqueness: RuleType = {
  parse(rule) {
    const judge = ratioJudge(rule);
    return (columns) => {
      const column = selectedColumn(rule, columns);
      return { measures: [{ of: "distinct", columns: [column] }, { of: "nonNull", column }], judge };
    };
  },
};
