import type { Details } from "../base/diagnostic.ts";
import type { DqRule, Product } from "../contract/model.ts";

/** A finding about the contract or the shape of its data. */
export interface Issue {
  severity: "error" | "warning" | "info";
  category: string;
  message: string;
  where: Details;
  expected?: string;
  actual?: string;
  hint?: string;
}

export interface RuleResult {
  id: string;
  severity: DqRule["severity"];
  passed: boolean;
  /** The full sentence, as JSON reports give it. */
  message: string;
  /** What was found, without the rule's name. */
  finding: string;
  expected?: string;
  actual?: string;
  hint?: string;
  where: Details;
  /** `footer` if a Parquet footer gave the answer, in which case the data was not read. */
  source?: "scan" | "footer";
}

export interface ExposeResult {
  exposeId: string;
  /** Absent if the data could not be read. */
  rows?: number;
  /** The predicate, if only some rows were tested. */
  slice?: string;
  issues: Issue[];
  rules: RuleResult[];
}

export interface TestResult {
  file: string;
  product?: Product;
  /** Findings about the contract itself. */
  issues: Issue[];
  exposes: ExposeResult[];
  startedAt: Date;
  seconds: number;
}

/** How much a finding weighs: an error fails the run, and a warning does so under `--strict`. */
export function weightOf({ severity }: Issue | RuleResult): Issue["severity"] {
  return severity === "critical" ? "error" : severity === "warn" ? "warning" : severity;
}

export function findingsOf(result: TestResult | ExposeResult): (Issue | RuleResult)[] {
  if ("exposes" in result) return [...result.issues, ...result.exposes.flatMap(findingsOf)];
  return [...result.issues, ...result.rules.filter((rule) => !rule.passed)];
}

export function passes(result: TestResult | ExposeResult, strict = false): boolean {
  return !findingsOf(result).map(weightOf).some((weight) => weight === "error" || (strict && weight === "warning"));
}
