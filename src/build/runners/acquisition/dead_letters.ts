import { dirname, join, resolve } from "pathe";
import { failure } from "../../../base/diagnostic.ts";
import { Draft, fileFailure, makeFolder, removeDrafts } from "../../../base/files.ts";
import { named } from "../../../base/words.ts";
import { isPersonal, REDACTED } from "../../../contract/model.ts";
import { literal, quoted } from "../../../engine/duckdb/dialect.ts";
import { writeDraft } from "../../../engine/duckdb/write.ts";
import { confine } from "../../../workspace/path_guard.ts";
import type { Job, Stream } from "./job.ts";
import { columnList, FATE, LEDGER, type Ledger, REASON } from "./ledger.ts";

/** The folder that holds a folder of rejected rows for each run, unless they are not to be kept. */
export function deadLetterFolder({ product, properties, where }: Job): string | undefined {
  const { enabled = true, sink: { location = ".fluid/dlq" } = {} } = properties.delivery?.dlq ?? {};
  if (!enabled) return undefined;
  const atLocation = () => where("delivery", "dlq", "sink", "location");
  const path = location.replace(/^file:\/\//, "");
  if (path.includes("://")) throw failure("build_unsupported", "Dead letters need a local folder", atLocation());
  return confine(product, resolve(product.folder, path), atLocation);
}

function fileName({ properties }: Job, stream: Stream): string {
  return `${stream.name.replace(/[^\w.-]/g, "_")}.${properties.delivery?.dlq?.sink?.format ?? "ndjson"}`;
}

/** Drafts are written outside any run's folder, so that the next run knows where a killed one left them. */
function draftTarget(job: Job, stream: Stream, folder: string): string {
  return join(folder, `${job.product.contract.id}.${fileName(job, stream)}`);
}

export function clearAbandonedLetters(job: Job, stream: Stream, folder: string): void {
  removeDrafts(draftTarget(job, stream, folder));
}

/** Writes the rejected rows, masked as the output is and with other personal values left out. Returns the file. */
export async function writeDeadLetters(job: Job, stream: Stream, ledger: Ledger, folder: string, runId: string) {
  const { db, columns } = ledger;
  const clear = await db.view(`SELECT ${columnList(columns)}, ${REASON} FROM ${LEDGER} WHERE ${FATE} = 'rejected'`);
  const rejected = await stream.masking?.apply(db, clear) ?? clear;
  const fields = columns.map(({ name }) => {
    const isHidden = isPersonal(named(stream.declared, name)) && !stream.masking?.strategyOf(name);
    const value = isHidden ? `CASE WHEN ${quoted(name)} IS NOT NULL THEN ${literal(REDACTED)} END` : quoted(name);
    return `${literal(name)}: ${value}`;
  });
  const letters = await db.view(`
    SELECT ['quality_gate'] AS hook_trace, ${REASON} AS reason, {${fields.join(", ")}} AS record,
      ${literal(runId)} AS run_id, ${literal(stream.name)} AS stream, '${new Date().toISOString()}' AS "timestamp"
    FROM ${rejected.sql}`);
  using draft = new Draft(draftTarget(job, stream, folder));
  await writeDraft(db, letters, draft, draft.target.endsWith(".parquet") ? "parquet" : "json");
  const file = join(folder, runId, fileName(job, stream));
  makeFolder(dirname(file));
  await Deno.rename(draft.path, file).catch((error) => Promise.reject(fileFailure("write", file, error)));
  return file;
}
