import type { Binding } from "../model.ts";
import { at, finding } from "../origins.ts";
import { hasVariables } from "../variables.ts";
import type { Check } from "./check.ts";

type Location = Binding["location"];

const absent = (location: Location, ...keys: (keyof Location)[]) =>
  keys.filter((key) => !location[key]).map((key) => `location.${key}`);

/** Catalogs that keep a Snowflake table's storage themselves. */
const OUTSIDE_CATALOGS = ["rest", "iceberg_rest", "polaris", "unity", "nessie", "lakekeeper", "hive"];

function snowflakeIcebergLacks(location: Location): string[] {
  const { catalog = "", warehouse = "", bucket } = location;
  if (catalog.toLowerCase() === "glue") return absent(location, "iam_role_arn", "account");
  if (OUTSIDE_CATALOGS.includes(catalog.toLowerCase()) || warehouse.startsWith("gs://") || hasVariables(warehouse)) {
    return [];
  }
  if (bucket || warehouse.startsWith("s3://")) return absent(location, "iam_role_arn");
  return ["location.bucket, or an s3:// or gs:// location.warehouse"];
}

function bigQueryIcebergLacks({ warehouse, bucket }: Location): string[] {
  const isOnGoogle = warehouse ? warehouse.startsWith("gs://") || hasVariables(warehouse) : bucket;
  return isOnGoogle ? [] : ["a gs:// location.warehouse, or location.bucket alone"];
}

/** What a binding needs and does not have. */
function lacks({ platform, format, location, vectorConfig }: Binding): string[] {
  switch (platform) {
    case "confluent":
      return [
        ...format === "iceberg" ? [] : ["format iceberg"],
        ...absent(location, "environment_id", "kafka_cluster_id", "bucket", "confluent_role_arn"),
      ];
    case "pgvector":
      return vectorConfig ? [] : ["vectorConfig.dimensions"];
    case "snowflake":
      return format === "iceberg" ? snowflakeIcebergLacks(location) : [];
    case "gcp":
      return format === "iceberg"
        ? bigQueryIcebergLacks(location)
        : format === "gcs_file"
        ? absent(location, "bucket")
        : [];
    default:
      return [];
  }
}

/** The schema lets any location key go with any platform, so the pairs that cannot work are caught here. */
export const bindings: Check = {
  reads: ["exposes"],
  *run(contract) {
    for (const { binding } of contract.exposes) {
      const { platform, format, location } = binding;
      const missing = lacks(binding);
      if (missing.length > 0) {
        const message = `This ${platform} ${format} binding needs ${missing.join(", ")}`;
        yield finding("error", "binding_incomplete", message, at(contract, binding, "location"));
      } else if (
        platform === "gcp" && !location.dataset && !location.bucket && !location.topic && format !== "iceberg"
      ) {
        const message = "This gcp binding names no dataset, bucket or topic";
        yield finding("warning", "binding_incomplete", message, at(contract, binding, "location"));
      }
    }
  },
};
