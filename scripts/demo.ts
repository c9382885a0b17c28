// Validates, builds and tests a copy of the example workspace. An argument names another executable to try.
import { cpSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { exec, EXECUTABLE, ROOT } from "./project.ts";

const executable = Deno.args[0] ? resolve(Deno.args[0]) : EXECUTABLE;
const cwd = join(ROOT, "dist", "demo");
rmSync(cwd, { recursive: true, force: true });
cpSync(join(ROOT, "fixtures", "shop"), cwd, { recursive: true });

for (const line of ["validate", "apply --all --mode amend-and-build", "test --all"]) {
  console.log(`\n$ fluid ${line}`);
  await exec(executable, line.split(" "), { cwd });
}
console.log(`\nThe workspace is in ${cwd}`);
