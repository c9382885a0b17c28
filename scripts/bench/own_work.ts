// The work that no peer offers, each timed beside the nearest yardstick.
import { cpSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { EXECUTABLE, ROOT } from "../project.ts";
import { referenceTool } from "../tools.ts";
import { fillCatalog } from "./catalog.ts";
import { type McpFigures, measureMcp } from "./mcp.ts";
import { forgetBuilds, writeProduct } from "./peers/fluid.ts";
import { type Entrant, ENVIRONMENT, exitsZero, race, type Timing, timingOf, write } from "./race.ts";
import { dataset, shapeNamed } from "./shapes.ts";
import { type Contest, emptyFolder, rowsText, SMALL_ROWS } from "./side_by_side.ts";

export function ours(name: string, cwd: string, line: string): Entrant {
  return { name, cwd, commands: [[EXECUTABLE, ...line.split(" ")]], verdict: exitsZero };
}

function copyOf(fixture: string, name = fixture): string {
  const folder = emptyFolder(name);
  cpSync(join(ROOT, "fixtures", fixture), folder, { recursive: true });
  return folder;
}

export const validateOne = () =>
  ours("validate, one contract", copyOf("recipe", "yardstick"), "validate contract.fluid.yaml");

async function saveToVerdict(saves: number): Promise<Timing[]> {
  const cwd = copyOf("recipe", "watch");
  const args = ["watch", "--output", "json"];
  const child = new Deno.Command(EXECUTABLE, { args, cwd, env: ENVIRONMENT, clearEnv: true, stdout: "piped" }).spawn();
  const cycles = createInterface({ input: Readable.fromWeb(child.stdout as never) })[Symbol.asyncIterator]();
  await cycles.next();

  async function timeSaves(name: string, file: string, edit: (text: string, save: number) => string): Promise<Timing> {
    const original = Deno.readTextFileSync(join(cwd, file));
    const times: number[] = [];
    for (let save = 1; save <= saves; save++) {
      await new Promise((resolve) => setTimeout(resolve, 100));
      const start = performance.now();
      Deno.writeTextFileSync(join(cwd, file), edit(original, save));
      await cycles.next();
      times.push(performance.now() - start);
    }
    return timingOf(name, times);
  }
  const timings = [
    await timeSaves(
      "fluid, data save",
      "data/orders.csv",
      (text, save) => `${text}x${save},k,1,2025-03-04 07:30:00,paid\n`,
    ),
    await timeSaves(
      "fluid, contract save",
      "contract.fluid.yaml",
      (text, save) => text.replace("threshold: 0,", `threshold: ${save},`),
    ),
  ];
  child.kill();
  await child.status;

  const reference = join(await referenceTool(), "fluid");
  const other = copyOf("recipe", "watch-reference");
  const commands = [["validate"], ["apply", "--mode", "amend-and-build", "--yes"], ["test"]].map((
    line,
  ) => [reference, ...line, "contract.fluid.yaml"]);
  const verdict = (stdout: string) => stdout.match(/rules: \d+\/\d+ passed/)![0];
  return timings.concat(race([
    { ...ours("cold fluid test", cwd, "test"), verdict },
    { name: "reference 0.18.1", cwd: other, commands, verdict, reset: () => forgetBuilds(other) },
  ], 3));
}

async function unchangedWorkspace(rounds: number): Promise<Timing[]> {
  const cwd = emptyFolder("workspace");
  const data = await dataset(shapeNamed("CSV"), 2000);
  write(join(cwd, "fluid.workspace.yaml"), "");
  for (let index = 0; index < 100; index++) {
    writeProduct(join(cwd, `p${index}`), data, { id: `bench.p${index}`, lands: true });
  }
  const applying = ours("fluid", cwd, "apply --all --mode amend-and-build");
  race([applying], 1);
  return race([applying, validateOne()], rounds);
}

async function scaling(largeRows: number, rounds: number): Promise<Timing[]> {
  const entrants: Entrant[] = [];
  for (const rows of [largeRows / 10, largeRows, largeRows * 10]) {
    const cwd = emptyFolder(`scale-${rows}`);
    writeProduct(cwd, await dataset(shapeNamed("orders"), rows));
    entrants.push(ours(`${rowsText(rows)} rows`, cwd, "test --memory-limit 2GB"));
  }
  return race(entrants, rounds);
}

function catalogSearch(rounds: number): Promise<Timing[]> {
  const cwd = emptyFolder("catalog");
  fillCatalog(join(cwd, "products"), 10_000);
  const searching = ours("fluid", cwd, "market --catalogs local:products --search custmer --format json");
  const verdict = (stdout: string) => JSON.parse(stdout).length > 0 ? "ok" : "nothing found";
  return Promise.resolve(race([{ ...searching, verdict }, validateOne()], rounds));
}

function mcpContests(rounds: number): Contest[] {
  let figures: Promise<McpFigures> | undefined;
  return (["launch", "sample", "repeated query", "new query"] as const).map((what) => ({
    name: `MCP, ${what}`,
    run: async () => (await (figures ??= measureMcp(SMALL_ROWS, rounds)))[what],
  }));
}

export function ownWork(largeRows: number, rounds: number): Contest[] {
  return [
    { name: "watch, save to verdict", run: () => saveToVerdict(rounds * 7) },
    { name: "apply, 100 unchanged products", run: () => unchangedWorkspace(rounds * 3) },
    { name: "market, 10,000 products", run: () => catalogSearch(rounds * 3) },
    ...mcpContests(rounds),
    { name: "scaling of test under 2 GB", run: () => scaling(largeRows, rounds) },
  ];
}
