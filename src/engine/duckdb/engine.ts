import { isInside } from "../../base/files.ts";
import { isPersonal, type Product, type ProductExpose } from "../../contract/model.ts";
import { allowedFolders } from "../../workspace/path_guard.ts";
import type { Engine, OpenOptions, Relation } from "../engine.ts";
import { boundFiles } from "./local_binding.ts";
import { readFiles, readStored } from "./read/mod.ts";
import type { FileSource } from "./read/source.ts";
import { Session } from "./session.ts";
import { FileTable } from "./table.ts";

/** A session that can reach the product's folders and these sources, and nothing else. */
export async function openSession(product: Product, sources: FileSource[]): Promise<Session> {
  const folders = allowedFolders(product);
  const files = sources.flatMap((source) => source.files).filter((file) =>
    !folders.some((folder) => isInside(file, folder))
  );
  const db = await Session.open({ folders, files });
  db.holdsPersonalData = sources.some((source) => source.declared.some(isPersonal));
  return db;
}

/** An expose's files as they are: Parquet by its own types, and text formats by the declared ones. */
export function readExpose(db: Session, source: FileSource): Promise<Relation> {
  return source.format === "parquet" ? readStored(db, source) : readFiles(db, source);
}

/** Opens these files as the expose's data, wherever its binding points. */
export async function openFiles(
  target: ProductExpose,
  source: FileSource,
  options: OpenOptions = {},
): Promise<FileTable> {
  const related = (options.related ?? []).map((other) => ({
    name: other.expose.exposeId,
    source: boundFiles(other, { upstream: other.product !== target.product }),
  }));
  const db = await openSession(target.product, [source, ...related.map((other) => other.source)]);
  try {
    for (const { name, source } of related) await db.view(`FROM ${(await readExpose(db, source)).sql}`, name);
    return new FileTable(db, await readExpose(db, source), source, options.scan);
  } catch (error) {
    db[Symbol.dispose]();
    throw error;
  }
}

export const duckdbEngine: Engine = {
  open: async (target, options) => await openFiles(target, boundFiles(target), options),
};
