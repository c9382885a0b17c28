import { sha256 } from "../base/digest.ts";
import { stat } from "../base/files.ts";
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
  /** When an input last changed, in milliseconds. It is not compared. */
  newest: number;
}

/** The change time is part of it because programs can set the modification time back, but not that. */
export function fileStamp(path: string): { text: string; changed: number } {
  const info = stat(path);
  const changed = (info?.ctime ?? info?.mtime)?.getTime() ?? 0;
  return { text: info ? `${path} ${info.size} ${info.mtime?.getTime()} ${changed} ${info.ino}` : "", changed };
}

export async function fingerprintOf(task: Task): Promise<Fingerprint> {
  const inputs: [string, string][] = [];
  let newest = 0;
  for (const { name, files } of task.inputs) {
    const stamps = files ? matchFiles(files).map(fileStamp) : [];
    for (const { changed } of stamps) newest = Math.max(newest, changed);
    inputs.push([name, stamps.length === 1 ? stamps[0].text : await sha256(stamps.map(({ text }) => text).join("\n"))]);
  }
  // An upstream's declared types decide how its text files are read.
  const readAs = task.inputs.map(({ expose }) =>
    expose && columnsOf(expose.expose).map(({ name, type }) => [name, type])
  );
  const definition = await sha256(JSON.stringify([task.definition, task.outputs.map(outputDefinition), readAs]));
  return { program: BUILD_ID, definition, inputs: Object.fromEntries(inputs), newest };
}

/** File times move in ticks, so a second edit in the tick of the first would go unseen. */
const TICK_MS = 11;
const COARSE_TICK_MS = 2000;

/** Waits until any further edit of the inputs is sure to change their stamps. Read them only after this. */
export async function outlastTick({ newest }: Fingerprint): Promise<void> {
  const tick = newest % 1000 === 0 ? COARSE_TICK_MS : TICK_MS;
  const wait = Math.min(newest + tick - Date.now(), tick);
  if (wait > 0) await new Promise((resolve) => setTimeout(resolve, wait));
}
