import type { Details, Severity } from "../../base/diagnostic.ts";
import { sameName } from "../../base/words.ts";
import { at, finding } from "../origins.ts";
import type { Check } from "./check.ts";
import { jurisdictionOf } from "./jurisdictions.ts";

const SEVERITY_OF_MODE: Record<string, Severity> = { strict: "error", advisory: "warning", audit: "note" };
const CLOUDS = ["aws", "gcp", "azure"];

function report(severity: Severity, message: string, where: Details) {
  return finding(severity, "sovereignty", `sovereignty: ${message}`, where);
}

export const sovereignty: Check = {
  reads: ["sovereignty", "exposes"],
  *run(contract) {
    const policy = contract.sovereignty;
    if (!policy) return;
    const byMode = SEVERITY_OF_MODE[policy.enforcementMode ?? "strict"] ?? "error";
    const pinned = ["Global", "Multi-Region"].includes(policy.jurisdiction ?? "") ? undefined : policy.jurisdiction;
    const spanned = new Set<string>();

    for (const { exposeId, binding } of contract.exposes) {
      const { region } = binding.location;
      const isCloud = CLOUDS.includes(binding.platform);
      const where = at(contract, binding, "location", "region");
      if (!region) {
        if (isCloud) yield report(byMode, `'${exposeId}' is on ${binding.platform} but names no region`, where);
        continue;
      }
      const isIn = (regions?: string[]) => regions?.some((listed) => sameName(listed, region));
      const jurisdiction = jurisdictionOf(region);
      if (jurisdiction) spanned.add(jurisdiction);

      if (isIn(policy.deniedRegions)) {
        yield report("error", `the region '${region}' is in deniedRegions`, where);
      } else if (policy.allowedRegions?.length && !isIn(policy.allowedRegions)) {
        yield report(byMode, `the region '${region}' is not in allowedRegions`, where);
      } else if (pinned && jurisdiction && jurisdiction !== pinned) {
        yield report(byMode, `the region '${region}' is in ${jurisdiction}, outside the jurisdiction ${pinned}`, where);
      } else if (pinned && !jurisdiction) {
        const isUnvouched = byMode === "error" && isCloud && !isIn(policy.allowedRegions);
        yield report(isUnvouched ? "error" : "warning", `the jurisdiction of the region '${region}' is unknown`, where);
      }
    }
    if (spanned.size > 1 && policy.dataResidency !== false && !policy.crossBorderTransfer) {
      const message = `the exposes span ${[...spanned].join(" and ")}, but crossBorderTransfer is off`;
      yield report(byMode, message, at(contract, policy));
    }
  },
};
