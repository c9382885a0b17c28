import type { ProductExpose } from "../contract/model.ts";
import { engineFor } from "../engine/registry.ts";
import type { PlanContext, Task } from "./task.ts";

/** What makes an expose's place ready before any build runs. A local file needs nothing. */
// deno-lint-ignore require-await
export async function planProvision(target: ProductExpose, _context: PlanContext): Promise<Task | undefined> {
  engineFor(target);
  return undefined;
}

/** What applies `accessPolicy.grants` once the builds have run. */
// deno-lint-ignore require-await
export async function planGrants({ product }: PlanContext): Promise<Task | undefined> {
  if (!product.contract.accessPolicy?.grants?.length) return undefined;
  const notes = ["accessPolicy.grants are not applicable: a local file has no principals"];
  return {
    inputs: [],
    outputs: [],
    varies: "grants are checked on every run",
    run: () => Promise.resolve({ staged: [], notes }),
  };
}
