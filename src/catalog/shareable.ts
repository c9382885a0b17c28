// A contract as others may see it.
import { isCredentialName, withoutSecrets } from "../base/secrets.ts";
import { type Contract, type Expose, isPersonal, type Product, REDACTED } from "../contract/model.ts";
import { isMap, isTree, mapEntries, type Tree } from "../contract/origins.ts";
import { contractVariable, PLACEHOLDER } from "../contract/variables.ts";

export const HIDDEN = "<redacted>";
/** A value that only says where a secret is kept. */
const REFERENCE = /^((Bearer|Basic) )?\{\{[^}]*\}\}$|^\$\{\w+\}$/;
const QUOTED = /'(?:[^']|'')*'/g;

function isSecretKey(key: string): boolean {
  if (/^secretRef$|(primary|partition|sort|unique|foreign|merge|idempotency|business)_?key$/i.test(key)) return false;
  return isCredentialName(key.replaceAll("-", "_")) || /^(authorization|cookie|salt|pepper)$/i.test(key);
}

function withoutCredentials(text: string): string {
  // Such as `?token=…` in a URL, or `password=…` in a connection string.
  return withoutSecrets(text).replace(
    /(?<![\w-])([\w-]{1,64})=(?!\{\{)([^\s&;"']+)/g,
    (pair, name) => isSecretKey(name) ? `${name}=${HIDDEN}` : pair,
  ).replace(/([?&](?:key|sig|(?:x-\w+-)?signature)=)(?!\{\{)[^\s&"']+/gi, `$1${HIDDEN}`);
}

function withoutSecretsIn(node: object): object {
  // The address of a webhook is all that it takes to post to it.
  const isHook = isMap(node) && ["webhook", "slack", "pagerduty"].includes(String(node.type ?? node.kind));
  return mapEntries(node, (value, key) => {
    if (isTree(value)) return withoutSecretsIn(value);
    if (typeof value === "boolean" || value === null || REFERENCE.test(String(value))) return value;
    if (isSecretKey(key) || (isHook && /^https?:/.test(String(value)))) return HIDDEN;
    return typeof value === "string" ? withoutCredentials(value) : value;
  });
}

/** Blanks, in place, the values of personal columns that rules spell out. */
function blankPersonalValues({ contract }: Expose, mentions: (sql: string) => boolean): void {
  for (const column of contract.schema?.filter(isPersonal) ?? []) {
    for (const rule of contract.dq?.rules ?? []) {
      if (rule.selector?.toLowerCase() !== column.name.toLowerCase()) continue;
      rule.description &&= rule.description.replace(/(valid values:).*/is, `$1 ${REDACTED}`);
    }
    for (const rule of column.validationRules ?? []) if (rule.type === "enum") rule.constraint &&= REDACTED;
  }
  for (const rule of contract.quality ?? []) {
    if (mentions(rule.expression)) rule.expression = rule.expression.replace(QUOTED, blankLiteral);
  }
}

/** Patterns such as `'%@%'` say what the rule is, and name nobody. */
function blankLiteral(literal: string): string {
  return /[\p{L}\d]{2}/u.test(literal) ? `'${REDACTED}'` : literal;
}

function blankComparisons(node: Tree, column: string): void {
  const literals = String.raw`((?:${QUOTED.source}\s*,?\s*)+)`;
  const compared = new RegExp(
    String.raw`(${column}"?\)?\s*(?:=|<>|!=|(?:not\s+)?(?:i?like|in\s*\())\s*)${literals}`,
    "gi",
  );
  for (const [key, value] of Object.entries(node)) {
    if (isTree(value)) blankComparisons(value, column);
    else if (typeof value === "string") {
      node[key] = value.replace(compared, (_, start, list) => start + list.replace(QUOTED, blankLiteral));
    }
  }
}

/** What describes the product, or says where its data is. A variable anywhere else might hold a secret. */
const FILLED_PATHS = /^\/(name|description|domain|metadata|exposes\/\d+\/binding\/location)(\/|$)/;

function withSettings(product: Product, node: object = product.contract, path = ""): object {
  return mapEntries(node, (value, key) => {
    if (isTree(value)) return withSettings(product, value, `${path}/${key}`);
    if (typeof value !== "string" || !FILLED_PATHS.test(`${path}/${key}`)) return value;
    return value.replace(
      PLACEHOLDER,
      (written, name) => (!isSecretKey(name) && contractVariable(product, name)) || written,
    );
  });
}

/** A copy of the contract without secrets or personal values. */
export function shareable(product: Product): Contract {
  const copy = withoutSecretsIn(withSettings(product)) as Contract;
  const personal = copy.exposes.flatMap((expose) => expose.contract.schema?.filter(isPersonal) ?? []);
  if (personal.length === 0) return copy;
  const column = String.raw`\b(?:${personal.map(({ name }) => RegExp.escape(name)).join("|")})\b`;
  for (const expose of copy.exposes) blankPersonalValues(expose, (sql) => new RegExp(column, "i").test(sql));
  blankComparisons(copy as Tree, column);
  return copy;
}
