import { shown } from "../base/files.ts";
import {
  type ExposeResult,
  findingsOf,
  type Issue,
  passes,
  type RuleResult,
  type TestResult,
  weightOf,
} from "../quality/results.ts";

function issueJson(finding: Issue | RuleResult) {
  const { severity, message, where, expected, actual, hint } = finding;
  return {
    severity,
    category: "category" in finding ? finding.category : "quality",
    message,
    path: where.path ?? null,
    expected: expected ?? null,
    actual: actual ?? null,
    suggestion: hint ?? null,
    file: where.file ? shown(where.file) : null,
    line: where.line ?? null,
    column: where.column ?? null,
  };
}

/** The `issues` and `checks` of some exposes. */
export function verdictsJson(exposes: ExposeResult[], contractIssues: Issue[] = []) {
  return {
    issues: [...exposes.flatMap(findingsOf), ...contractIssues].map(issueJson),
    checks: exposes.flatMap(({ exposeId, rules }) =>
      rules.map(({ id, passed, severity, message, expected, actual, source }) => ({
        name: `${exposeId}.${id}`,
        category: "quality",
        passed,
        severity,
        message,
        expected: expected ?? null,
        actual: actual ?? null,
        source: source ?? null,
      }))
    ),
  };
}

function productJson(result: TestResult) {
  const { file, product, exposes, startedAt, seconds } = result;
  const findings = findingsOf(result);
  const weighing = (weight: string) => findings.filter((finding) => weightOf(finding) === weight).length;
  return {
    contract_path: shown(file),
    contract_id: product?.contract.id ?? null,
    contract_version: "0.0.0",
    validation_time: new Date(startedAt.getTime() - startedAt.getTimezoneOffset() * 60_000).toISOString().slice(0, -1),
    duration: seconds,
    is_valid: passes(result),
    summary: {
      exposes_validated: product?.contract.exposes.length ?? 0,
      consumes_validated: product?.contract.consumes?.length ?? 0,
      checks_passed: exposes.flatMap(({ rules }) => rules).filter(({ passed }) => passed).length,
      checks_failed: findings.filter((finding) => "passed" in finding || finding.severity === "error").length,
      errors: weighing("error"),
      warnings: weighing("warning"),
    },
    ...verdictsJson(exposes, result.issues),
  };
}

/** One product's report; or, for a run over many, `{is_valid, products}`. */
export function testJson(results: TestResult[], asList: boolean) {
  if (!asList) return productJson(results[0]);
  return { is_valid: results.every((result) => passes(result)), products: results.map(productJson) };
}
