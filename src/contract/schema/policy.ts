import { iamArn } from "./binding.ts";
import {
  about,
  annotations,
  anyObject,
  choice,
  closed,
  count,
  flag,
  list,
  mapOf,
  matching,
  nonEmpty,
  open,
  positive,
  set,
  shared,
  text,
  texts,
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

export const exposePolicy = shared(
  "exposePolicy",
  closed({}, {
    authn: choice("oidc oauth2 api_key none custom iam jwt"),
    authz: closed({}, {
      readers: texts,
      writers: texts,
      columnRestrictions: list(
        closed({}, { principal: text, columns: texts, access: choice("allow deny"), ...annotations }),
      ),
      ...annotations,
    }),
    privacy: closed({}, {
      masking: list(closed(
        { column: text, strategy: choice("mask hash tokenize encrypt k_anonymity") },
        { params: anyObject, ...annotations },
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
