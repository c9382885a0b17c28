import type { TSchema } from "typebox";
import {
  about,
  annotations,
  anyObject,
  anything,
  choice,
  closed,
  either,
  flag,
  integer,
  list,
  mapOf,
  matching,
  name,
  nonEmpty,
  open,
  positive,
  refined,
  refusing,
  set,
  shared,
  since,
  text,
  texts,
  when,
} from "./parts.ts";

export const iamArn = matching("^arn:aws[a-z0-9-]*:iam::", "an IAM ARN");
export const columnarFormat = choice("parquet orc avro");
const laterText = since("0.7.5", text);

const location = closed({}, {
  path: about("A file or glob, relative to the contract; or the prefix inside a bucket.", text),
  account: text,
  project: text,
  dataset: text,
  database: text,
  schema: text,
  table: text,
  bucket: text,
  gateway: text,
  baseUrl: text,
  host: since("0.7.6", text),
  topic: text,
  subscription: text,
  region: text,
  zone: text,
  environment_id: laterText,
  kafka_cluster_id: laterText,
  stream: laterText,
  namespace: laterText,
  workgroup: laterText,
  iam_role_arn: laterText,
  external_schema: laterText,
  glue_database: laterText,
  confluent_role_arn: laterText,
  catalog: laterText,
  warehouse: laterText,
  uri: laterText,
  partitionBy: since("0.7.5", texts),
});

const icebergConfig = closed({}, {
  writeVersion: refined(integer, { enum: [1, 2] }),
  fileFormat: columnarFormat,
  partitionSpec: list(open(
    { sourceColumn: text, transform: choice("identity year month day hour bucket truncate") },
    { name: text, numBuckets: integer, width: integer },
  )),
  sortOrder: list(
    open({ column: text }, { direction: choice("asc desc"), nullOrder: choice("nulls-first nulls-last") }),
  ),
  properties: mapOf(text),
});

const vectorConfig = closed({ dimensions: refined(positive, { maximum: 16000 }) }, {
  embeddingModel: text,
  vectorType: choice("vector halfvec"),
  indexType: choice("hnsw ivfflat none"),
  distanceMetric: choice("cosine l2 inner_product l1"),
  table: text,
  sourceKeyColumn: text,
  hnsw: closed({}, { m: positive, efConstruction: positive }),
  ivfflat: closed({}, { lists: positive }),
});

const lakeFormation = closed({}, {
  registerLocation: flag,
  bucketPolicy: since("0.7.6", choice("cross-account none all-grantees")),
  maskedViews: since("0.7.6", closed({ definer: text, validationConnection: text }, {})),
  grants: list(closed({
    principal: iamArn,
    permissions: nonEmpty(set(
      choice("ALL SELECT ALTER DROP DELETE INSERT DESCRIBE CREATE_TABLE CREATE_DATABASE DATA_LOCATION_ACCESS"),
    )),
  }, { permissionsWithGrantOption: set(text), columns: set(text), excludedColumns: set(text) })),
  tags: mapOf(text),
  rowFilter: closed(
    { name: text, rowExpression: text },
    { columnNames: set(text), excludedColumnNames: set(text), allColumns: flag },
  ),
});

const tenancy = choice("isolated shared");

export const packaging = shared(
  "packaging",
  closed({}, {
    mode: tenancy,
    pool: name,
    poolManifest: name,
    containers: closed({}, {
      bucket: tenancy,
      database: tenancy,
      dataset: tenancy,
      schema: tenancy,
      warehouse: tenancy,
      cluster: tenancy,
    }),
  }),
);

const KMS_KEYS = [
  "product|none",
  "(alias|arn:aws[a-z-]*:kms:[a-z0-9-]+:[0-9]{12}:(key|alias))/[A-Za-z0-9/_-]{1,250}",
  "projects/[a-z0-9.:-]{1,100}/locations/[a-z0-9-]{1,63}/keyRings/[A-Za-z0-9_-]{1,63}/cryptoKeys/[A-Za-z0-9_-]{1,63}",
];
const kms = matching(`^(${KMS_KEYS.join("|")})$`, "'product', 'none', or the name of an AWS or Google Cloud KMS key");
const gcpMember = matching("^(user|group|serviceAccount|domain):.+$", "a Google Cloud member");
const identities = <T extends TSchema>(one: T, noun: string) =>
  mapOf(either(one, set(one), `${noun}, or a list of different ones`));
const serializer = choice("json avro protobuf xml avro-confluent json-confluent");

/** On a cloud, keys and identities must be that cloud's. */
function onCloud(platform: string, foreignKey: string, principals: object): object {
  const kms = refusing(anything, foreignKey, `This is not a key of ${platform}`);
  return when("platform", platform, { properties: { encryption: { properties: { kms } }, principals } }, "0.7.6");
}

const bindingKeys = closed({
  platform: choice("local gcp aws azure snowflake databricks kafka kubernetes other", {
    "0.7.4": "postgres",
    "0.7.5": "confluent pgvector",
  }),
  format: choice(
    "parquet csv json bigquery_table snowflake_table gcs_file s3_file http_api grpc_api pubsub_topic kafka_topic delta_table iceberg other",
    {
      "0.7.3": "snowflake_view redshift_table redshift_serverless redshift_external_schema",
      "0.7.4": "postgres_table athena_table glue_table",
      "0.7.5": "pgvector_table",
    },
  ),
  location,
}, {
  properties: anyObject,
  icebergConfig,
  vectorConfig: since("0.7.5", vectorConfig),
  governance: since("0.7.3", closed({}, { lakeFormation })),
  packaging: since("0.7.6", packaging),
  encryption: since("0.7.6", closed({}, { kms })),
  principals: since("0.7.6", refined(identities(name, "an identity"), { propertyNames: name })),
  serialization: since("0.7.6", closed({}, { key: serializer, value: serializer })),
  ...annotations,
});

export const binding = shared(
  "binding",
  refined(bindingKeys, {
    allOf: [
      onCloud("gcp", "^(alias/|arn:)", identities(gcpMember, "a member such as group:NAME")),
      onCloud("aws", "^projects/", identities(iamArn, "an IAM ARN")),
    ],
  }),
);
