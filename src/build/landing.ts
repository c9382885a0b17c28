import { basename } from "pathe";
import { failure } from "../base/diagnostic.ts";
import { Draft, realPath, scratchFolder, shown } from "../base/files.ts";
import { matchFiles } from "../base/glob.ts";
import { columnsOf } from "../contract/model.ts";
import { at } from "../contract/origins.ts";
import { openFiles } from "../engine/duckdb/engine.ts";
import { localBinding } from "../engine/duckdb/local_binding.ts";
import type { FileFormat } from "../engine/duckdb/read/source.ts";
import type { Session } from "../engine/duckdb/session.ts";
import { writeDraft } from "../engine/duckdb/write.ts";
import type { Relation } from "../engine/engine.ts";
import { s3Binding } from "../engine/s3/binding.ts";
import { targetExists } from "./outputs.ts";
import type { Output, RunContext, Staged } from "./task.ts";

interface Place {
  format: FileFormat;
  /** The local file beside which the draft is written. */
  file: string;
  /** Other data that readers of the binding would take together with ours. */
  neighbours: string[];
  publish(draft: Draft): Promise<void>;
}

function localPlace({ target }: Output, file: string): Place {
  const binding = localBinding(target);
  const present = binding.pattern.includes("*") ? matchFiles(binding) : [];
  const neighbours = present.filter((other) => realPath(other) !== file).map(shown);
  return { format: binding.format, file, neighbours, publish: (draft) => Promise.resolve(draft.commit()) };
}

async function s3Place({ target, to, mustBeNew }: Output): Promise<Place> {
  const { listObjects, uploadObject } = await import("../engine/s3/mod.ts");
  const { objects, format, region } = s3Binding(target);
  const present = objects !== to || mustBeNew ? await listObjects(objects, region) : [];
  if (mustBeNew && present.includes(to)) throw targetExists(to);
  return {
    format,
    file: `${scratchFolder()}/${basename(to)}`,
    neighbours: present.filter((other) => other !== to),
    publish: (draft) => uploadObject(draft.path, to, region),
  };
}

/** Writes a relation where readers do not see it, to be checked there and then published. Mask it first. */
export async function stage(
  db: Session,
  relation: Relation,
  output: Output,
  { resources }: RunContext,
  metadata?: Record<string, string>,
): Promise<Staged> {
  const { target } = output;
  const { format, file, neighbours, publish } = output.file ? localPlace(output, output.file) : await s3Place(output);
  if (neighbours.length > 0) {
    const message = `Readers of '${target.expose.exposeId}' would get the rows of ${neighbours[0]} with this build's`;
    throw failure("output_shared", message, {
      ...at(target.product.contract, target.expose.binding, "location", "path"),
      hint: "Bind the expose to one file, or to a folder of its own.",
    });
  }
  const draft = resources.use(new Draft(file));
  return {
    output,
    rows: await writeDraft(db, relation, draft, format, metadata),
    open: (options) => openFiles(target, { files: [draft.path], format, declared: columnsOf(target.expose) }, options),
    publish: () => publish(draft),
  };
}
