import type { Binding } from "../model.ts";
import { at, finding } from "../origins.ts";
import type { Check } from "./check.ts";

type LocationKey = keyof Binding["location"];

function requiredKeys({ platform, format }: Binding): LocationKey[] {
  if (format === "gcs_file") return ["bucket"];
  if (platform === "confluent") return ["environment_id", "kafka_cluster_id", "bucket", "confluent_role_arn"];
  return [];
}

/** The schema lets any location key go with any platform, so the pairs that cannot work are caught here. */
export const bindings: Check = {
  reads: ["exposes"],
  *run(contract) {
    for (const { binding } of contract.exposes) {
      const { platform, format, location } = binding;
      const missing = requiredKeys(binding).filter((key) => !location[key]);
      if (missing.length > 0) {
        const message = `A ${platform} ${format} binding needs location.${missing.join(", location.")}`;
        yield finding("error", "binding_incomplete", message, at(contract, binding, "location"));
      } else if (platform === "gcp" && !location.dataset && !location.bucket && !location.topic) {
        const message = "This gcp binding names no dataset, bucket or topic";
        yield finding("warning", "binding_incomplete", message, at(contract, binding, "location"));
      }
    }
  },
};
