// Who may read the data, and how it is protected. Tightening costs someone access; loosening may expose people.
import { canonicalJson } from "../../base/digest.ts";
import { named } from "../../base/words.ts";
import { type Column, columnsOf, type Contract, type Expose, isPersonal } from "../model.ts";
import {
  breaking,
  type Difference,
  event,
  type Judge,
  type Judges,
  lacking,
  rankIn,
  safe,
  transition,
  unprotected,
} from "./judge.ts";

type Grant = NonNullable<NonNullable<Contract["accessPolicy"]>["grants"]>[number];
type Restriction = { principal?: string; columns?: string[]; access?: string };

function protectionOf(sensitivity: Column["sensitivity"]): number {
  if (isPersonal({ sensitivity })) return 4;
  if (sensitivity === undefined || sensitivity === "none" || sensitivity === "cleartext") return 0;
  return sensitivity === "internal" ? 1 : sensitivity === "restricted" ? 3 : 2;
}

/** Judges a lifted restriction on one column, or on the whole expose: it matters if sensitive data lay behind it. */
function lifted({ exposes }: Difference<unknown>, message: string, column?: string) {
  const isExposed = columnsOf(exposes.after).some(({ name, sensitivity }) =>
    (column === undefined || named([{ name }], column)) &&
    Math.max(protectionOf(sensitivity), protectionOf(named(columnsOf(exposes.before), name)?.sensitivity)) > 1
  );
  return (isExposed ? unprotected : safe)(message);
}

const sensitivity: Judge<Column["sensitivity"]> = (difference) => {
  const message = transition({ ...difference, name: `the sensitivity of column '${difference.owner}'` });
  return (protectionOf(difference.after) < protectionOf(difference.before) ? unprotected : safe)(message);
};

const classification: Judge<string> = (difference) => {
  const [old, now] = [difference.before, difference.after]
    .map((level = "public") => rankIn("public internal confidential restricted")(level.toLowerCase()));
  return (now < old ? unprotected : safe)(transition(difference));
};

const masking: Judge<{ strategy: string }> = (difference) => {
  const { before, after, name, exposes } = difference;
  const has = (expose: Expose) => named(columnsOf(expose), name) !== undefined;
  if (!after) return (has(exposes.after) ? unprotected : safe)(`column '${name}' is no longer masked`);
  if (before) return breaking(`column '${name}' is masked in another way`);
  return (has(exposes.before) ? breaking : safe)(`column '${name}' is now masked (${after.strategy})`);
};

const rowFilter: Judge = (difference) => {
  const message = event({ ...difference, name: `the row filter '${difference.name}'` });
  return difference.after ? breaking(`${message}, so consumers may see other rows`) : unprotected(message);
};

const columnRestrictions: Judge<Restriction[]> = (difference) => {
  const [old, now] = [difference.before, difference.after].map((restrictions = []) =>
    restrictions.flatMap(({ principal = "everyone", access = "deny", columns = [] }) =>
      columns.map((column) => JSON.stringify([access, column, principal]))
    )
  );
  const judge = (isAdded: boolean) => (entry: string) => {
    const [access, column, principal] = JSON.parse(entry);
    const message = `'${access}' on column '${column}' for ${principal} was ${isAdded ? "added" : "removed"}`;
    const isInBoth = Object.values(difference.exposes).every((expose) => named(columnsOf(expose), column));
    if (!isInBoth) return safe(message);
    if (access === "allow") return isAdded ? safe(message) : breaking(message);
    return isAdded ? breaking(message) : unprotected(message);
  };
  return [...lacking(old, now).map(judge(false)), ...lacking(now, old).map(judge(true))];
};

/** For lists of grants, each of which `rights` spells out as the things that it gives. */
const granted = <T>(rights: (grant: T) => string[]): Judge<T[]> => ({ before = [], after = [] }) => {
  const [old, now] = [before.flatMap(rights), after.flatMap(rights)];
  return [
    ...lacking(old, now).map((right) => breaking(`access was lost: ${right}`)),
    ...lacking(now, old).map((right) => safe(`access was granted: ${right}`)),
  ];
};

function rightsOf({ principal, permissions = ["read"], resources = [""], ...terms }: Grant): string[] {
  const condition = Object.keys(terms).length > 0 ? ` under ${canonicalJson(terms)}` : "";
  return permissions.flatMap((permission) =>
    resources.map((resource) => `${permission}${resource && ` on ${resource}`} for ${principal}${condition}`)
  );
}

/** Without the list, anything is allowed. */
const allowList: Judge<string[]> = (difference) => {
  const { before, after, name } = difference;
  if (!after) return lifted(difference, `${name} was removed, so any is allowed`);
  if (!before) return breaking(`${name} now admits only: ${after.join(", ") || "none"}`);
  return granted((item: string) => [`${item}, in ${name}`])(difference);
};

const denyList: Judge<string[]> = (difference) => [
  ...lacking(difference.after, difference.before).map((item) => breaking(`${item} is now denied`)),
  ...lacking(difference.before, difference.after).map((item) => lifted(difference, `${item} is no longer denied`)),
];

const allowance: Judge<number | boolean> = (difference) => {
  const [old, now] = [difference.before, difference.after].map((value) => Number(value ?? Infinity));
  const isTighter = now < old && difference.after !== true;
  return (isTighter ? breaking : safe)(transition(difference));
};

export const ACCESS: Judges = {
  "exposes/#/contract/schema/#/sensitivity": sensitivity,
  "{metadata/classification,exposes/#/policy/classification,exposes/#/mcp/classification/dataClass}": classification,
  "exposes/#/policy/privacy/masking/#": masking,
  "exposes/#/policy/{privacy/rowLevelPolicy,authz/rowFilters/#}": rowFilter,
  "exposes/#/binding/governance/lakeFormation/rowFilter": rowFilter,
  "exposes/#/policy/authz/columnRestrictions": columnRestrictions,
  "exposes/#/policy/authz/readers": granted((principal: string) => [`read for ${principal}`]),
  "exposes/#/policy/authz/writers": granted((principal: string) => [`write for ${principal}`]),
  "{accessPolicy,exposes/#/binding/governance/lakeFormation}/grants": granted(rightsOf),
  "exposes/#/binding/principals/*": (difference) => (difference.before ? breaking : safe)(transition(difference)),
  "exposes/#/binding/encryption/kms": (difference) =>
    ((difference.after ?? "none") === "none" ? unprotected : safe)(transition(difference)),
  "exposes/#/policy/authn": (difference) =>
    (difference.after ?? "none") === "none"
      ? lifted(difference, transition(difference))
      : breaking(transition(difference)),
  "exposes/#/policy/agentPolicy/{allowedModels,allowedUseCases}": allowList,
  "exposes/#/policy/agentPolicy/{deniedModels,deniedUseCases}": denyList,
  "exposes/#/policy/agentPolicy/{maxTokensPerRequest,maxTokensPerDay,canReason,canStore}": allowance,
  "exposes/#/policy/agentPolicy/auditRequired": (difference) =>
    difference.before ? lifted(difference, transition(difference)) : safe(transition(difference)),
  "exposes/#/mcp/sampling/maxRows": allowance,
};
