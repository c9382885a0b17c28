// One product with every kind of rule that ODCS can carry. Each id says the verdict that the rule must get.
import { contract, expose } from "./harness.ts";

const rule = (id, type, selector, rest = {}) => ({ id, type, selector, ...rest });

const rules = [
  rule("pass_complete", "completeness", "id"),
  rule("fail_complete", "completeness", "code", { severity: "critical" }),
  rule("pass_mostly_complete", "completeness", "code", { threshold: 0.5 }),
  rule("fail_mostly_complete", "completeness", "code", { threshold: 0.5, operator: ">" }),
  rule("pass_unique", "uniqueness", "id"),
  rule("pass_unique_but_for_nulls", "uniqueness", "code"),
  rule("fail_unique", "uniqueness", "order", { severity: "warn" }),
  rule("pass_unique_pair", "uniqueness", "order, amount"),
  rule("pass_least", "accuracy", "amount", { threshold: 19.3 }),
  rule("fail_least", "accuracy", "amount", { threshold: 19.3, operator: ">" }),
  rule("fail_never", "accuracy", "id", { threshold: 2, operator: "!=" }),
  rule("pass_values", "valid_values", "code", { description: `code valid values: no, "a, b".` }),
  rule("fail_values", "valid_values", "id", { description: "id valid values: 1, 2, 3." }),
  rule("pass_rows", "anomaly_detection", "*", { threshold: 4 }),
  rule("fail_rows", "anomaly_detection", "*", { threshold: 4, operator: "<" }),
  rule("pass_fresh", "freshness", "seen", { window: "PT3H" }),
  rule("fail_fresh", "freshness", "seen", { window: "PT1H" }),
];

const columns = {
  id: { type: "INTEGER", required: true, tags: ["primary-key"] },
  code: "VARCHAR",
  order: "VARCHAR",
  amount: { type: "DECIMAL(10,2)", validationRules: [{ type: "range", constraint: "0..100" }] },
  seen: "TIMESTAMP",
  email: { type: "VARCHAR", sensitivity: "pii" },
};

export function odcsFiles() {
  const seen = new Date(Date.now() - 2 * 3_600_000).toISOString().slice(0, 19).replace("T", " ");
  const data = expose("sales", columns, {
    path: "sales.csv",
    rules,
    qos: { freshnessSLO: "PT6H", availability: "99.9%" },
  });
  data.contract.quality = [
    { rule: "pass_predicate", expression: "amount < 100", severity: "error" },
    { rule: "fail_predicate", expression: "code <> 'x'", severity: "warning" },
  ];
  const rows = ["1,no,a,19.30", '2,"a, b",a,20.00', "3,,b,21.00", "4,,b,22.00"].map((row) =>
    `${row},${seen},a@example.com\n`
  );
  return {
    "contract.fluid.yaml": contract("shop.sales", { exposes: [data], lifecycle: { state: "active" } }),
    "sales.csv": `${Object.keys(columns)}\n${rows.join("")}`,
  };
}

export const EXPECTED = Object.fromEntries(
  [...rules.map(({ id }) => id), "pass_predicate", "fail_predicate"].map((id) => [id, id.startsWith("pass")]),
);

/** The verdicts that `fluid test` gives, by rule. */
export async function ourVerdicts(box, file) {
  const [{ details }] = (await box.succeeds("publish", file, "--dry-run", "--format", "json")).json();
  return Object.fromEntries(details.checks.flatMap(({ rules }) => rules).map(({ id, passed }) => [id, passed]));
}

export const onlyExpected = (verdicts) => Object.fromEntries(Object.keys(EXPECTED).map((id) => [id, verdicts[id]]));
