import type { ExposeResult, RuleResult } from "./results.ts";
import { NotMeasured, type Rule, Unevaluable, type Verdict } from "./rule.ts";

export type Outcome = (Verdict & Pick<RuleResult, "source" | "wholeTable" | "failedRows">) | Unevaluable;
type Described = Omit<Rule, "parse" | "node">;

function resultOf(rule: Described, outcome: Outcome): RuleResult {
  const { id, type, severity, selector, description } = rule;
  const base = { id, type, severity, description, where: rule.where() };
  if (outcome instanceof Unevaluable) {
    const { message, hint, detail } = outcome;
    return { ...base, passed: false, message, finding: message, hint, ...detail };
  }
  const { expected, actual, hint, quotes: _quotes, breakers: _breakers, ...rest } = outcome;
  if (outcome.passed) return { ...base, ...rest, message: `${type} check passed for '${selector ?? id}'` };
  return { ...base, ...rest, message: `${description ?? id} — ${outcome.finding}`, expected, actual, hint };
}

/** The rules as reports give them, with those that could not be measured set apart. */
export function resultsOf(
  rules: Described[],
  outcomes: Outcome[],
): Required<Pick<ExposeResult, "rules" | "notMeasured">> {
  const pairs = rules.map((rule, index) => ({ rule, outcome: outcomes[index] }));
  return {
    rules: pairs.flatMap(({ rule, outcome }) => outcome instanceof NotMeasured ? [] : resultOf(rule, outcome)),
    notMeasured: pairs.flatMap(({ rule, outcome }) =>
      outcome instanceof NotMeasured ? { id: rule.id, reason: outcome.message, where: rule.where() } : []
    ),
  };
}
