import { diagnosticsOf } from "../base/diagnostic.ts";
import { isDraft, isInside, isScratch, realPath } from "../base/files.ts";
import { observingReads, type Read } from "../base/reads.ts";

interface Seen {
  read: Read;
  stamp: string;
}

interface Entry {
  /** What the result depends on besides the disk, compared by identity. */
  keys: unknown[];
  seen: Seen[];
  value: unknown;
}

function stampOf(read: Read): string {
  try {
    return read.stamp();
  } catch (error) {
    // Being unreadable is a state like any other, and ends when the file is put right.
    return diagnosticsOf(error)[0].message;
  }
}

/** Our own state, drafts and downloads. */
function isOurs(path: string): boolean {
  return /\/\.fluid(\/|$)/.test(path) || isDraft(path) || isScratch(path);
}

/** The results of the last cycle's pieces of work, each with all that it read. */
export class WorkMemory {
  #previous = new Map<string, Entry>();
  #current = new Map<string, Entry>();

  /** Starts a cycle. Work that it does not ask for again is forgotten. */
  nextCycle(): void {
    [this.#previous, this.#current] = [this.#current, new Map()];
  }

  /** The earlier result if its keys and files are as they were; else the result of `work`, which may write `writes`. */
  async reuse<T>(id: string, keys: unknown[], work: () => Promise<T>, writes: string[] = []): Promise<T> {
    let entry = this.#previous.get(id);
    const isCurrent = entry?.keys.length === keys.length && entry.keys.every((key, index) => key === keys[index]) &&
      entry.seen.every(({ read, stamp }) => stampOf(read) === stamp);
    if (!entry || !isCurrent) {
      const seen = new Map<string, Seen>();
      const value = await observingReads((read) => {
        if (!seen.has(read.path) && !isOurs(read.path)) seen.set(read.path, { read, stamp: stampOf(read) });
      }, work);
      for (const one of seen.values()) {
        const isOwnDoing = one.stamp === "" && stampOf(one.read) === "folder" ||
          writes.length > 0 && writes.includes(realPath(one.read.path));
        if (isOwnDoing) one.stamp = stampOf(one.read);
      }
      entry = { keys, seen: [...seen.values()], value };
    }
    this.#current.set(id, entry);
    return entry.value as T;
  }

  /** Stops watching these files, and the folders above them, on behalf of one piece of this cycle's work. */
  overlook(id: string, files: string[]): void {
    const entry = this.#current.get(id)!;
    entry.seen = entry.seen.filter(({ read, stamp }) => {
      const path = stamp === "folder" ? undefined : realPath(read.path);
      return !path || !files.some((file) => isInside(file, path));
    });
  }

  /** What differs now from how this cycle's work saw it: each path with its new stamp. */
  changes(): Map<string, string> {
    const stamps = new Map<string, string>();
    const changes = new Map<string, string>();
    for (const { read, stamp } of this.#seen()) {
      if (!stamps.has(read.path)) stamps.set(read.path, stampOf(read));
      if (stamps.get(read.path) !== stamp) changes.set(read.path, stamps.get(read.path)!);
    }
    return changes;
  }

  /** The folders in which a change would show. A search for something absent far above is left to polling. */
  folders(): Set<string> {
    return new Set(this.#seen().filter(({ stamp }) => stamp !== "").map(({ read }) => read.folder));
  }

  #seen(): Seen[] {
    return [...this.#current.values()].flatMap((entry) => entry.seen);
  }
}
