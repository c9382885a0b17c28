// File events only say when to look. Stamps say what changed, so a lost or spurious event does no harm.
import { stat } from "../base/files.ts";
import type { WorkMemory } from "./memory.ts";

/** A save is taken as finished once its files have stayed the same this long. */
const SETTLE_MS = 20;
/** A file that never stops growing still gets a cycle this often. */
const LONGEST_SETTLE_MS = 2000;
/** Network drives and new folders give no events. */
const POLL_MS = 400;

const sleep = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

export class ChangeWatcher implements Disposable {
  #watcher?: Deno.FsWatcher;
  #watched = "";
  #wake = () => {};

  constructor(private readonly memory: WorkMemory) {}

  /** Waits until something that the last cycle read has changed and settled, and returns those paths. */
  async next(): Promise<string[]> {
    this.#follow([...this.memory.folders()]);
    for (;;) {
      const start = performance.now();
      const changes = this.memory.changes();
      if (changes.size > 0) return await this.#settled(changes);
      // Looking must stay a small part of the time, however large the workspace or busy its folders.
      const cost = performance.now() - start;
      await this.#eventOrTimeout(Math.max(POLL_MS, cost * 20));
      await sleep(Math.min(cost, SETTLE_MS));
    }
  }

  async #settled(first: Map<string, string>): Promise<string[]> {
    const deadline = performance.now() + LONGEST_SETTLE_MS;
    for (let before = first;;) {
      await sleep(SETTLE_MS);
      const after = this.memory.changes();
      if (String([...after]) === String([...before]) || performance.now() > deadline) return [...after.keys()];
      before = after;
    }
  }

  #eventOrTimeout(ms: number): Promise<void> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, ms);
      this.#wake = () => resolve(clearTimeout(timer));
    });
  }

  #follow(folders: string[]): void {
    try {
      // A folder that was deleted and made again has the same name, but needs a new watch.
      const present = folders.map((folder) => ({ folder, info: stat(folder) })).filter(({ info }) => info?.isDirectory);
      const watched = present.map(({ folder, info }) => `${folder} ${info!.ino} ${info!.birthtime?.getTime()}`).join();
      if (watched === this.#watched) return;
      this[Symbol.dispose]();
      this.#watched = watched;
      this.#watcher = Deno.watchFs(present.map(({ folder }) => folder), { recursive: false });
      this.#listen(this.#watcher).catch(() => this.#watched = "");
    } catch {
      // A folder vanished just now, or the system has no watches left. Polling covers both.
      this.#watched = "";
    }
  }

  async #listen(watcher: Deno.FsWatcher): Promise<void> {
    for await (const { kind } of watcher) if (kind !== "access") this.#wake();
  }

  [Symbol.dispose](): void {
    const watcher = this.#watcher;
    this.#watcher = undefined;
    watcher?.close();
  }
}
