import { sha256 } from "../base/digest.ts";
import { readBytes, stampOf, stat } from "../base/files.ts";
import { matchFiles } from "../base/glob.ts";
import { BUILD_ID } from "../base/version.ts";
import { columnsOf } from "../contract/model.ts";
import { outputDefinition } from "./outputs.ts";
import type { Task } from "./task.ts";

/** What a build's result depends on, in parts, so that a plan can say which one changed. */
export interface Fingerprint {
  program: string;
  definition: string;
  /** By input name. */
  inputs: Record<string, string>;
  /** By path: the hashes of inputs that were too fresh for their stamps to be trusted. */
  contents: Record<string, string>;
  /** When those stamps become reliable, in milliseconds. */
  settlesAt?: number;
}

export function fileStamp(path: string): string {
  const stamp = stampOf(stat(path));
  return stamp && `${path} ${stamp}`;
}

export async function fingerprintOf(task: Task): Promise<Fingerprint> {
  const inputs: [string, string][] = [];
  for (const { name, files } of task.inputs) {
    const stamps = files ? matchFiles(files).map(fileStamp) : [];
    inputs.push([name, stamps.length === 1 ? stamps[0] : await sha256(stamps.join("\n"))]);
  }
  // An upstream's declared types decide how its text files are read.
  const readAs = task.inputs.map(({ expose }) =>
    expose && columnsOf(expose.expose).map(({ name, type }) => [name, type])
  );
  const definition = await sha256(JSON.stringify([task.definition, task.outputs.map(outputDefinition), readAs]));
  return { program: BUILD_ID, definition, inputs: Object.fromEntries(inputs), contents: {} };
}

/** Deno gives change times in whole seconds, and some file systems keep them no finer than this. */
const COARSE_TICK_MS = 2000;
const MAX_HASHED_BYTES = 64 * 1024 * 1024;

export async function contentHash(path: string): Promise<string> {
  return stat(path) ? await sha256(readBytes(path)) : "";
}

/**
 * Makes sure that any further edit of the inputs will be noticed. Read them only after this. A file so fresh that its
 * times might not tell gets its content hashed into the fingerprint; if that would be slow, its tick is waited out.
 */
export async function settleInputs(task: Task, fingerprint: Fingerprint): Promise<void> {
  let [wait, hashed] = [0, 0];
  for (const { files, expose } of task.inputs) {
    for (const path of files ? matchFiles(files) : []) {
      const info = stat(path);
      const left = Math.min(Number(info?.ctime ?? info?.mtime ?? 0) + COARSE_TICK_MS - Date.now(), COARSE_TICK_MS);
      if (!info || left <= 0) continue;
      // A build replaces its output with a new file, which a stamp always shows.
      if (expose?.product.contract.builds?.length) continue;
      if ((hashed += info.size) <= MAX_HASHED_BYTES) fingerprint.contents[path] = await contentHash(path);
      else wait = Math.max(wait, left);
    }
  }
  if (hashed > 0) fingerprint.settlesAt = Date.now() + COARSE_TICK_MS;
  if (wait > 0) await new Promise((resolve) => setTimeout(resolve, wait));
}
