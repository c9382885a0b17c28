// Runs Fluid Forge as a black box.
import { dirname, join } from "node:path";
import { QUIET_TOOLS, referenceTool } from "../../scripts/tools.ts";
import { assert } from "../harness.ts";

const bin = await referenceTool();

async function run(program, args, options) {
  const { code, ...streams } = await new Deno.Command(join(bin, program), { args, ...options }).output();
  const [stdout, stderr] = [streams.stdout, streams.stderr].map((bytes) => new TextDecoder().decode(bytes));
  return { code, stdout, text: stdout + stderr, json: () => JSON.parse(stdout) };
}

export function forge(box, args, cwd = ".") {
  return run("fluid", args, { cwd: box.path(cwd), clearEnv: true, env: { ...box.env, ...QUIET_TOOLS } });
}

/** What a script prints, with the reference's libraries at hand. */
export async function python(script, ...args) {
  const { code, stdout, text } = await run("python", ["-c", script, ...args]);
  assert.equal(code, 0, text);
  return stdout.trim();
}

export async function installedFolder() {
  return dirname(await python("import importlib.util; print(importlib.util.find_spec('fluid_build').origin)"));
}
