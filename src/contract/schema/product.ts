import { binding, packaging } from "./binding.ts";
import { build } from "./build.ts";
import { dataClass, docs, expose, lifecycle, qos } from "./expose.ts";
import { orchestration } from "./orchestration.ts";
import {
  about,
  annotations,
  anyObject,
  anything,
  changedIn,
  choice,
  closed,
  count,
  duration,
  either,
  exposeAddress,
  flag,
  identifier,
  integer,
  list,
  mapOf,
  matching,
  name,
  nonEmpty,
  number,
  open,
  ratio,
  refined,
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
    team: since(
      "0.7.6",
      closed({}, { name: text, members: list(closed({ username: text }, { name: text, role: text, email: text })) }),
    ),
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
  refined(
    closed(exposeAddress, {
      contractId: since("0.7.6", text),
      upstreamWorkspace: since("0.7.6", name),
      upstreamDigest: since(
        "0.7.6",
        matching("^sha256:[0-9a-f]{64}$", "'sha256:' followed by 64 lower-case hex digits"),
      ),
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
    { allOf: [{ dependentRequired: { upstreamWorkspace: ["upstreamDigest"] }, "x-since": "0.7.6" }] },
  ),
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

const consumer = closed({ name: identifier, type: choice("dashboard notebook analysis ml application") }, {
  label: text,
  owner: closed({}, { team: text, email: text }),
  url: text,
  maturity: choice("high medium low"),
  description: text,
  exposeIds: list(identifier),
});

// Loading joins the parts into one text, so the rest of the program sees only text.
const description = refined(
  anything as unknown as typeof text,
  changedIn(
    "0.7.6",
    text,
    either(
      text,
      closed({}, { purpose: text, usage: text, limitations: text }),
      "text, or a map of purpose, usage and limitations",
    ),
  ),
);

export const product = closed({
  fluidVersion: about("The version of the FLUID standard that this contract follows.", text),
  kind: choice("DataProduct MLPipeline"),
  id: about("The name by which other products consume this one.", identifier),
  name,
  metadata,
  exposes: about("The data that this product offers.", nonEmpty(list(expose))),
}, {
  description,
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
  packaging: since("0.7.6", packaging),
  consumers: since("0.7.6", about("The dashboards, notebooks and applications that use this product.", list(consumer))),
  ...annotations,
});
