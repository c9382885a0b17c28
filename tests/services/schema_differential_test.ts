// Our schema must give each document the verdict that the official one does, as Python's jsonschema reads it.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { globSync } from "node:fs";
import { join } from "node:path";
import { latestReferenceTool, referenceTool } from "../../scripts/tools.ts";
import { isError } from "../../src/base/diagnostic.ts";
import { runChecks } from "../../src/contract/checks/mod.ts";
import { diffContracts } from "../../src/contract/diff/mod.ts";
import { loadContract } from "../../src/contract/load.ts";
import { parseDocument } from "../../src/contract/parse.ts";
import { jsonSchema } from "../../src/contract/schema/json_schema.ts";
import { VERSIONS } from "../../src/contract/versions.ts";
import { combined, Documents, picker } from "./schema_differential_documents.ts";

const IS_FULL = Deno.env.get("FLUID_TEST_FULL") === "1";
const SEED = Number(Deno.env.get("FLUID_TEST_SEED") ?? 20_260_701);

// Besides the verdicts, it lists the keywords that were never seen both to pass and to fail. Documents that are wrong
// in several places do not count towards that, since a second mistake would hide a difference.
const JUDGE = `
import json, sys
from jsonschema import Draft202012Validator as Base, validators
schema = json.load(open(sys.argv[1]))
seen, outcomes = set(), set()

def traced(keyword, check):
    def run(validator, value, instance, node):
        errors = list(check(validator, value, instance, node) or [])
        outcomes.add((id(node), keyword, not errors))
        return errors
    return run

validator = validators.extend(Base, {k: traced(k, check) for k, check in Base.VALIDATORS.items()})(schema)
verdicts = []
for line in sys.stdin:
    outcomes.clear()
    places = {error.json_path for error in validator.iter_errors(json.loads(line))}
    verdicts.append(not places)
    if len(places) < 2: seen |= outcomes

def parts(keyword, value, path):
    if keyword == "$ref": return [(schema["$defs"][value.split("/")[-1]], value)]
    if keyword == "properties": return [(part, f"{path}/{key}") for key, part in value.items()]
    if keyword.endswith("Of"): return [(part, f"{path}/{index}") for index, part in enumerate(value)]
    nests = keyword in ("items", "additionalProperties", "propertyNames", "not", "if", "then", "else")
    return [(value, path)] if nests else []

def unexercised(node, path):
    for keyword, value in node.items() if isinstance(node, dict) else []:
        for part in parts(keyword, value, f"{path}/{keyword}"): yield from unexercised(*part)
        cannot_fail = keyword == "format" or value in ({}, []) or (keyword, value) == ("additionalProperties", True)
        if keyword == "if": cannot_fail = not any(key in Base.VALIDATORS for key in {**node.get("then", {}), **node.get("else", {})})
        if keyword in Base.VALIDATORS and not cannot_fail:
            if not {(id(node), keyword, True), (id(node), keyword, False)} <= seen: yield f"{path}/{keyword}"

json.dump({"verdicts": verdicts, "unexercised": sorted(set(unexercised(schema, "#")))}, sys.stdout)
`;

/** The official schema's own edges; ours, for what only we or only later versions admit; and pairs of changes. */
function documentsFor(version, official) {
  const pick = picker(SEED);
  const singles = [official, jsonSchema(VERSIONS.at(-1))].flatMap((schema) => {
    schema = structuredClone(schema);
    const { enum: listed = [] } = schema.properties.fluidVersion;
    schema.properties.fluidVersion = { enum: [...listed, version] };
    return new Documents(schema, pick).all();
  });
  const draw = (length) => Array.from({ length }, () => pick(singles));
  const pairs = draw(IS_FULL ? 2000 : 100).map((document) => combined(document, pick(singles)));
  return [...new Set([...IS_FULL ? singles : draw(900), ...pairs].map((document) => JSON.stringify(document)))];
}

/** Whether the loader accepts the text, or undefined where it rewrites an alias and so differs on purpose. */
async function ourVerdict(text, schemaVersion, accepted) {
  if (!text.startsWith("{")) return undefined;
  const loaded = await loadContract("contract.fluid.json", {
    schemaVersion,
    read: (path) => parseDocument({ path, text }),
  });
  if (loaded.diagnostics.some(({ code }) => code === "shorthand_window" || code === "build_ignored")) return undefined;
  for (const { message } of [...loaded.diagnostics, ...runChecks(loaded)]) {
    assert.doesNotMatch(message, /undefined|\[object/, text);
  }
  if (loaded.diagnostics.some(isError)) return false;
  accepted.push(loaded.product.contract);
  return true;
}

for (const version of VERSIONS) {
  Deno.test(`schema ${version} agrees with the official one`, async () => {
    const bin = await (version === "0.7.6" ? latestReferenceTool() : referenceTool());
    const [file] = globSync(join(bin, `../lib/*/site-packages/fluid_build/schemas/fluid-schema-${version}.json`));
    const documents = documentsFor(version, JSON.parse(Deno.readTextFileSync(file)));
    const output = execFileSync(join(bin, "python"), ["-c", JUDGE, file], {
      input: documents.join("\n"),
      maxBuffer: 1e8,
    });
    const { verdicts, unexercised } = JSON.parse(output.toString());

    const [accepted, differences] = [[], []];
    let compared = 0;
    for (const [index, text] of documents.entries()) {
      const ours = await ourVerdict(text, version, accepted);
      if (ours !== undefined) compared++;
      if (ours === !verdicts[index]) differences.push(`we ${ours ? "accept" : "refuse"} ${text}`);
    }
    console.log(`${compared} documents compared, ${accepted.length} valid`);
    assert.deepEqual(differences.slice(0, 10), [], `${differences.length} verdicts differ`);
    assert.ok(accepted.length > compared / 25 && accepted.length < compared * 0.9, "both verdicts must be common");
    assert.ok(compared >= (IS_FULL ? 5000 : 500));
    if (IS_FULL) assert.deepEqual(unexercised, []);

    // These contracts hold every key there is, so they also show that the diff can describe them all.
    for (const [index, after] of accepted.slice(1).entries()) {
      for (const { message } of diffContracts(accepted[index], after)) {
        assert.doesNotMatch(message, /undefined|\[object/, JSON.stringify(after));
      }
    }
  });
}
