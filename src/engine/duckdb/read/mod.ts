// The one reader of data files, for acquisition, SQL inputs and tests alike.
import { failure, FluidError } from "../../../base/diagnostic.ts";
import { shown } from "../../../base/files.ts";
import type { Relation } from "../../engine.ts";
import { fileList } from "../dialect.ts";
import type { Session } from "../session.ts";
import { conform } from "./conform.ts";
import type { FileSource } from "./source.ts";

export { conform };

/** The files with the names and types that they store. */
export async function readStored(db: Session, { files, format, declared }: FileSource): Promise<Relation> {
  const options =
    { parquet: "", csv: `, header = true, all_varchar = ${declared.length > 0}`, json: ", sample_size = -1" }[format];
  try {
    return await db.view(
      `FROM read_${format}(${fileList(files)}, hive_partitioning = false, union_by_name = true${options})`,
    );
  } catch (error) {
    if (!(error instanceof FluidError)) throw error;
    throw failure("data_unreadable", `Cannot read ${shown(files[0])} as ${format}: ${error.message}`);
  }
}

/**
 * The files as one relation: first the declared columns that they have, with the declared names and types, and then
 * their other columns. A statement that reads a value which does not fit fails with code `type_mismatch`.
 */
export async function readFiles(db: Session, source: FileSource): Promise<Relation> {
  return conform(db, await readStored(db, source), source.declared, source.files.map(shown).join(", "));
}
