// Runs Fluid Forge and fluid on Forge's own templates and on our fixtures. Every difference must be a deliberate one.
import { cpSync, globSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { assert, BUILD, ROOT, Sandbox } from "../harness.ts";
import { forge, installedFolder } from "./reference.ts";
import { DELIBERATE } from "./switching_differences.ts";

const CONTRACT = "contract.fluid.yaml";
const foldersOf = (pattern) => globSync(join(pattern, CONTRACT)).map(dirname).sort();
const templates = foldersOf(join(await installedFolder(), "**"));
const fixtures = ["shop", "recipe", "agent-ready"].map((name) => join(ROOT, "fixtures", name));
const sources = [...templates, ...fixtures, ...foldersOf(join(ROOT, "fixtures/cases/*"))];

function copyOf(source) {
  const box = new Sandbox();
  cpSync(source, box.dir, { recursive: true, filter: (path) => !/\/(out|\.fluid)$/.test(path) });
  // Forge looks for upstreams in the folders above, as far as a repository's root.
  Deno.mkdirSync(box.path(".git"));
  return box;
}

/** The keys of theirs that ours lacks. An action's `params` are its provider's own business. */
function missingKeys(theirs, ours, path = "") {
  if (Array.isArray(theirs)) return theirs.length && ours?.length ? missingKeys(theirs[0], ours[0], `${path}[]`) : [];
  if (!theirs || typeof theirs !== "object" || path.endsWith(".params")) return [];
  return Object.keys(theirs).flatMap((key) =>
    Object.hasOwn(ours ?? {}, key) ? missingKeys(theirs[key], ours[key], `${path}.${key}`) : `${path}.${key}`
  );
}

/** Each output's columns and rows, as text. Times of today come from `now()`, and are left out. */
async function landed(box, cwd, onUnreadable) {
  const files = {};
  for (const file of globSync("{out,output}/**/*.{parquet,csv,json}", { cwd: box.path(cwd) }).sort()) {
    const rows = (select) => box.rows(join(cwd, file), select);
    const text = `regexp_replace(COLUMNS(*)::VARCHAR, '^' || current_date || ' .*', 'now')`;
    const selects = ["SELECT column_name FROM (DESCRIBE FROM t)", `SELECT ${text} FROM t ORDER BY ALL`];
    files[file] = await rows(selects[0]).then(async (columns) => [columns, await rows(selects[1])], onUnreadable);
  }
  return files;
}

const failedRules = ({ checks = [] }) => checks.filter(({ passed }) => !passed).map(({ name }) => name).sort();

/** Yields `[aspect, theirs, ours]` for one product. */
async function* observe(theirBox, ourBox, cwd, mode) {
  const both = async (args, box = theirBox) => [await forge(box, args, cwd), await ourBox.fluid(...args, { cwd })];
  const keys = (name, [theirs, ours]) => [`${name} keys`, missingKeys(theirs, ours), []];

  const validated = await both(["validate", CONTRACT, "--offline", "--format", "json"]);
  const validations = validated.map((run) => run.json());
  yield ["validate", ...validated.map(({ code }) => code)];
  yield ["warnings", ...validations.map(({ warnings }) => warnings.length > 0)];
  yield keys("validate", validations);

  yield ["plan", ...(await both(["plan", CONTRACT, "--out", "plan.json"])).map(({ code }) => code)];
  const plans = [theirBox, ourBox].map((box) => JSON.parse(box.read(join(cwd, "plan.json"))));
  yield ["actions", ...plans.map(({ actions }) => actions.map(({ action_id }) => action_id))];
  yield keys("plan", plans);

  yield ["apply", ...(await both(["apply", CONTRACT, "--yes", ...mode])).map(({ code }) => code)];
  yield ["rows", await landed(theirBox, cwd, () => "placeholder"), await landed(ourBox, cwd)];

  // Both judge the rows that we landed, so that verdicts differ only where the rules do.
  const tested = await both(["test", CONTRACT, "--no-cache", "--output", "json"], ourBox);
  const reports = tested.map((run) => run.json());
  yield ["test", ...tested.map(({ code }) => code)];
  yield ["verdicts", ...reports.map(failedRules)];
  yield keys("test", reports);
}

for (const source of sources) {
  const name = basename(source);
  Deno.test(`switching: ${name}`, async () => {
    using theirs = copyOf(source);
    using ours = copyOf(source);
    const differences = {};
    for (const cwd of name === "shop" ? ["orders", "order_summary"] : ["."]) {
      for await (const [aspect, ...pair] of observe(theirs, ours, cwd, templates.includes(source) ? [] : BUILD)) {
        const [forges, fluids] = pair.map((value) => JSON.stringify(value));
        if (forges !== fluids) differences[aspect] = `Forge ${forges.slice(0, 300)}, fluid ${fluids.slice(0, 300)}`;
      }
    }
    const expected = new Set(DELIBERATE.flatMap(({ aspects, cases }) => cases.includes(name) ? aspects : []));
    assert.deepEqual(new Set(Object.keys(differences)), expected, JSON.stringify(differences, null, 2));
  });
}

Deno.test("switching: each deliberate difference is documented, and seen in a case that exists", () => {
  assert.ok(templates.length >= 13);
  const page = Deno.readTextFileSync(join(ROOT, "docs/compatibility.md"));
  for (const { documented, cases } of DELIBERATE) {
    assert.ok(page.includes(documented), documented);
    for (const name of cases) assert.ok(sources.some((source) => basename(source) === name), name);
  }
});
