import { iamArn } from "./binding.ts";
import {
  about,
  annotations,
  anyObject,
  changedIn,
  choice,
  closed,
  count,
  flag,
  list,
  mapOf,
  matching,
  name,
  nonEmpty,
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

const useCases = set(choice(
  "inference reasoning analysis summarization classification embedding search qa code_generation fine_tuning training rag",
));

export const agentPolicy = shared(
  "agentPolicy",
  closed({}, {
    allowedModels: about(
      "Only these models may read the expose. An empty list admits none.",
      set(matching("^[a-z0-9]([a-z0-9_.-]*[a-z0-9])?$", "a model name in lower case")),
    ),
    deniedModels: set(text),
    allowedUseCases: useCases,
    deniedUseCases: useCases,
    maxTokensPerRequest: positive,
    maxTokensPerDay: positive,
    canReason: flag,
    canStore: flag,
    retentionPolicy: open({}, { maxRetentionDays: count, requireDeletion: flag }),
    auditRequired: flag,
    purposeLimitation: text,
    ...annotations,
  }),
);

const columnRestriction = refined(
  closed({}, {
    principal: text,
    columns: texts,
    access: choice("allow deny", { "0.7.6": "mask" }),
    mask: since("0.7.6", choice("last_four first_four nullify")),
    ...annotations,
  }),
  {
    allOf: [when("access", "mask", { required: ["mask"] }, "0.7.6"), {
      if: { required: ["mask"] },
      then: open({ access: choice("mask") }, {}),
      "x-since": "0.7.6",
    }],
  },
);

const rowFilter = closed({ principal: text, where: name }, {
  name: matching("^[a-z][a-z0-9_]{0,62}$", "a name (up to 63 lower-case letters, digits and '_')"),
  description: text,
});

const variableName = matching("^[A-Z_][A-Z0-9_]{0,127}$", "the name of an environment variable, in capitals");
const keptCharacters = refined(count, { maximum: 64 });

// Before 0.7.6 these keys may hold anything, so their type promises nothing.
const maskingParams = refined(
  anyObject,
  open({}, { saltEnv: variableName, keyEnv: variableName, keepFirst: keptCharacters, keepLast: keptCharacters }),
);

export const exposePolicy = shared(
  "exposePolicy",
  closed({}, {
    authn: choice("oidc oauth2 api_key none custom iam jwt"),
    authz: closed({}, {
      readers: texts,
      writers: texts,
      columnRestrictions: list(columnRestriction),
      rowFilters: since("0.7.6", list(rowFilter)),
      ...annotations,
    }),
    privacy: closed({}, {
      masking: list(closed(
        { column: text, strategy: choice("mask hash tokenize encrypt k_anonymity") },
        { params: changedIn("0.7.6", anyObject, maskingParams), ...annotations },
      )),
      rowLevelPolicy: closed({ expression: text }, annotations),
      ...annotations,
    }),
    classification: choice("Public Internal Confidential Restricted"),
    agentPolicy: about("Which AI agents may read the expose, and how much.", agentPolicy),
    ...annotations,
  }),
);

export const sovereignty = shared(
  "sovereignty",
  closed({}, {
    jurisdiction: choice("EU US UK CA AU JP CN IN BR Global Multi-Region"),
    allowedRegions: set(text),
    deniedRegions: set(text),
    dataResidency: flag,
    crossBorderTransfer: flag,
    transferMechanisms: set(choice("SCCs BCRs Adequacy DPF Consent Derogation")),
    regulatoryFramework: set(choice("GDPR CCPA CPRA HIPAA PIPEDA LGPD PDPA POPIA DPA APPI")),
    enforcementMode: choice("strict advisory audit"),
    validationRequired: flag,
    ...annotations,
  }),
);

export const accessPolicy = shared(
  "accessPolicy",
  closed({}, {
    grants: list(closed({ principal: text }, {
      permissions: set(choice("read select query write insert update delete create admin manage")),
      resources: texts,
      conditions: anyObject,
    })),
  }),
);

export const governance = closed({}, {
  lakeFormation: closed({}, { admins: set(iamArn), tagDefinitions: mapOf(nonEmpty(set(text))) }),
});
