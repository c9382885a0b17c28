import {
  anyObject,
  anything,
  choice,
  count,
  duration,
  exposeAddress,
  flag,
  identifier,
  integer,
  list,
  matching,
  needsEither,
  nonEmpty,
  number,
  open,
  positive,
  refined,
  shared,
  text,
  texts,
  when,
} from "./parts.ts";

const airflowId = matching("^[a-z0-9_]([a-z0-9_.-]*[a-z0-9_])?$", "an identifier in lower case");

/** What `params` must hold for a task of this type, or whose operator has this word in its name. */
function paramsFor(type: string, operator: string, params: object): object {
  return {
    if: { anyOf: [{ properties: { type: { const: type } } }, { properties: { operator: { pattern: operator } } }] },
    then: { properties: { params } },
  };
}

const price = { units: number, pricePerUnit: number };

const taskFields = open({ taskId: airflowId }, {
  type: choice(
    "provider_action fluid_validate fluid_plan fluid_apply fluid_execute fluid_verify fluid_dq_check bash python branch_python sensor email http snowflake_query bigquery_query bigquery_job glue_job databricks_job custom",
  ),
  operator: text,
  provider: choice("aws gcp azure snowflake databricks kafka kubernetes local custom"),
  action: matching(String.raw`^[a-z0-9_]+\.[a-z0-9_]+$`, "of the form service.action"),
  buildStepRef: text,
  dependencies: texts,
  params: anyObject,
  produces: list(
    open({ exposeId: identifier }, { dataset: text, updateStrategy: choice("replace append merge upsert") }),
  ),
  dataProductDependencies: list(open(exposeAddress, { versionConstraint: text, awaitFreshness: duration })),
  overrides: anyObject,
  doc: text,
  docMd: text,
  uiColor: text,
  uiFgcolor: text,
  xcom: open({}, {
    push: list(open({}, { key: text, value: anything, serializer: choice("json pickle cloudpickle custom") })),
    pull: list(open({}, { key: text, task_id: text, dag_id: text, map_indexes: list(anything) })),
  }),
  accessControl: open({}, { requiredRoles: texts, approvalRequired: flag, approvers: texts }),
  costEstimate: open({}, {
    compute: open({}, { ...price, currency: text }),
    storage: open({}, price),
    total: number,
    trackActual: flag,
    alertThreshold: number,
    budget: open({}, { monthly: number, stopOnExceed: flag, alertOnExceed: flag }),
  }),
});

const task = shared(
  "airflowTask",
  refined(taskFields, {
    allOf: [
      when("type", "provider_action", { required: ["provider", "action", "params"] }),
      paramsFor("fluid_execute", "FluidExecute", open({ contract_path: text }, { build_id: text })),
      paramsFor("bash", "Bash", needsEither("bash_command", "command")),
      paramsFor("python", "Python", needsEither("python_callable", "callable")),
    ],
  }),
);

const taskDefaults = open({}, {
  retries: count,
  retryDelay: duration,
  executionTimeout: duration,
  pool: text,
  queue: text,
  priority: integer,
  triggerRule: choice("all_success all_failed all_done one_success one_failed none_failed none_skipped"),
  errorHandling: open({}, {
    strategy: choice("fixed exponential_backoff linear_backoff"),
    retryableErrors: texts,
    nonRetryableErrors: texts,
    onError: list(open({}, {
      action: choice("notify create_incident log custom"),
      channel: text,
      severity: choice("low medium high critical"),
      when: choice("always maxAttemptsExceeded nonRetryableError"),
    })),
  }),
});

const airflow = open({ dagId: airflowId }, {
  dagConfig: open({}, {
    description: text,
    schedule: text,
    startDate: text,
    endDate: text,
    catchup: flag,
    maxActiveRuns: positive,
    dagRunTimeout: duration,
    defaultArgs: anyObject,
    tags: texts,
    onSuccessCallback: text,
    onFailureCallback: text,
    slaCallback: text,
  }),
  taskDefaults,
  tasks: nonEmpty(list(task)),
  sensors: list(open({
    taskId: text,
    sensorType: choice("FileSensor ExternalTaskSensor TimeSensor HttpSensor S3KeySensor GCSObjectSensor custom"),
  }, {
    params: anyObject,
    pokInterval: positive,
    timeout: positive,
    mode: choice("poke reschedule"),
    dependencies: texts,
  })),
  taskGroups: list(open({ groupId: text }, { description: text, tasks: list(task) })),
});

export const orchestration = shared(
  "orchestration",
  open({ engine: choice("airflow dagster prefect kubeflow custom none") }, {
    mode: choice("generated manual hybrid"),
    generateOnChange: flag,
    airflow,
    dagster: anyObject,
    prefect: anyObject,
  }),
);
