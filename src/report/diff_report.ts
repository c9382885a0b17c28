import type { Affected } from "../authoring/impact.ts";
import { shown } from "../base/files.ts";
import { counted } from "../base/words.ts";
import type { Change } from "../contract/diff/mod.ts";
import { aligned, mark, type Status, type Style } from "./style.ts";

export interface Comparison {
  id: string;
  baseline: string;
  changes: Change[];
  affected: Affected[];
}

function severityOf({ breaking, isIncidental }: Change) {
  return breaking ? "breaking" : isIncidental ? "info" : "non_breaking";
}

export function diffJson({ id, baseline, changes, affected }: Comparison) {
  const entries = changes.map((change) => ({
    path: change.path,
    kind: change.kind,
    severity: severityOf(change),
    description: change.message,
    loses_protection: change.losesProtection ?? false,
  }));
  const { breaking = [], non_breaking = [], info = [] } = Object.groupBy(entries, ({ severity }) => severity);
  return {
    id,
    baseline,
    breaking,
    non_breaking,
    info,
    affected: affected.map((product) => ({ ...product, file: shown(product.file), through: product.through ?? null })),
    summary: { breaking: breaking.length, non_breaking: non_breaking.length, info: info.length, total: changes.length },
  };
}

export function diffText({ id, baseline, changes, affected }: Comparison, style: Style): string {
  if (changes.length === 0) return `${mark("passed", style)} No changes to ${id} since ${baseline}`;
  const section = (title: string, rows: string[][]) =>
    rows.length ? [style.bold(title), ...aligned(rows, "  ")].join("\n") : [];
  const rowsOf = (status: Status, isListed: (change: Change) => unknown) =>
    changes.filter(isListed).map(({ message, path }) => [`${mark(status, style)} ${message}`, style.dim(path)]);
  const breaking = changes.filter((change) => change.breaking).length;
  return [
    section("Lost protection", rowsOf("error", (change) => change.losesProtection)),
    section("Breaking", rowsOf("error", (change) => change.breaking && !change.losesProtection)),
    section("Safe", rowsOf("passed", (change) => !change.breaking)),
    section(
      "Affected products",
      affected.map((
        { id, file, reads, through },
      ) => [id, through ? `through ${through}` : `reads ${reads.join(", ")}`, style.dim(shown(file))]),
    ),
    `${counted(changes.length, "change")} to ${id} since ${baseline}: ${breaking} breaking, ${
      changes.length - breaking
    } safe`,
  ].flat().join("\n\n");
}
