// Reads `quality.gates`. The schema lets a gate hold any key, so they are checked here.
import { compareNumbers, parseFraction } from "../../../base/decimal.ts";
import { type Details, failure } from "../../../base/diagnostic.ts";
import { suggestChoice } from "../../../base/words.ts";
import { durationSeconds } from "../../../contract/duration.ts";
import type { Acquisition } from "../../../contract/model.ts";
import { exactNumber } from "../../../contract/to_json.ts";
import type { Job } from "./job.ts";

type Written = NonNullable<NonNullable<Acquisition["quality"]>["gates"]>[number] & { window?: unknown };

export interface Gate {
  rule: Written["rule"];
  severity: Written["severity"];
  columns: string[];
  where(): Details;
  /** With the digits as written. For `freshness`, `max` is the greatest age in seconds. */
  min?: string;
  max?: string;
  pattern?: string;
  algorithm?: Written["algorithm"];
  sensitivity?: number;
}

const COMMENTS = ["id", "name", "description"];

const KEYS: Record<Gate["rule"], string[]> = {
  not_null: ["column", "columns"],
  unique: ["column", "columns"],
  regex: ["column", "columns", "pattern"],
  range: ["column", "columns", "min", "max"],
  freshness: ["column", "columns", "window", "max"],
  row_count_anomaly: ["min", "max", "algorithm", "sensitivity"],
};

function lackOf({ rule, columns, pattern, min, max, sensitivity = 0 }: Gate): string | undefined {
  if (rule !== "row_count_anomaly" && columns.length === 0) return "a 'column'";
  if (rule === "regex" && pattern === undefined) return "a 'pattern'";
  if (rule === "range" && (min ?? max) === undefined) return "a 'min' or a 'max'";
  if (rule === "freshness" && max === undefined) return "a 'window', such as PT6H or P2D";
  if ([min, max].some((bound) => bound !== undefined && !parseFraction(bound))) return "finite bounds";
  if (min && max && compareNumbers(min, max) > 0) return "a 'min' that is not above its 'max'";
  if (sensitivity < 0) return "a 'sensitivity' that is not negative";
}

function readGate(job: Job, written: Written, index: number): Gate {
  const { rule, severity, pattern, algorithm, sensitivity, window } = written;
  const where = (key = "rule") => job.where("quality", "gates", index, key);
  const other = Object.keys(written).find((key) => !["rule", "severity", ...COMMENTS, ...KEYS[rule]].includes(key));
  if (other) {
    throw failure("gate_invalid", `A ${rule} gate has no '${other}'`, {
      ...where(other),
      hint: suggestChoice(other, KEYS[rule]),
    });
  }
  const columns = [...new Set([written.column ?? [], written.columns ?? []].flat())];
  const cursor = job.properties.source.cursor_field;
  if (rule === "freshness" && columns.length === 0 && cursor) columns.push(cursor);
  const min = exactNumber(written, "min");
  const max = window === undefined ? exactNumber(written, "max") : durationSeconds(String(window))?.toString();
  const gate = { rule, severity, columns, where, min, max, pattern, algorithm, sensitivity };
  const lack = lackOf(gate);
  if (lack) throw failure("gate_invalid", `A ${rule} gate needs ${lack}`, where());
  return gate;
}

/** A `unique` gate is about its columns together. Any other becomes one gate for each of its columns. */
export function readGates(job: Job): Gate[] {
  return (job.properties.quality?.gates ?? []).flatMap((written, index) => {
    const gate = readGate(job, written, index);
    if (gate.rule === "unique" || gate.columns.length === 0) return gate;
    return gate.columns.map((column) => ({ ...gate, columns: [column] }));
  });
}

/** Such as `not_null gate failed on column 'sku'`. It quotes no value. */
export function gateFailure({ rule, columns }: Gate): string {
  const subject = columns.length > 0 ? ` on column${columns.length > 1 ? "s" : ""} '${columns.join("', '")}'` : "";
  return `${rule} gate failed${subject}`;
}
