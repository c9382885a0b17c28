import { acquisition } from "./acquisition.ts";
import { orchestration } from "./orchestration.ts";
import {
  about,
  annotations,
  anyObject,
  choice,
  closed,
  either,
  exposeAddress,
  forbidden,
  identifier,
  list,
  mapOf,
  matching,
  open,
  positive,
  refined,
  set,
  shared,
  since,
  text,
  texts,
  when,
} from "./parts.ts";

const textOrTexts = either(text, texts, "text or a list of text");
const outputs = list(identifier);

const retryPolicy = open({}, {
  maxAttempts: positive,
  backoffStrategy: choice("fixed exponential linear"),
  initialDelay: text,
  maxDelay: text,
});

export const hybridReference = shared(
  "hybridReference",
  closed({ model: text }, {
    target: text,
    select: textOrTexts,
    models: textOrTexts,
    vars: anyObject,
    materializations: mapOf(choice("table view incremental ephemeral")),
    ...annotations,
  }),
);

export const embeddedLogic = shared(
  "embeddedLogic",
  closed({
    sql: about("One SELECT. It reads each consumed expose by its exposeId, and each input by its name.", text),
  }, {
    language: choice("sql flink_sql pyspark scala python r"),
    parameters: about("`inputs` lists files for the SQL to read, each as {name, path}.", anyObject),
    ...annotations,
  }),
);

export const multiStage = shared(
  "multiStage",
  closed({}, {
    stages: list(closed({}, {
      name: text,
      pattern: choice("hybrid-reference embedded-logic"),
      properties: anyObject,
      dependsOn: texts,
      outputs,
      ...annotations,
    })),
    orchestration: open({}, { parallelism: positive, retryPolicy }),
    ...annotations,
  }),
);

const trigger = open({}, {
  type: choice("schedule event manual dependency dataset schedule_and_dataset timetable", { "0.7.6": "continuous" }),
  schedule: text,
  event: text,
  condition: text,
  datasets: list(
    either(text, open(exposeAddress, { versionConstraint: text }), "text, or a productId with an exposeId"),
  ),
  datasetsOperator: choice("any all"),
  cron: text,
  timezone: text,
  timetable: anyObject,
});

const unscheduled = forbidden(["cron", "schedule", "datasets", "event", "timetable"], "a continuous trigger");

const execution = shared(
  "execution",
  closed({}, {
    trigger: refined(trigger, { allOf: [when("type", "continuous", unscheduled, "0.7.6")] }),
    runtime: open({}, {
      resources: open({}, { cpu: text, memory: text, disk: text }),
      timeout: text,
      environment: mapOf(text),
      platform: choice("local gcp aws azure kubernetes composer mwaa databricks snowflake", {
        "0.7.3": "athena glue redshift",
      }),
      executor: choice("LocalExecutor CeleryExecutor KubernetesExecutor SequentialExecutor"),
      image: text,
      serviceAccount: text,
    }),
    retries: retryPolicy,
    notifications: list(closed({}, {
      type: choice("email slack webhook pagerduty"),
      target: text,
      condition: choice("success failure always"),
    })),
    orchestration,
  }),
);

/** The standard applies every pattern's rules to a build that names none, so `pattern` is not required here. */
function propertiesFor(pattern: string, properties: object): object {
  return { if: { properties: { pattern: { const: pattern } } }, then: { properties: { properties } } };
}

const buildFields = closed({}, {
  id: identifier,
  description: text,
  pattern: about(
    "acquisition lands a source; embedded-logic runs SQL; multi-stage chains SQL; hybrid-reference runs dbt.",
    choice("hybrid-reference embedded-logic multi-stage", { "0.7.3": "acquisition" }),
  ),
  engine: either(
    choice("dbt sql python spark glue custom", {
      "0.7.3": "duckdb airbyte meltano dlt kafka-connect debezium",
      "0.7.6": "flink",
    }),
    matching("^dbt-[a-z0-9]+([_-][a-z0-9]+)*$", "a dbt adapter"),
    "an engine of this fluidVersion, such as sql, dbt or dbt-ADAPTER",
  ),
  capabilities: since(
    "0.7.3",
    set(choice(
      "full_refresh incremental_append incremental_dedup incremental_merge cdc streaming schema_discovery schema_evolution dlp_scan at_most_once at_least_once exactly_once",
    )),
  ),
  repository: text,
  properties: anyObject,
  execution,
  outputs: about("The exposes that this build writes.", outputs),
  dependencies: list(closed({}, { buildId: identifier, condition: choice("success completion always") })),
  transformations: list(closed({ name: text }, { model: text, outputs, ...annotations })),
  ...annotations,
});

export const build = shared(
  "build",
  refined(buildFields, {
    allOf: [
      propertiesFor("hybrid-reference", hybridReference),
      propertiesFor("embedded-logic", embeddedLogic),
      propertiesFor("multi-stage", multiStage),
      { ...propertiesFor("acquisition", acquisition), "x-since": "0.7.3" },
    ],
  }),
);
