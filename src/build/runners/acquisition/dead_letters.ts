import { dirname, join, resolve } from "pathe";
import { failure } from "../../../base/diagnostic.ts";
import { Draft, entriesOf, isDraft, remove } from "../../../base/files.ts";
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

function fileIn(folder: string, runId: string, job: Job, stream: Stream): string {
  const extension = job.properties.delivery?.dlq?.sink?.format ?? "ndjson";
  return join(folder, runId, `${stream.name.replace(/[^\w.-]/g, "_")}.${extension}`);
}

/** Removes what a killed run left half written. The caller holds the product's lock, which covers its own folder. */
export function clearAbandonedLetters(job: Job, folder: string): void {
  if (dirname(folder) !== confine(job.product, join(job.product.folder, ".fluid"))) return;
  for (const run of entriesOf(folder).filter(({ isDirectory }) => isDirectory)) {
    const names = entriesOf(join(folder, run.name)).map(({ name }) => name);
    for (const name of names.every(isDraft) ? [""] : names.filter(isDraft)) remove(join(folder, run.name, name));
  }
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
  using draft = new Draft(fileIn(folder, runId, job, stream));
  await writeDraft(db, letters, draft, draft.target.endsWith(".parquet") ? "parquet" : "json");
  draft.commit();
  return draft.target;
}
