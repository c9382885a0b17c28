// The folder of a site, which may hold other people's files too.
//
// Each file of ours ends in a seal: a digest of its path and its text. So a file that was edited or copied no longer
// counts as ours, and there is no list of files that a killed run could leave out of date.
import { join } from "pathe";
import { failure } from "../../base/diagnostic.ts";
import { sha256 } from "../../base/digest.ts";
import { entriesOf, readBytes, remove, shown, stat, writeText } from "../../base/files.ts";
import { counted } from "../../base/words.ts";
import { FOLDERS } from "./frame.ts";

const SEAL = /^(?:<!--|\/\*) fluid docs, format 1: ([0-9a-f]{64}) (?:-->|\*\/)\n$/;

const digestOf = (path: string, text: string) => sha256(`${path}\n${text}`);

/** The digest in a file's seal, if the seal is true. Git may have changed its line endings. */
async function sealOf(folder: string, path: string): Promise<string | undefined> {
  const text = new TextDecoder().decode(readBytes(join(folder, path))).replaceAll("\r\n", "\n");
  const end = text.lastIndexOf("\n", text.length - 2);
  const digest = SEAL.exec(text.slice(end + 1))?.[1];
  return digest && digest === await digestOf(path, text.slice(0, end)) ? digest : undefined;
}

function inTheWay(folder: string, paths: string[]) {
  const others = paths.length > 1 ? ` and ${counted(paths.length - 1, "other file")}` : "";
  return failure("site_conflict", `The site would overwrite ${shown(join(folder, paths[0]))}${others}`, {
    hint: "fluid replaces only files that it wrote and nobody has edited. Move those away, or choose another --out.",
  });
}

export class SiteFolder {
  /** How many files were new or changed. */
  written = 0;

  private constructor(readonly folder: string, private readonly ours: Map<string, string>) {}

  /** Fails, with nothing changed, if anything that is not ours has one of these paths. */
  static async claim(folder: string, paths: string[]): Promise<SiteFolder> {
    if (stat(folder)?.isDirectory === false) throw failure("site_conflict", `${shown(folder)} is not a folder`);
    const notFolders = entriesOf(folder).filter(({ name, isDirectory }) => FOLDERS.includes(name) && !isDirectory);
    if (notFolders.length > 0) throw inTheWay(folder, notFolders.map(({ name }) => name));
    const present = new Map(
      ["", ...FOLDERS].flatMap((part) => entriesOf(join(folder, part)).map((entry) => [join(part, entry.name), entry])),
    );
    const wanted = new Set(paths);
    const ours = new Map<string, string>();
    for (const [path, { isFile }] of present) {
      const mayBeOurs = isFile && (wanted.has(path) || /^products\/.*\.html$/.test(path));
      const digest = mayBeOurs && await sealOf(folder, path);
      if (digest) ours.set(path, digest);
    }
    // Only the file system knows whether it takes `Index.html` for `index.html`.
    const taken = paths.filter((path) => !ours.has(path) && (present.has(path) || stat(join(folder, path))));
    if (taken.length > 0) throw inTheWay(folder, taken);
    return new SiteFolder(folder, ours);
  }

  async write(path: string, text: string): Promise<void> {
    const digest = await digestOf(path, text);
    if (this.ours.get(path) !== digest) {
      const seal = `fluid docs, format 1: ${digest}`;
      const comment = path.endsWith(".html") ? `<!-- ${seal} -->` : `/* ${seal} */`;
      writeText(join(this.folder, path), `${text}\n${comment}\n`, { durable: false });
      this.written++;
    }
    this.ours.delete(path);
  }

  /** Removes our earlier files that this run has not written, and returns their paths. */
  removeStale(): string[] {
    const stale = [...this.ours.keys()];
    for (const path of stale) remove(join(this.folder, path));
    return stale;
  }
}
