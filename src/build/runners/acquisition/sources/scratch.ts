import { Buffer } from "node:buffer";
import { join } from "pathe";
import { fileFailure, makeFolder, scratchFolder } from "../../../../base/files.ts";

/** A database sends a chunk for each row, which is far too little for one write. */
const WRITE_BYTES = 1024 * 1024;

/** Saves a stream under this name in a fresh scratch folder. An error of the stream's own is thrown as it is. */
export async function saveToScratch(name: string, chunks: AsyncIterable<Uint8Array>): Promise<string> {
  const folder = join(scratchFolder(), crypto.randomUUID().slice(0, 8));
  const path = join(folder, name.replace(/[^\w.-]/g, "_").replace(/^\.*$/, "data").slice(-100));
  makeFolder(folder);
  let [held, size]: [Uint8Array[], number] = [[], 0];
  async function flush() {
    const bytes = Buffer.concat(held);
    [held, size] = [[], 0];
    await Deno.writeFile(path, bytes, { append: true })
      .catch((error) => Promise.reject(fileFailure("write", path, error)));
  }
  for await (const chunk of chunks) {
    held.push(chunk);
    if ((size += chunk.length) >= WRITE_BYTES) await flush();
  }
  await flush();
  return path;
}
