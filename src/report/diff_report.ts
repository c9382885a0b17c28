import type { Comparison } from "../authoring/comparison.ts";
import { shown } from "../base/files.ts";
import { counted } from "../base/words.ts";
import type { Change } from "../contract/diff/mod.ts";
import { aligned, mark, type Status, type Style } from "./style.ts";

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
  const safe = changes.length - breaking;
  const reached = affected.map(({ id, file, reads, through }) => {
    return [id, through ? `through ${through}` : `reads ${reads.join(", ")}`, style.dim(shown(file))];
  });
  return [
    section("Lost protection", rowsOf("error", (change) => change.losesProtection)),
    section("Breaking", rowsOf("error", (change) => change.breaking && !change.losesProtection)),
    section("Safe", rowsOf("passed", (change) => !change.breaking)),
    section("Affected products", reached),
    `${counted(changes.length, "change")} to ${id} since ${baseline}: ${breaking} breaking, ${safe} safe`,
  ].flat().join("\n\n");
}

export function isBreaking({ changes }: Comparison): boolean {
  return changes.some(({ breaking }) => breaking);
}

export function workspaceDiffJson(comparisons: Comparison[]) {
  const products = comparisons.map(diffJson);
  const sum = (key: keyof typeof products[0]["summary"]) => products.reduce((sum, one) => sum + one.summary[key], 0);
  const summary = {
    breaking: sum("breaking"),
    non_breaking: sum("non_breaking"),
    info: sum("info"),
    total: sum("total"),
  };
  return { products, summary };
}

export function workspaceDiffText(comparisons: Comparison[], style: Style): string {
  const changed = comparisons.filter(({ changes }) => changes.length > 0);
  const broken = changed.filter(isBreaking).length;
  const verdict = `${changed.length} changed, ${broken} with breaking changes`;
  return [
    ...changed.map((one) => `${style.bold(one.id)}\n${diffText(one, style).replace(/^(?=.)/gm, "  ")}`),
    `${mark(broken > 0 ? "error" : "passed", style)} ${counted(comparisons.length, "product")}: ${verdict}`,
  ].join("\n\n");
}
