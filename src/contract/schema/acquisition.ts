import { catalogAuth } from "./catalog_auth.ts";
import { schemaPolicy } from "./columns.ts";
import {
  about,
  anyObject,
  choice,
  closed,
  count,
  duration,
  either,
  flag,
  integer,
  list,
  mapOf,
  matching,
  number,
  open,
  positive,
  set,
  shared,
  since,
  text,
  texts,
} from "./parts.ts";

const gateSeverity = choice("info warn error");
const detector = { algorithm: choice("ewma iqr exact"), sensitivity: number };
const obligation = choice("required optional disabled");

const source = closed({
  kind: about("filesystem, http, sqlite or postgres.", text),
  mode: choice("full_refresh incremental_append incremental_dedup incremental_merge cdc streaming"),
}, {
  connection: open({}, {
    uri: about("A file or glob, relative to the contract; or a URL.", text),
    host: text,
    port: either(integer, text, "a port number"),
    database: text,
    instance_url: text,
    secretRef: matching("^[a-z][a-z0-9_+.-]*://.+", "a reference such as env://PGPASSWORD"),
    user: text,
    schema: text,
    schemas: set(text),
  }),
  cursor_field: about("For incremental modes: the column that grows as rows arrive.", text),
  watermark: closed({}, { strategy: choice("high_water_mark log_position lsn"), allowedLateness: duration }),
  streams: texts,
  reader: open({}, { format: choice("csv parquet json ndjson avro orc"), options: anyObject }),
});

const sink = closed({}, {
  format: choice("parquet csv json iceberg delta snowflake_table bigquery_table redshift_table duckdb_table"),
  catalog: choice("rest glue nessie unity snowflake-managed hive", { "0.7.6": "lakekeeper polaris" }),
  catalogAuth: since("0.7.6", catalogAuth),
  partitionBy: texts,
});

const delivery = closed({}, {
  guarantee: choice("at_most_once at_least_once exactly_once"),
  idempotencyKey: text,
  dlq: closed({}, {
    enabled: flag,
    sink: closed({}, { format: choice("parquet json ndjson"), location: text }),
    maxRecordsBeforeAbort: count,
    alertOn: list(choice("pii_classification_failed schema_violation destination_write_failed quality_gate_failed")),
  }),
});

const quality = closed({}, {
  gates: about(
    "Checks on each row before it lands.",
    list(open(
      { rule: choice("not_null unique regex range row_count_anomaly freshness"), severity: gateSeverity },
      { columns: texts, column: text, pattern: text, min: number, max: number, ...detector },
    )),
  ),
  onError: choice("route_to_dlq abort_run best_effort"),
  anomalies: list(closed({
    signal: choice(
      "record_count_drop record_count_surge bytes_per_record_outlier latency_outlier dlq_rate_spike cursor_stalled schema_fingerprint_changed",
    ),
    severity: gateSeverity,
  }, detector)),
});

const cost = closed({}, {
  budget: closed({}, {
    monthly: closed({}, { rows: count, bytes: text, computeMinutes: count }),
    onExceed: choice("warn abort"),
  }),
  chargeback: open({}, { team: text, project: text, costCenter: text }),
});

const imageSignature = closed({}, { verifier: choice("cosign"), publicKey: text, slsaProvenance: obligation });

const deployment = shared(
  "deployment",
  closed({ mode: choice("embedded bring-your-own managed") }, {
    server_url: text,
    auth: open({}, { secretRef: text }),
    managed: closed({ target: choice("docker kubernetes terraform opentofu") }, {
      profile: choice("small medium large"),
      chart: open({}, { repo: text, name: text, version: text }),
      values_overlay: anyObject,
      secrets: list(closed({}, { name: text, ref: text })),
      network: closed({}, { egressAllowList: texts }),
    }),
  }),
);

const kafkaConnect = open({}, {
  connector_class: text,
  connector_name: text,
  tasks_max: positive,
  schema_registry: closed({}, { url: text, auth: closed({}, { secretRef: text }) }),
  sink_connector_name: text,
  sink_connector_config: anyObject,
  image_signature: imageSignature,
  deployment,
  iceberg_sink_enabled: since("0.7.5", flag),
  sink_topics: since("0.7.5", texts),
  iceberg_catalog_overrides: since("0.7.5", mapOf(text)),
  streamingSink: since(
    "0.7.5",
    closed({}, {
      commitIntervalMs: positive,
      routeField: text,
      dynamicEnabled: flag,
      autoCreate: flag,
      evolveSchema: flag,
      upsertMode: flag,
      controlTopic: text,
    }),
  ),
});

export const acquisition = shared(
  "acquisition",
  closed({ source }, {
    sink,
    delivery,
    quality,
    cost,
    schemaEvolution: closed({}, {
      policy: schemaPolicy,
      onAddedColumn: choice("include warn fail"),
      onRemovedColumn: choice("drop warn fail"),
      onTypeChange: choice("cast warn fail"),
      sourceFingerprint: obligation,
    }),
    preLand: list(choice("dlp_scan tokenize_pii quality_gate emit_lineage_input")),
    catalog: closed({}, {
      register: list(choice("datahub openmetadata datamesh_manager", { "0.7.4": "unity glue snowflake_horizon" })),
      documentation: choice("auto manual none"),
    }),
    concurrency: closed({}, {
      lock: closed({}, {
        scope: choice("product build"),
        timeout: duration,
        onContended: choice("abort queue replace"),
      }),
    }),
    lineage: closed({}, { emit: flag }),
    duckdb: open({}, { extensions: texts }),
    airbyte: open({}, {
      connector_image: text,
      version: text,
      normalization: flag,
      image_signature: imageSignature,
      deployment,
    }),
    meltano: open({}, { tap: text, project_dir: text, deployment }),
    dlt: open({}, { source_module: text, pipeline_name: text }),
    "kafka-connect": kafkaConnect,
    debezium: open({}, {
      connector_class: text,
      snapshot_mode: choice("initial schema_only never when_needed always"),
      deployment,
    }),
  }),
);
