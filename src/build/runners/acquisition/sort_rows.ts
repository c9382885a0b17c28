// Decides the fate of each row that was read.
import { refuseUnplaceable } from "./cursor.ts";
import { type Gate, gateFailure } from "./gates.ts";
import type { Job, Stream } from "./job.ts";
import type { Ledger } from "./ledger.ts";
import { type Merge, supersededInRun } from "./merge.ts";
import { failsGate, isRowGate } from "./row_gates.ts";

export interface Sorting {
  /** How many rows failed each gate. A rejected row counts for the first gate that it fails. */
  failures: Map<Gate, number>;
  /** Rows that the cursor had passed, though they are not in the output. */
  missed: number;
}

async function countMissed(merge: Merge, rejecting: Gate[], conditions: Map<Gate, string>): Promise<number> {
  // What a unique gate once rejected cannot be told from what came late.
  if (rejecting.some(({ rule }) => rule === "unique")) return 0;
  return await merge.countMissed(
    `(${["false", ...rejecting.map((gate) => conditions.get(gate))].join(") IS NOT TRUE AND (")}) IS NOT TRUE`,
  );
}

export async function sortRows(job: Job, stream: Stream, ledger: Ledger, merge?: Merge): Promise<Sorting> {
  const { increment } = stream;
  const conditions = new Map<Gate, string>();
  for (const gate of stream.gates.filter(isRowGate)) {
    const fails = await failsGate(gate, ledger);
    conditions.set(gate, merge && gate.rule === "unique" ? `${fails} OR ${merge.repeats(gate.columns)}` : fails);
  }
  const failures = new Map<Gate, number>();
  const rejecting = [...conditions.keys()].filter(({ severity }) => severity === "error");
  const reject = async (gates: Gate[]) => {
    for (const gate of gates) {
      failures.set(gate, await ledger.settle("rejected", conditions.get(gate)!, gateFailure(gate)));
    }
  };

  const missed = merge ? await countMissed(merge, rejecting, conditions) : 0;
  if (merge) {
    await ledger.settle("already_seen", merge.isBehind);
    await ledger.settle("already_seen", merge.hasLanded);
  }
  // A bad row must not supersede a good one, and a superseded row is nobody's duplicate: hence this order.
  await reject(rejecting.filter(({ rule }) => rule !== "unique"));
  if (increment) await refuseUnplaceable(job, ledger, increment);
  if (increment?.key.length) {
    await ledger.settle("superseded", supersededInRun(increment));
    if (merge) await ledger.settle("superseded", merge.isOutdated);
  }
  await reject(rejecting.filter(({ rule }) => rule === "unique"));
  for (const [gate, condition] of conditions) {
    if (gate.severity !== "error") failures.set(gate, await ledger.countPending(condition));
  }
  return { failures, missed };
}
