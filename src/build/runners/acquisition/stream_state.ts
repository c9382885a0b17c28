import { readText, removeDrafts, stat, writeText } from "../../../base/files.ts";
import { buildFolder } from "../../state.ts";
import type { Job, Stream } from "./job.ts";

const FORMAT_VERSION = 1;

/** A list that one run of a stream leaves for the next. A reload starts it afresh, and so does a damaged file. */
export class StreamState<Item> {
  readonly items: Item[] = [];
  readonly #file: string;

  constructor(job: Job, { output }: Stream, private readonly name: string, isItem: (item: Item) => boolean) {
    this.#file = `${buildFolder(job.product, job.buildId)}/${output.target.expose.exposeId}.${name}.json`;
    if (job.reloads || !stat(this.#file)) return;
    try {
      const stored = JSON.parse(readText(this.#file));
      if (stored.format_version === FORMAT_VERSION) this.items = stored[name].filter(isItem);
    } catch {
      // The next save replaces it.
    }
  }

  save(items: Item[]): void {
    removeDrafts(this.#file);
    writeText(this.#file, JSON.stringify({ format_version: FORMAT_VERSION, [this.name]: items }), { durable: false });
  }
}
