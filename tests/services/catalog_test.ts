// Catalogs in real git, and queries on a real Postgres.
import postgres from "postgres";
import { capture } from "../../scripts/project.ts";
import { startPostgres } from "../../scripts/services/postgres.ts";
import { debianTool } from "../../scripts/tools.ts";
import { assert, contract, expose, Sandbox } from "../harness.ts";

Deno.test("git merges two branches of a catalog without a conflict or a loss", async () => {
  using box = new Sandbox();
  const program = await debianTool("git");
  const git = (...args) =>
    capture(program, ["-c", "user.name=test", "-c", "user.email=test@example.com", ...args], {
      cwd: box.path("catalog"),
    });
  async function publish(description, ...ids) {
    for (const id of ids) box.write(`${id}.json`, contract(id, { description }));
    await box.succeeds("publish", ...ids.map((id) => `${id}.json`), "--target", "local:catalog");
    if (!box.exists("catalog/.git")) await git("init", "-q", "-b", "main");
    await git("add", "-A");
    await git("commit", "-qm", description);
  }
  await publish("first", "shared");
  await git("checkout", "-qb", "side");
  await publish("earlier", "shared", "left");
  await git("checkout", "-q", "main");
  await publish("later", "shared", "right");
  await git("merge", "-q", "--no-edit", "side");
  const found = (await box.succeeds("market", "--catalogs", "local:catalog", "--detailed", "--json")).json();
  const summary = found.map(({ id, description, history }) => `${id} ${description} ${history.length}`);
  assert.deepEqual(summary, ["left earlier 1", "right later 1", "shared later 3"]);
});

Deno.test("a product in Postgres is queried there, redacted, and its SQL snippet runs", async () => {
  await using server = await startPostgres();
  const { host, port, user, password } = server;
  const db = postgres({ host, port, user, password, database: "postgres" });
  await using _ = { [Symbol.asyncDispose]: () => db.end() };
  await db.unsafe(`
    CREATE TABLE people AS SELECT n AS id, 'p' || n || '@example.com' AS email, n / 8.0 AS share,
      TIMESTAMPTZ '2026-01-01 12:00+02' AS seen FROM generate_series(1, 5000) n;
    CREATE TABLE cards AS SELECT 2 AS id, 'card@4111' AS card`).simple();
  const personal = { type: "VARCHAR", sensitivity: "pii" };
  const table = (name, columns) =>
    expose(name, columns, {
      binding: { platform: "postgres", format: "postgres_table", location: { database: "postgres", table: name } },
    });
  const exposes = [
    table("people", { id: "INTEGER", email: personal, share: "NUMERIC", seen: "TIMESTAMPTZ" }),
    table("cards", { id: "INTEGER", card: personal }),
  ];
  using box = new Sandbox({ "p/contract.fluid.yaml": contract("hr", { exposes }) });
  const env = { POSTGRES_HOST: host, POSTGRES_PORT: String(port), POSTGRES_USER: user, POSTGRES_PASSWORD: password };
  assert.match((await box.succeeds("publish", "p", { env })).stdout, /5,001 rows/);

  const join = "SELECT id, email AS x, card FROM people JOIN cards USING (id)";
  const joined = (await box.succeeds("query", "hr", join, "--json", { env })).json();
  assert.deepEqual(joined, [{ id: 2, x: "[REDACTED-PII]", card: "[REDACTED-PII]" }]);
  await box.fails(/sql_refused/, "query", "hr", "SELECT * FROM public.people", { env });
  assert.match((await box.succeeds("query", "hr", "--expose-id", "people", { env })).stdout, /The first 50 rows/);
  await box.succeeds("query", "hr", "--expose-id", "people", "-o", "all.parquet", { env });
  const totals = await box.rows(
    "all.parquet",
    "SELECT count(*), sum(share) = 1562812.5, max(email), max(seen)::VARCHAR FROM t",
  );
  assert.deepEqual(totals, [["5000", true, "[REDACTED-PII]", "2026-01-01 10:00:00+00"]]);

  const [{ exposes: [{ snippets }] }] = (await box.succeeds("market", "--product-id", "hr", "--json")).json();
  assert.equal((await db.unsafe(snippets.sql)).length, 10);
});
