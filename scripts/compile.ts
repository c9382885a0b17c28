// The release path: one native executable for a target, from `deno compile`.
import { join } from "node:path";
import { parseArgs } from "node:util";
import { exec, PERMISSIONS, ROOT } from "./project.ts";
import { bundle, copyInto, duckdbFiles, TARGETS } from "./stage.ts";

const { target } =
  parseArgs({ args: Deno.args, options: { target: { type: "string", default: Deno.build.target } } }).values;
const libraries = await duckdbFiles(target);
const stage = join(ROOT, "dist", `stage-${TARGETS[target]}`);
await bundle(stage);
copyInto(stage, libraries);

const output = join(ROOT, "dist", `fluid-${TARGETS[target]}${target.includes("windows") ? ".exe" : ""}`);
// Without --self-extracting, the addon cannot find the DuckDB library beside it.
const flags = [
  "--self-extracting",
  "--no-config",
  "--no-lock",
  "--no-check",
  "--no-npm",
  "--include",
  ".",
  ...PERMISSIONS,
];
await exec(Deno.execPath(), ["compile", ...flags, "--target", target, "--output", output, "main.js"], { cwd: stage });
