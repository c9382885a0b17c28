import { type Diagnostic, diagnosticsOf } from "../base/diagnostic.ts";
import { named } from "../base/words.ts";
import { columnsOf, type DqRule, isPersonal, type ProductExpose, REDACTED } from "../contract/model.ts";
import { at } from "../contract/origins.ts";
import { withVariables } from "../contract/variables.ts";
import type { OpenOptions, Table } from "../engine/engine.ts";
import type { Answer, Measure } from "../engine/measures.ts";
import { openTable } from "../engine/registry.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { ExposeResult, Issue, RuleResult } from "./results.ts";
import { type Probe, Unevaluable } from "./rule.ts";
import { parseRule } from "./rules/mod.ts";
import { compareColumns, nullsInRequired } from "./structure.ts";

export interface ExposeTestOptions extends Pick<OpenOptions, "scan"> {
  /** Opens other data in place of the binding's, such as a build's result before it is published. */
  open?: (options: OpenOptions) => Promise<Table>;
}

type Outcome = Omit<RuleResult, "id" | "severity" | "where">;

export function issueFrom({ code, severity, message, hint, ...where }: Diagnostic, category = code): Issue {
  return { severity: severity === "note" ? "info" : severity, category, message, hint, where };
}

function orUnevaluable<T>(work: () => T): T | Unevaluable {
  try {
    return work();
  } catch (error) {
    if (error instanceof Unevaluable) return error;
    throw error;
  }
}

function judged({ expose }: ProductExpose, rule: DqRule, probe: Probe, answers: Answer[]): Outcome {
  const values = answers.map((answer) => {
    if ("error" in answer) throw new Unevaluable(`Error executing rule '${rule.id}': ${answer.error}`);
    return answer.value;
  });
  const { passed, expected, quotes, ...verdict } = probe.judge(values);
  const isPrivate = quotes && isPersonal(named(columnsOf(expose), quotes.name));
  const finding = isPrivate ? verdict.finding.replace(` is ${verdict.actual}`, ` is ${REDACTED}`) : verdict.finding;
  const source = answers.every((answer) => "source" in answer && answer.source === "footer") ? "footer" : "scan";
  if (passed) return { passed, finding, source, message: `${rule.type} check passed for '${rule.selector}'` };
  const message = `${rule.description ?? rule.id} — ${finding}`;
  return { passed, finding, source, message, expected, actual: isPrivate ? REDACTED : verdict.actual };
}

function resultOf({ product, expose }: ProductExpose, rule: DqRule, outcome: Outcome | Unevaluable): RuleResult {
  const path = `exposes[${product.contract.exposes.indexOf(expose)}].contract.dq.rules.${rule.id}`;
  const base = { id: rule.id, severity: rule.severity, where: { ...at(rule, rule, "id"), path } };
  if (!(outcome instanceof Unevaluable)) return { ...base, ...outcome };
  return {
    ...base,
    passed: false,
    message: outcome.message,
    finding: outcome.message,
    hint: outcome.hint,
    ...outcome.detail,
  };
}

async function testTable(
  target: ProductExpose,
  rules: DqRule[],
  table: Table,
): Promise<Omit<ExposeResult, "exposeId">> {
  const required = columnsOf(target.expose).filter((column) => column.required && named(table.columns, column.name));
  const probes = rules.map((rule) => orUnevaluable(() => parseRule(rule)(table.columns)));
  const answers = await table.measure([
    { of: "rows" },
    ...required.map(({ name }): Measure => ({ of: "nonNull", column: named(table.columns, name)! })),
    ...probes.flatMap((probe) => probe instanceof Unevaluable ? [] : probe.measures),
  ]);

  const issues = compareColumns(target, table.columns);
  const where = at(target.product.contract, target.expose, "exposeId");
  const [rows, ...present] = answers.splice(0, 1 + required.length).map((answer) => {
    if ("value" in answer) return Number(answer.value);
    issues.push({ severity: "error", category: "connection", message: answer.error, where });
  });
  if (rows === 0) {
    issues.push({
      severity: "warning",
      category: "empty_table",
      message: `'${target.expose.exposeId}' has no rows`,
      where,
    });
  }
  required.forEach((column, index) => {
    const nulls = rows! - present[index]!;
    if (nulls > 0) issues.push(nullsInRequired(target, column, nulls));
  });

  const results = probes.map((probe, index) => {
    if (probe instanceof Unevaluable) return resultOf(target, rules[index], probe);
    const own = answers.splice(0, probe.measures.length);
    return resultOf(target, rules[index], orUnevaluable(() => judged(target, rules[index], probe, own)));
  });
  return { rows, issues, rules: results };
}

const CATEGORIES: Record<string, string> = {
  missing_resource: "missing_resource",
  type_mismatch: "type_mismatch",
  binding_unsupported: "binding",
  variable_unset: "binding",
};

/** Checks one expose's data against its declared columns and rules, all in one batch of measures. */
export async function testExpose(
  _workspace: Workspace,
  target: ProductExpose,
  options: ExposeTestOptions = {},
): Promise<ExposeResult> {
  const { product, expose: { exposeId, contract } } = target;
  const rules = contract.dq?.rules ?? [];
  try {
    const open = options.open ?? ((options) => openTable(target, options));
    await using table = await open({ scan: options.scan });
    return { exposeId, ...await testTable(target, withVariables(product, rules), table) };
  } catch (error) {
    const issues = diagnosticsOf(error).map((problem) => issueFrom(problem, CATEGORIES[problem.code] ?? "connection"));
    const unread = (rule: DqRule) => new Unevaluable(`Error executing rule '${rule.id}': the data could not be read`);
    return { exposeId, issues, rules: rules.map((rule) => resultOf(target, rule, unread(rule))) };
  }
}
