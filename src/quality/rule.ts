import { named, suggestChoice } from "../base/words.ts";
import type { DqRule } from "../contract/model.ts";
import type { TableColumn } from "../engine/engine.ts";
import type { Measure } from "../engine/measures.ts";

export interface Verdict {
  passed: boolean;
  /** What was found, such as `min value of 'total' is -159.0`. */
  finding: string;
  expected?: string;
  actual?: string;
  /** Set where `actual` and `finding` hold a value of this column, which may be personal. */
  quotes?: TableColumn;
}

/** What a rule needs to know about a table, and how it judges the answers, given in the same order. */
export interface Probe {
  measures: Measure[];
  judge(values: (string | null)[]): Verdict;
}

/** One `type` of `dq.rules`. */
export interface RuleType {
  /** Reads a rule without seeing data, and throws `Unevaluable` if it lacks something. */
  parse(rule: DqRule & { selector: string }): (columns: TableColumn[]) => Probe;
}

/** Why a rule has no verdict. The rule then fails with this message, and the other rules still run. */
export class Unevaluable extends Error {
  constructor(message: string, readonly hint?: string, readonly detail: Pick<Verdict, "expected" | "actual"> = {}) {
    super(message);
  }
}

export function selectedColumn(rule: DqRule & { selector: string }, columns: TableColumn[]): TableColumn {
  const column = named(columns, rule.selector);
  if (column) return column;
  const hint = suggestChoice(rule.selector, columns.map(({ name }) => name));
  throw new Unevaluable(`Error executing rule '${rule.id}': the data has no column '${rule.selector}'`, hint);
}
