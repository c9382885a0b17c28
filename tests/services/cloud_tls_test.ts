// No cloud's client sends anything to a server whose certificate it cannot verify.
import { capture } from "../../scripts/project.ts";
import { assert, Sandbox } from "../harness.ts";
import { exposeOn, sandboxOn } from "./engine.ts";
import { loginTo } from "./snowflake_stand_in.ts";

const CLOUDS = {
  snowflake_table: (port) => ["snowflake", { ...loginTo({ port }), SNOWFLAKE_PROTOCOL: "https" }],
  bigquery_table: (port) => ["gcp", { BIGQUERY_EMULATOR_HOST: `https://127.0.0.1:${port}` }],
  athena_table: (port) => ["aws", {
    AWS_ENDPOINT_URL: `https://127.0.0.1:${port}`,
    AWS_ACCESS_KEY_ID: "test-only-id",
    AWS_SECRET_ACCESS_KEY: "test-only-key",
  }],
};

Deno.test("the clouds' clients verify certificates", async () => {
  using keys = new Sandbox();
  const request = "req -x509 -nodes -days 2 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -subj /CN=server " +
    "-keyout key -out crt -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
  await capture("openssl", request.split(" "), { cwd: keys.dir, stderr: "null" });
  let requests = 0;
  const options = { hostname: "127.0.0.1", port: 0, cert: keys.read("crt"), key: keys.read("key"), onListen() {} };
  await using server = Deno.serve(options, () => (requests++, new Response("")));

  await Promise.all(
    Object.entries(CLOUDS).map(async ([format, describe]) => {
      const [platform, env] = describe(server.addr.port);
      const location = { project: "shop", dataset: "sales", database: "shop", table: "orders" };
      const exposes = [exposeOn({ binding: () => ({ platform, format, location }) }, "orders", { n: "INTEGER" })];
      using box = sandboxOn({ env }, { exposes });
      await box.fails(/certificate/i, "test");
    }),
  );
  assert.equal(requests, 0);
});
