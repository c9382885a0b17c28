// Times whole processes, taking turns, so that drift in the machine's speed falls on all alike.
import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { ROOT } from "../project.ts";
import { debianTool, QUIET_TOOLS } from "../tools.ts";

export const WORK = join(ROOT, "dist", "bench");

export const ENVIRONMENT = {
  PATH: Deno.env.get("PATH")!,
  HOME: join(WORK, "home"),
  FLUID_CACHE_DIR: join(ROOT, "dist", "unpacked"),
  FLUID_DUCKDB_ALLOWED_DIRS: Deno.realPathSync(join(ROOT, ".cache")),
  DENO_NO_UPDATE_CHECK: "1",
  NO_COLOR: "1",
  ...QUIET_TOOLS,
};

export interface Entrant {
  name: string;
  cwd: string;
  /** Run in order and timed together. */
  commands: string[][];
  /** Untimed, before each run. */
  reset?(): void;
  /** What the run concluded, from the last command's output and exit code. It throws if the run did not do the work. */
  verdict(stdout: string, code: number): string;
}

export interface Timing {
  name: string;
  /** In milliseconds. */
  median: number;
  fastest: number;
  slowest: number;
  runs: number;
  peakMegabytes?: number;
}

export function write(path: string, content: unknown): void {
  mkdirSync(dirname(path), { recursive: true });
  Deno.writeTextFileSync(path, typeof content === "string" ? content : JSON.stringify(content, null, 2));
}

export function exitsZero(_stdout: string, code: number): string {
  if (code !== 0) throw new Error(`exit ${code}`);
  return "ok";
}

export function timingOf(name: string, times: number[], peakMegabytes?: number): Timing {
  const sorted = times.toSorted((a, b) => a - b);
  const median = (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
  return { name, median, fastest: sorted[0], slowest: sorted.at(-1)!, runs: times.length, peakMegabytes };
}

const TIME = await debianTool("time");

function runOnce({ cwd, commands, reset, verdict }: Entrant) {
  reset?.();
  const memoryFile = join(WORK, "peak.txt");
  const run = { ms: 0, megabytes: 0, verdict: "" };
  for (const [index, command] of commands.entries()) {
    const start = performance.now();
    const args = ["-q", "-f", "%M", "-o", memoryFile, ...command];
    const { code, stdout } = new Deno.Command(TIME, { args, cwd, env: ENVIRONMENT, clearEnv: true, stderr: "null" })
      .outputSync();
    run.ms += performance.now() - start;
    run.megabytes = Math.max(run.megabytes, Number(Deno.readTextFileSync(memoryFile)) / 1024);
    run.verdict = (index === commands.length - 1 ? verdict : exitsZero)(new TextDecoder().decode(stdout), code);
  }
  return run;
}

/**
 * The first entrant is ours. A first round checks that all reach its verdict; one that cannot do the work is left out.
 * An entrant more than twice as slow as the fastest peer in that round, and slower than five seconds, is not run again.
 */
export function race(entrants: Entrant[], rounds: number): Timing[] {
  mkdirSync(ENVIRONMENT.HOME, { recursive: true });
  const first = entrants.flatMap((entrant, index) => {
    try {
      return [{ entrant, trial: runOnce(entrant), runs: [] as ReturnType<typeof runOnce>[] }];
    } catch (error) {
      if (index === 0) throw error;
      console.error(`  ${entrant.name} cannot do this work (${String(error).slice(0, 120)})`);
      return [];
    }
  });
  for (const { entrant, trial } of first) {
    if (trial.verdict !== first[0].trial.verdict) {
      throw new Error(`${entrant.name} says [${trial.verdict}], we say [${first[0].trial.verdict}]`);
    }
  }
  const best = Math.min(
    ...first.filter(({ entrant }, index) => index > 0 && entrant.name !== FLOOR).map(({ trial }) => trial.ms),
  );
  const contenders = first.filter(({ trial }, index) => index === 0 || trial.ms < Math.max(2 * best, 5000));
  for (let round = 0; round < rounds; round++) for (const { entrant, runs } of contenders) runs.push(runOnce(entrant));
  return first.map(({ entrant, trial, runs }) => {
    const counted = runs.length > 0 ? runs : [trial];
    return timingOf(entrant.name, counted.map(({ ms }) => ms), Math.max(...counted.map(({ megabytes }) => megabytes)));
  });
}

/** The entrant that shows what the engine or runtime alone costs. It is not a peer. */
export const FLOOR = "floor";
