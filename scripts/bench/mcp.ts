// The output port beside the reference's: deno run -A scripts/bench/mcp.ts [ROWS [ROUNDS]]
import { DuckDBInstance } from "@duckdb/node-api";
// @ts-types="@modelcontextprotocol/sdk/client/index"
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
// @ts-types="@modelcontextprotocol/sdk/client/stdio"
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import assert from "node:assert/strict";
import { join } from "node:path";
import { EXECUTABLE } from "../project.ts";
import { referenceTool } from "../tools.ts";
import { ENVIRONMENT, type Timing, timingOf, WORK, write } from "./race.ts";

const CALLS_A_ROUND = 100;
const query = (route: number) => ({ metric: "paid_seats", dimensions: ["city"], filters: { route } });
/** We answer a repeated call from memory until the files change, so new queries are timed apart. */
const CALLS = {
  "sample": (count: number) => ({ name: "sample", arguments: { limit: count % 20 + 1 } }),
  "repeated query": () => ({ name: "query", arguments: query(CALLS_A_ROUND) }),
  "new query": (count: number) => ({ name: "query", arguments: query(count) }),
};

type Format = "parquet" | "csv";
/** For each thing measured, our timing and then the reference's. */
export type McpFigures = Record<"launch" | keyof typeof CALLS, Timing[]>;

async function makeProduct(rows: number, format: Format): Promise<string> {
  const folder = join(WORK, `mcp-${format}`);
  const columns = {
    trip_id: "BIGINT",
    email: "VARCHAR",
    city: "VARCHAR",
    route: "INTEGER",
    seats: "INTEGER",
    paid: "BOOLEAN",
  };
  const schema = Object.entries(columns).map(([name, type]) => ({
    name,
    type,
    ...name === "email" && { sensitivity: "pii" },
  }));
  write(join(folder, "contract.fluid.yaml"), {
    fluidVersion: "0.7.5",
    kind: "DataProduct",
    id: "bench.trips",
    name: "Trips",
    metadata: { owner: { team: "bench" } },
    exposes: [{
      exposeId: "trips",
      kind: "table",
      binding: { platform: "local", format, location: { path: `trips.${format}`, table: "trips" } },
      contract: { schema },
      policy: { agentPolicy: { allowedModels: ["bench"] } },
      semantics: {
        measures: [{ name: "seats_taken", agg: "sum", expr: "seats" }],
        metrics: [{ name: "paid_seats", type: "simple", measure: "seats_taken", filter: "paid = true" }],
      },
    }],
  });
  await (await (await DuckDBInstance.create()).connect()).run(`COPY (
    SELECT i AS trip_id, 'rider' || i % 5000 || '@example.com' AS email, 'city' || hash(i) % 12 AS city,
      (i % 101)::INTEGER AS route, (i % 4 + 1)::INTEGER AS seats, i % 10 > 0 AS paid
    FROM range(${rows}) r(i)) TO '${join(folder, `trips.${format}`).replaceAll("'", "''")}'`);
  return folder;
}

/** Times one launch up to its first rows, and then each call. Returns the answers too. */
async function visit(command: string, cwd: string, times: Record<keyof McpFigures, number[]>): Promise<unknown[]> {
  const client = new Client({ name: "bench", version: "1" }, {
    capabilities: { experimental: { fluid: { model: "bench" } } },
  });
  const call = async (name: keyof typeof CALLS, count: number) => {
    const [{ text }] = (await client.callTool(CALLS[name](count))).content as { text: string }[];
    return JSON.parse(text).rows ?? assert.fail(`${command} answered ${text}`);
  };
  const args = ["mcp", "output-port", "serve", "contract.fluid.yaml"];
  const env = { ...ENVIRONMENT, FLUID_MCP_RATE_LIMIT: "0" };
  const launch = performance.now();
  await client.connect(new StdioClientTransport({ command, args, cwd, env, stderr: "ignore" }));
  try {
    await call("sample", 0);
    times.launch.push(performance.now() - launch);
    const answers = [];
    for (let count = 0; count < CALLS_A_ROUND; count++) {
      for (const name of ["sample", "repeated query", "new query"] as const) {
        const start = performance.now();
        answers.push(await call(name, count));
        times[name].push(performance.now() - start);
      }
    }
    return answers;
  } finally {
    await client.close();
  }
}

/** The servers take turns, after an untimed round, and must give the same rows. */
export async function measureMcp(rows = 100_000, rounds = 5, format: Format = "parquet"): Promise<McpFigures> {
  const folder = await makeProduct(rows, format);
  Deno.mkdirSync(ENVIRONMENT.HOME, { recursive: true });
  const noTimes = () => ({ launch: [], sample: [], "repeated query": [], "new query": [] });
  const servers = [
    { name: "fluid", command: EXECUTABLE, times: noTimes() },
    { name: "reference", command: join(await referenceTool(), "fluid"), times: noTimes() },
  ];
  for (let round = 0; round <= rounds; round++) {
    const answers = [];
    for (const { command, times } of servers) answers.push(await visit(command, folder, round > 0 ? times : noTimes()));
    assert.deepEqual(answers[0], answers[1]);
  }
  const timings = (what: keyof McpFigures) => servers.map(({ name, times }) => timingOf(name, times[what]));
  return {
    launch: timings("launch"),
    sample: timings("sample"),
    "repeated query": timings("repeated query"),
    "new query": timings("new query"),
  };
}

if (import.meta.main) {
  const [rows, rounds] = Deno.args.map(Number);
  for (const format of ["parquet", "csv"] as const) {
    for (const [what, [ours, theirs]] of Object.entries(await measureMcp(rows, rounds, format))) {
      const medians = `fluid ${ours.median.toFixed(1)} ms, reference ${theirs.median.toFixed(1)} ms`;
      console.log(`${format} ${what}: ${medians} (${(theirs.median / ours.median).toFixed(1)}x)`);
    }
  }
}
