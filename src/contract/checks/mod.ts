import type { Diagnostic } from "../../base/diagnostic.ts";
import type { Loaded } from "../load.ts";
import { agentPolicy } from "./agent_policy.ts";
import { bindings } from "./bindings.ts";
import { buildReferences } from "./build_references.ts";
import type { Check } from "./check.ts";
import { cloudAccess } from "./cloud_access.ts";
import { duplicateBuildIds, duplicateExposeIds } from "./duplicate_ids.ts";
import { layerAndType } from "./layer_and_type.ts";
import { semantics } from "./semantics.ts";
import { sovereignty } from "./sovereignty.ts";
import { unusedFields } from "./unused_fields.ts";

const CHECKS: Check[] = [
  layerAndType,
  duplicateExposeIds,
  duplicateBuildIds,
  buildReferences,
  bindings,
  cloudAccess,
  sovereignty,
  agentPolicy,
  semantics,
  unusedFields,
];

export function runChecks({ product, malformed }: Loaded, checks: Check[] = CHECKS): Diagnostic[] {
  return checks.filter((check) => !check.reads.some((key) => malformed.has(key)))
    .flatMap((check) => [...check.run(product.contract)]);
}
