import { basename, join, relative } from "pathe";
// @ts-types="@types/picomatch"
import picomatch from "picomatch/posix.js";
import { entriesOf, isInside, realPath, stampOf, stat } from "./files.ts";
import { noteRead } from "./reads.ts";

/** Files to read: a path under `folder`. Only `pattern` may hold wildcards, so any folder name is safe. */
export interface FilePattern {
  folder: string;
  pattern: string;
}

export function patternPath({ folder, pattern }: FilePattern): string {
  return join(folder, pattern);
}

/** The folder below which every match lies. */
export function patternBase(files: FilePattern): string {
  return join(files.folder, picomatch.scan(files.pattern).base);
}

/**
 * The matching files in name order. A file of exactly that name wins over reading the name as a glob.
 * `skipped` lists folders, from the pattern's base, not to enter.
 */
export function matchFiles(files: FilePattern, skipped: string[] = []): string[] {
  const literal = patternPath(files);
  if (stat(literal)?.isFile) return [literal];
  const { glob, isGlob } = picomatch.scan(files.pattern);
  if (!isGlob) return [];

  const matches = picomatch(glob);
  const depth = glob.includes("**") ? Infinity : glob.split("/").length;
  const base = patternBase(files);
  noteRead(() => ({
    path: `${literal}/`,
    folder: base,
    stamp: () => walk("", 1).map((file) => file + stampOf(stat(file))).join(),
  }));
  return walk("", 1);

  function walk(prefix: string, level: number): string[] {
    return entriesOf(join(base, prefix)).flatMap((entry) => {
      const path = prefix + entry.name;
      // Links to folders are followed only to a fixed depth, where they cannot loop.
      const kind = entry.isSymlink && (depth < Infinity || matches(path)) ? stat(join(base, path)) : entry;
      const isOpen = level < depth && !entry.name.startsWith(".") && !skipped.includes(path);
      if (kind?.isDirectory) return isOpen ? walk(`${path}/`, level + 1) : [];
      return kind?.isFile && matches(path) ? [join(base, path)] : [];
    });
  }
}

/** Whether a file at this link-free path would match, whether or not it exists yet. */
export function wouldMatch(files: FilePattern, path: string): boolean {
  if (basename(files.pattern) === basename(path) && realPath(patternPath(files)) === path) return true;
  const { glob, isGlob } = picomatch.scan(files.pattern);
  if (!isGlob) return false;
  const base = realPath(patternBase(files));
  return isInside(path, base) && picomatch(glob)(relative(base, path));
}
