import type { DqRule } from "../../contract/model.ts";
import { type RuleType, Unevaluable } from "../rule.ts";
import { accuracy } from "./accuracy.ts";
import { anomalyDetection } from "./anomaly_detection.ts";
import { completeness } from "./completeness.ts";
import { freshness } from "./freshness.ts";
import { uniqueness } from "./uniqueness.ts";
import { validValues } from "./valid_values.ts";

const RULE_TYPES = new Map<DqRule["type"], RuleType>([
  ["completeness", completeness],
  ["uniqueness", uniqueness],
  ["accuracy", accuracy],
  ["valid_values", validValues],
  ["freshness", freshness],
  ["anomaly_detection", anomalyDetection],
]);

export function parseRule(rule: DqRule): ReturnType<RuleType["parse"]> {
  if (!rule.selector) throw new Unevaluable(`Rule '${rule.id}' missing 'selector' (column name)`);
  const type = RULE_TYPES.get(rule.type);
  if (!type) throw new Unevaluable(`Rule '${rule.id}' is of type ${rule.type}: this gate is NOT being enforced`);
  return type.parse(rule as DqRule & { selector: string });
}
