import { Draft } from "../base/files.ts";
import { columnsOf } from "../contract/model.ts";
import { openFiles } from "../engine/duckdb/engine.ts";
import { localBinding } from "../engine/duckdb/local_binding.ts";
import type { Session } from "../engine/duckdb/session.ts";
import { writeDraft } from "../engine/duckdb/write.ts";
import type { Relation } from "../engine/engine.ts";
import type { Output, RunContext, Staged } from "./task.ts";

/** Writes a relation beside its output file, to be checked there and then published. Mask it first. */
export async function stage(
  db: Session,
  relation: Relation,
  output: Output,
  { resources }: RunContext,
): Promise<Staged> {
  const { target } = output;
  const { format } = localBinding(target);
  const draft = resources.use(new Draft(output.file!));
  return {
    output,
    rows: await writeDraft(db, relation, draft, format),
    open: (options) => openFiles(target, { files: [draft.path], format, declared: columnsOf(target.expose) }, options),
    publish: () => Promise.resolve(draft.commit()),
  };
}
