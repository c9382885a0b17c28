import { type Details, failure } from "../../base/diagnostic.ts";
import type { Binding } from "../../contract/model.ts";
import { isS3Uri, parseS3Uri } from "../s3/binding.ts";
import { requiredLocation } from "../warehouse/address.ts";
import { setting } from "../warehouse/settings.ts";
import type { Live, Place, Reader, Warehouse } from "../warehouse/warehouse.ts";
import { athenaAccess } from "./access.ts";
import { RECORD } from "./calls.ts";
import type { AthenaConnection } from "./connection.ts";
import { athenaDialect } from "./dialect.ts";
import { athenaStatements, type AthenaTable } from "./statements.ts";

const LOGINS = ["AWS_ACCESS_KEY_ID", "AWS_PROFILE", "AWS_ROLE_ARN", "ATHENA_WORKGROUP", "ATHENA_OUTPUT_LOCATION"];

function storageOf({ bucket, path = "" }: Binding["location"], where: () => Details): string | undefined {
  if (!bucket && !isS3Uri(path)) return undefined;
  const uri = isS3Uri(path) ? path : `s3://${bucket!.replace(/^s3:\/\/|\/$/g, "")}/${path.replace(/^\/+/, "")}`;
  // Athena's two dialects escape these differently.
  if (/['\\]/.test(parseS3Uri(uri, where).key)) {
    throw failure("binding_invalid", "An Athena table's path cannot hold a quote or a backslash", where());
  }
  return uri.replace(/\/*$/, "/");
}

async function inspect(reader: Reader, place: Place): Promise<Live<AthenaTable>> {
  const found = await reader.ask(({ lake }: AthenaConnection, signal) => lake.tableAt(place, signal));
  if (!found) {
    return { hasSchema: await reader.ask(({ lake }: AthenaConnection, signal) => lake.hasDatabase(place, signal)) };
  }
  const table: AthenaTable = {
    kind: found.TableType === "VIRTUAL_VIEW" ? "view" : "table",
    columns: await reader.columnsOf(athenaDialect.table(place)),
    comment: found.Parameters?.[RECORD] ?? "",
    isIceberg: found.Parameters?.table_type?.toUpperCase() === "ICEBERG",
  };
  return { hasSchema: true, table };
}

export default {
  name: "Athena",
  dialect: athenaDialect,
  statements: athenaStatements,
  access: athenaAccess,
  inspect,
  locate(binding, where) {
    const names = requiredLocation("Athena", binding, ["database", "table"], where);
    const [schema, table] = [names.database, names.table].map(athenaDialect.fold);
    if (!/^[\w-]+$/.test(table)) {
      throw failure("binding_invalid", `'${names.table}' is not the name of an Athena table`, where());
    }
    const { workgroup, region: named } = binding.location;
    const region = named || (setting("AWS_REGION") ?? setting("AWS_DEFAULT_REGION") ?? "us-east-1");
    const storage = storageOf(binding.location, where);
    return {
      database: "AwsDataCatalog",
      schema,
      table,
      site: region,
      region,
      compute: workgroup || undefined,
      storage,
    };
  },
  isConfigured: () => LOGINS.some(setting),
  connect: async (place) => new (await import("./connection.ts")).AthenaConnection(place),
} satisfies Warehouse<AthenaTable>;
