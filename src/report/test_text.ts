import { shown } from "../base/files.ts";
import { counted } from "../base/words.ts";
import { type ExposeResult, findingsOf, type Issue, passes, type TestResult, weightOf } from "../quality/results.ts";
import { diagnosticText } from "./diagnostics.ts";
import { aligned, formatSeconds, mark, type Style } from "./style.ts";

function issueText({ severity, category, message, where, expected, actual, hint }: Issue, style: Style): string {
  const detail = category === "type_mismatch" && expected ? `: declared ${expected}, found ${actual}` : "";
  const diagnostic = {
    ...where,
    code: category,
    message: message + detail,
    hint,
    path: category === "schema" ? where.path : undefined,
  };
  return diagnosticText({ ...diagnostic, severity: severity === "info" ? "note" : severity }, style);
}

/** One line for each rule, after any problem with the data's shape. */
export function exposeLines({ exposeId, rows, issues, rules }: ExposeResult, style: Style): string[] {
  const isBroken = issues.some(({ severity }) => severity === "error");
  const shape = rows === undefined ? "not read" : `${counted(rows, "row")}${isBroken ? "" : ", columns as declared"}`;
  const table = rules.map((rule) => [
    `${mark(rule.passed ? "passed" : weightOf(rule), style)} ${rule.id}`,
    rule.passed ? style.dim(rule.severity) : rule.severity,
    rows === undefined ? style.dim("not run") : [
      rule.passed ? style.dim(rule.finding) : rule.finding,
      rule.expected && /^[<>=!\d]/.test(rule.expected) && !/satisfy|allowed is|invalid/.test(rule.finding) &&
      style.dim(`(expected ${rule.expected})`),
      rule.source === "footer" && style.dim("[footer]"),
      rule.hint && style.cyan(`— ${rule.hint}`),
    ].filter(Boolean).join(" "),
  ]);
  return [
    `  ${style.bold(exposeId)}  ${style.dim(shape)}`,
    ...issues.map((issue) => issueText(issue, style).replace(/^/gm, "    ")),
    ...aligned(table, "    "),
  ];
}

export function testText(results: TestResult[], strict: boolean, style: Style): string {
  const lines = results.flatMap(({ file, product, issues, exposes }) => [
    `${style.bold(product?.contract.id ?? shown(file))}${
      product && exposes.length === 0 ? style.dim("  valid; data not read") : ""
    }`,
    ...issues.filter(({ severity }) => severity !== "info").map((issue) => issueText(issue, style)),
    ...exposes.flatMap((expose) => exposeLines(expose, style)),
    "",
  ]);
  const weights = results.flatMap(findingsOf).map(weightOf);
  const rules = results.flatMap(({ exposes }) => exposes.flatMap((expose) => expose.rules));
  const summary = [
    results.every((result) => passes(result, strict)) ? "✅ Passed" : "❌ Failed",
    `${weights.filter((weight) => weight === "error").length} error(s)`,
    `${weights.filter((weight) => weight === "warning").length} warning(s)`,
    formatSeconds(results.reduce((total, { seconds }) => total + seconds, 0)),
  ];
  lines.push(summary.join("  |  "));
  if (rules.length > 0) {
    lines.push(`Data-quality rules: ${rules.filter((rule) => rule.passed).length}/${rules.length} passed`);
  }
  if (rules.some((rule) => rule.source === "footer")) {
    lines.push(style.dim("[footer] marks answers from Parquet metadata. Pass --scan to read the data for them too."));
  }
  return lines.join("\n");
}
