import type { Need } from "../base/needs.ts";

/** Every command may read files and variables. `ffi` is DuckDB. */
export type Permission = "write" | "ffi" | "sys" | Need;

const SHEDDABLE: Permission[] = ["write", "ffi", "sys", "net", "run"];

/** The first step, before anything is read: gives up, for good, all that the command can never need. */
export function keepOnly(kept: readonly Permission[]): void {
  for (const name of SHEDDABLE) if (!kept.includes(name)) Deno.permissions.revokeSync({ name });
}

/** The second step, once the contracts are loaded: gives up the network and subprocesses, unless these need them. */
export function shedUnneeded(needs: readonly Need[]): void {
  // Network clients ask the system for its host name and home folder.
  keepOnly(["write", "ffi", ...needs, ...needs.length > 0 ? ["sys" as const] : []]);
}

export function heldPermissions(): Permission[] {
  return SHEDDABLE.filter((name) => Deno.permissions.querySync({ name }).state === "granted");
}
