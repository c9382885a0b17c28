import { join } from "pathe";
import { fileFailure, makeFolder, scratchFolder } from "../../../../base/files.ts";

/** Saves a stream under this name in a fresh scratch folder. An error of the stream's own is thrown as it is. */
export async function saveToScratch(name: string, chunks: AsyncIterable<Uint8Array>): Promise<string> {
  const folder = join(scratchFolder(), crypto.randomUUID().slice(0, 8));
  const path = join(folder, name.replace(/[^\w.-]/g, "_").replace(/^\.*$/, "data").slice(-100));
  const refuse = (error: unknown) => Promise.reject(fileFailure("write", path, error));
  makeFolder(folder);
  using file = await Deno.create(path).catch(refuse);
  for await (const chunk of chunks) {
    for (let done = 0; done < chunk.length;) done += await file.write(chunk.subarray(done)).catch(refuse);
  }
  return path;
}
