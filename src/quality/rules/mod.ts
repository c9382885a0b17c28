import type { DqRule, ProductExpose } from "../../contract/model.ts";
import { at } from "../../contract/origins.ts";
import { withVariables } from "../../contract/variables.ts";
import {
  attempt,
  type Fill,
  type ParsedRule,
  type Rule,
  type RuleSource,
  type RuleType,
  Unevaluable,
} from "../rule.ts";
import { accuracy } from "./accuracy.ts";
import { anomalyDetection } from "./anomaly_detection.ts";
import { defaultSlis } from "./default_slis.ts";
import { columnQuality } from "./column_quality.ts";
import { completeness } from "./completeness.ts";
import { driftDetection } from "./drift_detection.ts";
import { freshness } from "./freshness.ts";
import { inlineQuality } from "./inline_quality.ts";
import { primaryKey } from "./primary_key.ts";
import { qos } from "./qos.ts";
import { schema } from "./schema.ts";
import { uniqueness } from "./uniqueness.ts";
import { validValues } from "./valid_values.ts";
import { validationRules } from "./validation_rules.ts";

export const RULE_TYPES: Record<DqRule["type"], RuleType> = {
  completeness,
  uniqueness,
  accuracy,
  valid_values: validValues,
  freshness,
  anomaly_detection: anomalyDetection,
  schema,
  drift_detection: driftDetection,
};

/** By the words that declare them. */
export const RULE_SOURCES: Record<string, RuleSource> = {
  "primary-key": primaryKey,
  quality: inlineQuality,
  validationRules,
  qos,
  "schema[].quality": columnQuality,
  "observability.defaultSLIs": defaultSlis,
};

function dqRules(target: ProductExpose): Rule[] {
  const { product: { contract }, expose } = target;
  const path = `exposes[${contract.exposes.indexOf(expose)}].contract.dq.rules`;
  return (expose.contract.dq?.rules ?? []).map((rule) => ({
    ...rule,
    node: rule,
    selector: rule.selector || RULE_TYPES[rule.type]?.defaultSelector,
    where: () => ({ ...at(rule, rule, "id"), path: `${path}.${rule.id}` }),
    parse(fill) {
      const [type, filled] = [RULE_TYPES[rule.type], fill(rule)];
      if (!type) throw new Unevaluable(`Rule '${rule.id}' is of the unknown type ${rule.type}`);
      const selector = filled.selector || type.defaultSelector;
      if (!selector) throw new Unevaluable(`Rule '${rule.id}' missing 'selector' (column name)`);
      return type.parse(Object.assign(filled, { selector }), target);
    },
  }));
}

export interface Parsed {
  rule: Rule;
  parsed: ParsedRule | Unevaluable;
}

/** Every promise that an expose makes about its data, each under an id of its own. */
export function parseRules(
  target: ProductExpose,
  fill: Fill = (part) => withVariables(target.product, part),
): Parsed[] {
  const rules = [...dqRules(target), ...Object.values(RULE_SOURCES).flatMap((source) => source.rulesOf(target))];
  const ids = new Set<string>();
  return rules.map((rule) => {
    let { id } = rule;
    for (let copy = 2; ids.has(id); copy++) id = `${rule.id}#${copy}`;
    ids.add(id);
    return { rule: { ...rule, id }, parsed: attempt(rule, () => rule.parse(fill)) };
  });
}
