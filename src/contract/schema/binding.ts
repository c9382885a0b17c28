import {
  about,
  annotations,
  anyObject,
  choice,
  closed,
  flag,
  integer,
  list,
  mapOf,
  matching,
  nonEmpty,
  open,
  positive,
  refined,
  set,
  shared,
  since,
  text,
  texts,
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

export const binding = shared(
  "binding",
  closed({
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
    ...annotations,
  }),
);
