import { binding, columnarFormat } from "./binding.ts";
import { exposeContract } from "./columns.ts";
import {
  about,
  annotations,
  choice,
  closed,
  duration,
  flag,
  identifier,
  integer,
  list,
  matching,
  number,
  open,
  positive,
  ratio,
  refined,
  semver,
  shared,
  since,
  text,
  texts,
} from "./parts.ts";
import { exposePolicy } from "./policy.ts";

export const dataClass = choice("public internal confidential restricted");

export const qos = shared(
  "qos",
  closed({}, {
    availability: matching(String.raw`^(100(\.0+)?|\d\d(\.\d+)?)%$`, "a percentage such as 99.9%"),
    freshnessSLO: duration,
    dataLossSLO: text,
    latencyP95: duration,
    completenessTarget: ratio,
    errorBudget: ratio,
    ...annotations,
  }),
);

const lifecycleKeys = {
  state: choice("preview active deprecated retired"),
  retention: duration,
  deprecationPolicy: closed({}, { noticePeriod: duration, contact: text, replacement: text, ...annotations }),
  ...annotations,
};

export const lifecycle = shared("lifecycle", closed({}, lifecycleKeys));

export const docs = shared(
  "docs",
  closed({}, { homepage: text, runbook: text, dictionary: text, changeLog: text, ...annotations }),
);

const alertLevel = choice("info warning critical");
const indicator = { enabled: flag, severity: alertLevel, ...annotations };

const observability = shared(
  "observability",
  closed({}, {
    metrics: list(closed({ name: text, source: text }, { sli: text })),
    onBreach: list(closed(
      { type: choice("slack email webhook pagerduty custom") },
      { channel: text, target: text, url: text, severity: alertLevel, ...annotations },
    )),
    defaultSLIs: closed({}, {
      enabled: flag,
      freshness: closed({}, { ...indicator, threshold: duration }),
      completeness: closed({}, { ...indicator, threshold: ratio }),
      latency: closed({}, {
        ...indicator,
        threshold: duration,
        percentile: refined(number, { minimum: 0, maximum: 100 }),
      }),
      ...annotations,
    }),
    alert: since(
      "0.7.3",
      closed({}, { channels: list(closed({ kind: choice("log file webhook") }, { path: text, url: text })) }),
    ),
    ...annotations,
  }),
);

const computed = { expr: text, description: text };

const semantics = shared(
  "semantics",
  closed({}, {
    name: text,
    description: text,
    defaultAggTimeDimension: text,
    entities: list(closed({ name: text, type: choice("primary foreign unique natural") }, computed)),
    measures: list(closed({ name: text, agg: choice("sum avg count count_distinct min max median percentile") }, {
      ...computed,
      aggParams: since("0.7.6", closed({}, { percentile: ratio, useDiscretePercentile: flag })),
      aggTimeDimension: text,
      nonAdditiveDimension: closed({}, { name: text, windowChoice: choice("min max") }),
      createMetric: flag,
    })),
    dimensions: list(closed({ name: text, type: choice("categorical time") }, {
      ...computed,
      typeParams: closed({}, { timeGranularity: choice("minute hour day week month quarter year") }),
    })),
    metrics: list(closed({ name: text, type: choice("simple derived ratio") }, {
      ...computed,
      measure: text,
      filter: text,
      inputMetrics: texts,
      numerator: text,
      denominator: text,
      owner: text,
    })),
    ...annotations,
  }),
);

const crawler = open({}, {
  name: text,
  role: text,
  schedule: text,
  classifiers: texts,
  schemaChangePolicy: open({}, {
    updateBehavior: choice("UPDATE_IN_DATABASE LOG"),
    deleteBehavior: choice("LOG DELETE_FROM_DATABASE DEPRECATE_IN_DATABASE"),
  }),
});

const iceberg = open({}, {
  writeFormat: columnarFormat,
  snapshotRetention: open({}, { maxSnapshotAgeMs: integer, minSnapshotsToKeep: integer }),
  compaction: open({}, { enabled: flag, targetFileSizeMb: integer }),
});

export const expose = shared(
  "expose",
  closed({
    exposeId: about("The name by which consumers and SQL know this data.", identifier),
    kind: choice("table view api file stream topic feature_store model vector graph time_series other"),
    binding: about("Where the data lives.", binding),
    contract: about("What the data promises: its columns and quality rules.", exposeContract),
  }, {
    title: text,
    description: text,
    version: semver,
    qos,
    policy: exposePolicy,
    lifecycle: closed({}, { ...lifecycleKeys, expire: since("0.7.6", flag) }),
    observability,
    docs,
    semantics: since("0.7.2", about("The measures, metrics and dimensions that agents may query.", semantics)),
    crawler,
    iceberg,
    mcp: since(
      "0.7.4",
      closed({}, { sampling: closed({}, { maxRows: positive }), classification: closed({}, { dataClass }) }),
    ),
    ...annotations,
  }),
);
