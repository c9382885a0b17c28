// The real datacontract-cli judges our exports.
import { join } from "node:path";
import { datacontractTool, QUIET_TOOLS } from "../../scripts/tools.ts";
import { assert, BUILD, contract, expose, Sandbox } from "../harness.ts";
import { EXPECTED, odcsFiles, onlyExpected, ourVerdicts } from "../odcs_cases.ts";

const program = join(await datacontractTool(), "datacontract");

async function datacontract(box, ...args) {
  const env = { ...box.env, ...QUIET_TOOLS, TZ: "Asia/Tokyo" };
  const { code, stdout, stderr } = await new Deno.Command(program, { args, cwd: box.dir, clearEnv: true, env })
    .output();
  return { code, text: [stdout, stderr].map((bytes) => new TextDecoder().decode(bytes)).join("") };
}

async function theirChecks(box, file) {
  const run = await datacontract(box, "test", file, "--output", "result.json", "--output-format", "json");
  assert.ok(box.exists("result.json"), run.text);
  return { ...run, checks: JSON.parse(box.read("result.json")).checks };
}

Deno.test("datacontract accepts the export, and gives our verdict on every rule", async () => {
  using box = new Sandbox(odcsFiles());
  await box.succeeds("odcs", "export", "-o", "odcs.yaml");
  const lint = await datacontract(box, "lint", "odcs.yaml");
  assert.equal(lint.code, 0, lint.text);
  const { checks } = await theirChecks(box, "odcs.yaml");
  const theirs = Object.fromEntries(
    checks.map((check) => [check.qualityId ?? check.quality_id, check.result === "passed"]),
  );
  assert.deepEqual([onlyExpected(theirs), onlyExpected(await ourVerdicts(box, "."))], [EXPECTED, EXPECTED]);
  const others = checks.filter((check) => !((check.qualityId ?? check.quality_id) in EXPECTED));
  assert.deepEqual(others.filter(({ result }) => result !== "passed"), []);
});

Deno.test("it passes and fails the example as we do, warnings included", async () => {
  using box = Sandbox.fromFixture("shop");
  const loaded = async () => await box.succeeds("apply", "--all", ...BUILD, "--yes");
  box.edit("orders/data/orders.csv", "refunded", "lost");
  await loaded();
  const codes = async (product) => {
    await box.succeeds("odcs", "export", product, "-o", "odcs.yaml");
    return [(await theirChecks(box, "odcs.yaml")).code, (await box.fluid("test", product)).code];
  };
  assert.deepEqual([await codes("orders"), await codes("order_summary")], [[0, 0], [0, 0]]);
  box.edit("orders/contract.fluid.yaml", "severity: warn", "severity: error");
  assert.deepEqual(await codes("orders"), [1, 1]);
});

Deno.test("several exposes share a server, and an empty one fails in both tools", async () => {
  const rules = [{ type: "completeness", selector: "a" }];
  const exposes = ["full", "empty"].map((name) => expose(name, { a: "VARCHAR" }, { path: `${name}.csv`, rules }));
  using box = new Sandbox({
    "contract.fluid.yaml": contract("two", { exposes }),
    "full.csv": "a\nx\n",
    "empty.csv": "a\n",
  });
  await box.succeeds("odcs", "export", "-o", "odcs.yaml");
  const { checks } = await theirChecks(box, "odcs.yaml");
  assert.deepEqual(checks.filter(({ result }) => result !== "passed").map(({ model }) => model), ["empty"]);
  assert.equal((await box.fluid("test")).code, 1);
});
