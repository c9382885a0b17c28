// Derives documents from a JSON Schema: each is the smallest valid contract with one value changed, to either side
// of one keyword.

/** Text on both sides of the schemas' patterns. Random edits of these probe the edges. */
const TEXTS = [
  ..."text a Ab a-b a.b a_b 1.4.0 1.0.0-rc.1+b7 ^1.0 P1Y2M3W4DT5H6M7S PT6H P PT 99.9% 100% 100.0% 9% dbt-duckdb".split(
    " ",
  ),
  ..."s3.put_object env://NAME SALT_NAME Bash FluidExecute Python product none alias/a group:a env:a ${a}".split(" "),
  ..."user:a serviceAccount:a domain:a https://example.com/a https://u@example.com é".split(" "),
  ...["", " ", "a\tb", "DECIMAL(10, 2)", " Double  Precision ", "enum('a', \"b-c\")", "array<int>", "varchar[]"],
  ...["timestamp with time zone", "TIMESTAMP WITHOUT TIME ZONE", "arn:aws-cn:iam::1:role/a"],
  ...["a", "A"].map((digit) => `sha256:${digit.repeat(64)}`),
  ...[19, 20].map((length) => `A_${"a1".repeat(10).slice(0, length)}`),
  ...[63, 64, 128, 129].flatMap((length) => ["a".repeat(length), "A".repeat(length)]),
  ...[250, 251].map((length) => `alias/${"a".repeat(length)}`),
  ...["key", "alias"].map((kind) => `arn:aws:kms:eu-west-1:123456789012:${kind}/a`),
  "projects/p/locations/eu/keyRings/r/cryptoKeys/k",
];
const OF_EACH_TYPE = ["text", 7, 1.5, true, null, [], {}];
const CONDITIONS = ["allOf", "anyOf", "oneOf", "if", "then"];
/** A definition is explored in full where it is first used. Later uses take this many of its values. */
const VALUES_ON_REUSE = 40;

const isMap = (value) => value !== null && typeof value === "object" && !Array.isArray(value);
const matches = (pattern, text) =>
  new RegExp(pattern.replace("(?i)", ""), pattern.includes("(?i)") ? "i" : "").test(text);
const without = (map, ...keys) => Object.fromEntries(Object.entries(map).filter(([key]) => !keys.includes(key)));

/** Picks items at random, in an order that the seed fixes. */
export function picker(seed) {
  return (items) => items[(seed = seed * 48_271 % 2_147_483_647) % items.length];
}

export class Documents {
  #explored = new Map();

  constructor(schema, pick) {
    this.schema = schema;
    this.pick = pick;
  }

  all() {
    return this.#variants(this.schema);
  }

  #resolved(node) {
    if (!isMap(node)) return {};
    return node.$ref
      ? { ...this.#resolved(this.schema.$defs[node.$ref.split("/").at(-1)]), ...without(node, "$ref") }
      : node;
  }

  /** One schema that asks for what both do. */
  #merged(first, second) {
    const [a, b] = [this.#resolved(first), this.#resolved(second)];
    const properties = { ...a.properties };
    for (const key in b.properties) properties[key] = this.#merged(properties[key], b.properties[key]);
    const required = [...a.required ?? [], ...b.required ?? []];
    return { ...a, ...b, ...(a.properties || b.properties) && { properties }, ...required.length && { required } };
  }

  #valid(source) {
    const node = this.#resolved(source);
    const [branch] = node.anyOf ?? node.oneOf ?? [];
    if (branch) return this.#valid(this.#merged(without(node, "anyOf", "oneOf"), branch));
    if ("const" in node) return node.const;
    if (node.enum) return node.enum.at(-1);
    if (node.type === "array") return node.minItems ? [this.#valid(node.items)] : [];
    if (node.type === "integer" || node.type === "number") return node.minimum ?? 1;
    if (node.type === "boolean") return true;
    if (node.type !== "object" && !node.properties && !node.required) {
      return TEXTS.find((text) => matches(node.pattern ?? "", text) && !matches(node.not?.pattern ?? "[]", text));
    }
    const fill = (keys = []) => Object.fromEntries(keys.map((key) => [key, this.#valid(node.properties?.[key])]));
    const value = fill(node.required);
    const applies = (rule) =>
      rule.if?.required?.every((key) => key in value && value[key] === rule.if.properties?.[key].const);
    return Object.assign(value, ...(node.allOf ?? []).filter(applies).map((rule) => fill(rule.then.required)));
  }

  #texts(pattern) {
    const edited = () => {
      const letters = [...this.pick(TEXTS.filter((text) => matches(pattern, text)))];
      const at = this.pick([...letters.keys(), letters.length]);
      return letters.toSpliced(at, this.pick([0, 1]), this.pick(["", ..."aZ09_-.:/+% (T"])).join("");
    };
    return [...TEXTS, ...Array.from({ length: 30 }, edited)];
  }

  #scalars(node) {
    const words = node.enum ?? ("const" in node ? [node.const] : []);
    return [
      ...words,
      ...words.length > 40 ? words.map((word) => `${word.toUpperCase()}(1)`) : [],
      ...words.slice(0, 1).map((word) => typeof word === "string" ? word.toUpperCase() : word + 5),
      ...[node.pattern, node.not?.pattern].flatMap((pattern) => pattern ? this.#texts(pattern) : []),
      ...[node.minimum, node.maximum].flatMap((bound) =>
        bound === undefined ? [] : [bound - 1, bound - 0.5, bound, bound + 0.5, bound + 1]
      ),
      ...node.type === "string" ? ["", "Any text"] : [],
      ...node.type === "integer" || node.type === "number" ? [-1, 0, 1e6] : [],
    ];
  }

  #lists(node) {
    const item = this.#valid(node.items);
    return [[item, item], ...this.#variants(node.items).map((value) => [value])];
  }

  #maps(node, keys = Object.keys(node.properties ?? {})) {
    const base = this.#valid(node);
    if (!isMap(base)) return [];
    const others = isMap(node.additionalProperties) ? this.#variants(node.additionalProperties) : ["text"];
    return [
      base,
      ...Object.keys(base).map((key) => without(base, key)),
      ...others.map((value) => ({ ...base, unlisted: value })),
      ...node.propertyNames ? [{ ...base, "": this.#valid(node.additionalProperties) }] : [],
      ...keys.flatMap((key) => this.#variants(node.properties?.[key]).map((value) => ({ ...base, [key]: value }))),
      ...Object.entries(node.dependentRequired ?? {}).flatMap(([key, needed]) =>
        this.#maps(this.#merged(without(node, "dependentRequired"), { required: needed }), [key])
      ),
    ];
  }

  /** The values that meet a rule's condition, one way at a time, and vary what it then asks for. */
  #underRule(plain, rule) {
    if (!rule.if) return this.#maps(this.#merged(plain, rule), []);
    const ways = rule.if.anyOf ?? [rule.if];
    const required = ways.flatMap((way) => [...Object.keys(way.properties ?? {}), ...way.required ?? []]);
    // A rule that asks for keys, or rules some out, can change the verdict on any of them.
    const keys = Object.keys((rule.then.required || rule.then.allOf ? plain : rule.then).properties ?? {});
    return ways.flatMap((way) => {
      const met = this.#merged(this.#merged(plain, { ...way, required }), without(rule.then, "allOf"));
      return this.#maps(met, keys);
    });
  }

  #variants(source) {
    const known = this.#explored.get(source?.$ref);
    if (known) return known.length > 150 ? Array.from({ length: VALUES_ON_REUSE }, () => this.pick(known)) : known;
    const node = this.#resolved(source);
    const plain = without(node, ...CONDITIONS);
    const values = [
      this.#valid(node),
      ...OF_EACH_TYPE,
      ...this.#scalars(node),
      ...node.type === "array" ? this.#lists(node) : [],
      ...this.#maps(node),
      ...(node.anyOf ?? node.oneOf ?? []).flatMap((branch) =>
        branch.required && !branch.type
          ? this.#maps(this.#merged(plain, branch), [])
          : this.#variants(this.#merged(plain, branch))
      ),
      ...[...node.allOf ?? [], ...node.if ? [node] : []].flatMap((rule) => this.#underRule(plain, rule)),
    ];
    const distinct = [...new Map(values.map((value) => [JSON.stringify(value), value])).values()];
    if (source?.$ref) this.#explored.set(source.$ref, distinct);
    return distinct;
  }
}

/** Both documents' changes in one. */
export function combined(a, b) {
  if (Array.isArray(a) && Array.isArray(b) && a.length === 1 && b.length === 1) return [combined(a[0], b[0])];
  if (!isMap(a) || !isMap(b)) return b;
  return { ...a, ...Object.fromEntries(Object.entries(b).map(([key, value]) => [key, combined(a[key], value)])) };
}
