// Writes dist/fluid: a shell launcher, then an archive of the program, DuckDB and the Deno runtime.
import { Buffer } from "node:buffer";
import { cpSync, existsSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { gzipSync } from "node:zlib";
import { EXECUTABLE, PERMISSIONS, ROOT } from "./project.ts";
import { bundle, copyInto, duckdbFiles, filesUnder, hashFiles } from "./stage.ts";

const TAR_BLOCK = 512;

async function tar(folder: string): Promise<Uint8Array> {
  const names = filesUnder(folder).map((file) => basename(file));
  const args = ["--format=ustar", "-b", "1", "-cf", "-", ...names];
  const { stdout, success } = await new Deno.Command("tar", {
    args,
    cwd: folder,
    stderr: "inherit",
    env: { COPYFILE_DISABLE: "1" },
  }).output();
  if (!success) throw new Error(`Cannot archive ${folder}`);
  return stdout;
}

/** Compressing the runtime takes most of the time, so it is kept. Its tar lacks the two closing blocks, so more can follow. */
async function runtimeArchive(libraries: string[]): Promise<string> {
  const { version } = JSON.parse(Deno.readTextFileSync(join(dirname(libraries[0]), "package.json")));
  const archive = join(ROOT, ".cache", `deno-${Deno.version.deno}-duckdb-${version}.tar.gz`);
  if (existsSync(archive)) return archive;
  const folder = join(ROOT, ".cache", "runtime");
  copyInto(folder, libraries);
  cpSync(Deno.execPath(), join(folder, "deno"), { dereference: true });
  Deno.writeFileSync(`${archive}.part`, gzipSync((await tar(folder)).subarray(0, -2 * TAR_BLOCK)));
  Deno.renameSync(`${archive}.part`, archive);
  rmSync(folder, { recursive: true });
  return archive;
}

if (Deno.build.os === "windows") {
  throw new Error("The packed executable needs a POSIX shell. On Windows, use: deno task compile");
}

const stage = join(ROOT, "dist", "stage");
await bundle(stage);
const libraries = await duckdbFiles(Deno.build.target);
const runtime = await runtimeArchive(libraries);
const program = filesUnder(stage);

const script = Deno.readTextFileSync(join(ROOT, "scripts", "launcher.sh"))
  .replace("@ID@", hashFiles([...program, runtime, join(ROOT, "scripts", "launcher.sh")]))
  .replace("@FILES@", [...program, ...libraries].map((file) => basename(file)).join(" "))
  .replace("@PERMISSIONS@", PERMISSIONS.join(" "));
const header = script.replace("@OFFSET@", String(script.length + 1).padEnd("@OFFSET@".length));

const isSame = existsSync(EXECUTABLE) &&
  new TextDecoder().decode(Deno.readFileSync(EXECUTABLE).subarray(0, header.length)) === header;
if (isSame) Deno.exit();
// The tests unpack each new executable here.
rmSync(join(ROOT, "dist", "unpacked"), { recursive: true, force: true });

const parts = [new TextEncoder().encode(header), Deno.readFileSync(runtime), gzipSync(await tar(stage))];
Deno.writeFileSync(`${EXECUTABLE}.part`, Buffer.concat(parts), { mode: 0o755 });
Deno.renameSync(`${EXECUTABLE}.part`, EXECUTABLE);
console.error(`Packed ${EXECUTABLE} (${Math.round(Deno.statSync(EXECUTABLE).size / 1e6)} MB)`);
