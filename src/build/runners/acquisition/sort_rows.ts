// Decides the fate of each row that was read.
import { refuseUnplaceable } from "./cursor.ts";
import { type Gate, gateFailure } from "./gates.ts";
import type { Job, Stream } from "./job.ts";
import { BEHIND_CURSOR, type Ledger } from "./ledger.ts";
import { type Merge, supersededInRun } from "./merge.ts";
import { failsGate, isRowGate } from "./row_gates.ts";

export interface Sorting {
  /** How many rows failed each gate. A rejected row counts for the first gate that it fails. */
  failures: Map<Gate, number>;
  /** Rows that the cursor had passed, though they are not in the output. They are rejected too. */
  missed: number;
}

/** A row fails the gate if it meets any of the conditions. */
interface Check {
  gate: Gate;
  conditions: string[];
}

function failsAny(checks: Check[]): string {
  return `(${["false", ...checks.flatMap(({ conditions }) => conditions)].map((sql) => `(${sql})`).join(" OR ")})`;
}

export async function sortRows(job: Job, stream: Stream, ledger: Ledger, merge?: Merge): Promise<Sorting> {
  const { increment } = stream;
  const checks: Check[] = [];
  for (const gate of stream.gates.filter(isRowGate)) {
    const inRun = await failsGate(gate, ledger);
    // Earlier rows come first: a row that repeats one of them must not count as a value's first occurrence.
    checks.push({ gate, conditions: merge && gate.rule === "unique" ? [merge.repeats(gate.columns), inRun] : [inRun] });
  }
  const rejecting = checks.filter(({ gate }) => gate.severity === "error");
  const unique = rejecting.filter(({ gate }) => gate.rule === "unique");
  const failures = new Map<Gate, number>();
  const reject = async (checks: Check[]) => {
    for (const { gate, conditions } of checks) {
      const before = ledger.account.rejected;
      for (const condition of conditions) await ledger.settle("rejected", condition, gateFailure(gate));
      failures.set(gate, ledger.account.rejected - before);
    }
  };

  let missed = 0;
  if (merge) {
    // An old row that fails a gate was rejected in its own time.
    const isLate = `${await merge.isMissed()} AND ${failsAny(rejecting)} IS NOT TRUE`;
    missed = await ledger.settle("rejected", isLate, BEHIND_CURSOR);
    await ledger.settle("already_seen", merge.isBehind);
    await ledger.settle("already_seen", merge.hasLanded);
  }
  // A bad row must not supersede a good one, and a superseded row is nobody's duplicate: hence this order.
  await reject(rejecting.filter((check) => !unique.includes(check)));
  if (increment) await refuseUnplaceable(job, ledger, increment);
  if (increment?.key.length) {
    await ledger.settle("superseded", supersededInRun(increment));
    if (merge) await ledger.settle("superseded", merge.isOutdated);
  }
  await reject(unique);
  for (const check of checks.filter((check) => !rejecting.includes(check))) {
    failures.set(check.gate, await ledger.countPending(failsAny([check])));
  }
  return { failures, missed };
}
