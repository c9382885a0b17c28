import { assert, Sandbox } from "./harness.ts";

Deno.test("Fluid Forge's flags that mean nothing here are accepted", async () => {
  using box = Sandbox.fromFixture("recipe");
  await box.succeeds("--log-level", "DEBUG", "validate", "--force-refresh", "contract.fluid.yaml", "--cache-dir=x");
  await box.succeeds("test", "--no-data", "--cache-ttl", "5", "--provider", "local");
  assert.match((await box.succeeds("version")).stdout, /^fluid \d/);
});

Deno.test("what we lack of Fluid Forge gets one line, and a typo gets a suggestion", async () => {
  using box = Sandbox.fromFixture("recipe");
  for (
    const [args, message] of [
      ["verify contract.fluid.yaml", /^.*command 'verify' is not part.*'fluid test'\n$/],
      ["generate iac", /^.*command 'generate iac' is not part.*\n$/],
      ["apply --rollback-strategy none", /^.*flag --rollback-strategy is not part.*\n$/],
      ["test --provider gcp", /^.*flag --provider is not part.*\n$/],
      ["tset", /did you mean `test`/],
    ]
  ) {
    const { code, stderr } = await box.fluid(...args.split(" "));
    assert.equal(code, 2);
    assert.match(stderr, message);
  }
});
