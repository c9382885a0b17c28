// Copies dist/fluid to $FLUID_INSTALL_DIR, or else to a folder on the user's PATH.
import { accessSync, constants } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { EXECUTABLE } from "./project.ts";

function isWritable(folder: string): boolean {
  try {
    accessSync(folder, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

const path = (Deno.env.get("PATH") ?? "").split(delimiter);
const own = [join(homedir(), ".local", "bin"), join(homedir(), "bin")];
const shared = ["/usr/local/bin", "/opt/homebrew/bin"].filter(isWritable);
const folder = resolve(
  Deno.env.get("FLUID_INSTALL_DIR") || ([...own, ...shared].find((one) => path.includes(one)) ?? own[0]),
);

const installed = join(folder, "fluid");
Deno.mkdirSync(folder, { recursive: true });
Deno.copyFileSync(EXECUTABLE, `${installed}.part`);
Deno.renameSync(`${installed}.part`, installed);
console.log(`Installed ${installed}`);
if (!path.includes(folder)) console.log(`That folder is not on your PATH. Add it: export PATH="${folder}:$PATH"`);
