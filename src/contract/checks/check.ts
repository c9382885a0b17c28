import type { Diagnostic } from "../../base/diagnostic.ts";
import type { Contract } from "../model.ts";

/** A check that the schema cannot express. */
export interface Check {
  /** The top-level keys that it relies on. It is skipped while any of them is malformed. */
  reads: (keyof Contract)[];
  run(contract: Contract): Iterable<Diagnostic>;
}
