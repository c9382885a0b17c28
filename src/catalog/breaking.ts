import { diffContracts } from "../contract/diff/mod.ts";
import type { Contract } from "../contract/model.ts";

/** How a new version breaks those who use the one before. */
export function breakingChanges(before: Contract, after: Contract): string[] {
  return diffContracts(before, after).filter(({ breaking }) => breaking).map(({ message }) => message);
}
