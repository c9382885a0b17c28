import type { Entrant } from "../race.ts";
import type { Dataset } from "../shapes.ts";

type Work = Omit<Entrant, "name" | "cwd">;

/** A tool, set up in an empty folder as its own documentation recommends. Verdicts are the sorted ids of failing rules. */
export interface Peer {
  name: string;
  /** Checks `count` definitions without data. */
  validate?(folder: string, data: Dataset, count: number): Work | undefined;
  test(folder: string, data: Dataset): Work;
  /** Checks the definition, lands CSV as Parquet, and tests that. */
  pipeline?(folder: string, data: Dataset): Work;
}

/** The verdict of a run that reported on each rule, which must have covered them all. */
export function failingOf(data: Dataset, passedById: Map<string, boolean>): string {
  const unreported = data.rules.find(({ id }) => !passedById.has(id));
  if (unreported) throw new Error(`no verdict on ${unreported.id}`);
  return data.rules.filter(({ id }) => !passedById.get(id)).map(({ id }) => id).sort().join(" ");
}
