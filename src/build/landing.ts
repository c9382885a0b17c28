import { failure } from "../base/diagnostic.ts";
import { Draft } from "../base/files.ts";
import { columnsOf } from "../contract/model.ts";
import { at } from "../contract/origins.ts";
import { openFiles } from "../engine/duckdb/engine.ts";
import { localBinding } from "../engine/duckdb/local_binding.ts";
import type { Session } from "../engine/duckdb/session.ts";
import { writeDraft } from "../engine/duckdb/write.ts";
import type { Relation } from "../engine/engine.ts";
import type { Output, RunContext, Staged } from "./task.ts";

/** Writes a relation beside its output file, to be checked there and then published. */
export async function stage(
  db: Session,
  relation: Relation,
  output: Output,
  { resources }: RunContext,
): Promise<Staged> {
  const { target } = output;
  if (target.expose.policy?.privacy?.masking?.length) {
    const where = at(target.product.contract, target.expose.policy.privacy, "masking");
    throw failure(
      "masking_unsupported",
      `'${target.expose.exposeId}' asks for masking, which this build cannot apply`,
      where,
    );
  }
  const { format } = localBinding(target);
  const draft = resources.use(new Draft(output.file!));
  return {
    output,
    rows: await writeDraft(db, relation, draft, format),
    open: (options) => openFiles(target, { files: [draft.path], format, declared: columnsOf(target.expose) }, options),
    publish: () => Promise.resolve(draft.commit()),
  };
}
