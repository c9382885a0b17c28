import { binding } from "./binding.ts";
import { build } from "./build.ts";
import { dataClass, docs, expose, lifecycle, qos } from "./expose.ts";
import { orchestration } from "./orchestration.ts";
import {
  about,
  annotations,
  anyObject,
  choice,
  closed,
  count,
  duration,
  exposeAddress,
  flag,
  identifier,
  integer,
  list,
  mapOf,
  name,
  nonEmpty,
  number,
  open,
  ratio,
  semver,
  set,
  shared,
  since,
  tags,
  text,
  texts,
} from "./parts.ts";
import { accessPolicy, governance, sovereignty } from "./policy.ts";

const contact = { team: text, email: text, slack: text };

const metadata = shared(
  "metadata",
  closed({ owner: closed({}, { ...contact, oncall: text }) }, {
    layer: about("Bronze, Silver, Gold, Platinum or Logical.", text),
    productType: since(
      "0.7.3",
      about("Source-aligned (Bronze), aggregate (Silver) or consumer-aligned (Gold).", choice("SDP ADP CDP")),
    ),
    classification: since("0.7.3", dataClass),
    experimental: since("0.7.3", set(text)),
    createdAt: text,
    businessContext: closed({}, { domain: text, subdomain: text, businessCapability: text, valueStream: text }),
    provenance: open({}, {
      schema_version: integer,
      kind: text,
      generated_at: text,
      generated_by: open({}, { tool: text, version: text, command: text }),
    }),
    tags,
  }),
);

const consume = shared(
  "consume",
  closed(exposeAddress, {
    versionConstraint: text,
    qosExpectations: closed({}, {
      freshnessMax: duration,
      maxStaleness: duration,
      minCompleteness: ratio,
      ...annotations,
    }),
    requiredPolicies: texts,
    purpose: text,
    ...annotations,
  }),
);

const fieldMapping = closed({ sourceField: text, targetField: text }, {
  transformation: closed({}, {
    type: choice("direct_mapping aggregation calculation lookup"),
    expression: text,
    ...annotations,
  }),
  ...annotations,
});

const lineage = shared(
  "lineage",
  closed({}, {
    granularity: choice("table_level field_level"),
    upstream: list(closed(exposeAddress, {
      fieldMappings: list(fieldMapping),
      relationship: choice("direct_consumption lookup_enrichment aggregation"),
      ...annotations,
    })),
    downstream: list(closed({}, { consumer: identifier, impact: choice("critical high medium low"), ...annotations })),
    ...annotations,
  }),
);

const schemaEvolution = shared(
  "schemaEvolution",
  closed({}, {
    strategy: choice("semantic_versioning date_based sequential"),
    compatibility: choice("backward_compatible forward_compatible full_compatible breaking"),
    changePolicy: closed({}, { changeWindowDays: count, approvalRequired: flag, approvers: texts, ...annotations }),
    ...annotations,
  }),
);

const machineLearning = shared(
  "machineLearning",
  closed({}, {
    enabled: flag,
    framework: choice("mlflow kubeflow sagemaker vertex_ai custom"),
    models: list(closed({
      name: text,
      version: semver,
      type: choice("classification regression clustering recommendation other"),
    }, {
      algorithm: text,
      features: texts,
      target: text,
      validation: closed({}, { metrics: texts, thresholds: mapOf(number), ...annotations }),
      ...annotations,
    })),
    ...annotations,
  }),
);

const environment = shared(
  "environment",
  closed({}, {
    metadata: closed({}, { owner: closed({}, contact), ...annotations }),
    exposes: list(closed({}, { exposeId: identifier, binding, qos, ...annotations })),
    ...annotations,
  }),
);

export const product = closed({
  fluidVersion: about("The version of the FLUID standard that this contract follows.", text),
  kind: choice("DataProduct MLPipeline"),
  id: about("The name by which other products consume this one.", identifier),
  name,
  metadata,
  exposes: about("The data that this product offers.", nonEmpty(list(expose))),
}, {
  description: text,
  domain: text,
  consumes: about("Other products' exposes that this one reads.", list(consume)),
  builds: about("How the exposes are made.", list(build)),
  build,
  lineage,
  schemaEvolution,
  machineLearning,
  environments: mapOf(environment),
  lifecycle,
  docs,
  sovereignty,
  accessPolicy,
  orchestration,
  extensions: since("0.7.3", anyObject),
  retention: since("0.7.3", closed({}, { runState: duration, runLogs: duration, lineage: duration, dlq: duration })),
  governance: since("0.7.3", governance),
  ...annotations,
});
