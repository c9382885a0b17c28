// What `market` and its neighbours share: reading the catalogs, and showing a result.
import { writeText } from "../base/files.ts";
import { type CatalogSettings, needsOfCatalogs } from "../catalog/catalog.ts";
import { type Market, openMarket, selectCatalogs } from "../catalog/market.ts";
import { sourceJson, sourcesText } from "../report/market.ts";
import { type Style, styleFor } from "../report/style.ts";
import { jsonText, notify, notifyAll, print, printJson, safeText, style } from "./output.ts";
import { shedUnneeded } from "./permissions.ts";

/** Sheds what these catalogs do not need, reads them, and reports each that cannot be read. */
export async function readMarket(catalogs: CatalogSettings[], env?: string): Promise<Market & { isWhole: boolean }> {
  shedUnneeded(needsOfCatalogs(catalogs.filter(({ enabled }) => enabled)));
  const market = await openMarket(catalogs, env);
  notifyAll(market.diagnostics);
  return { ...market, isWhole: market.sources.every(({ error }) => !error) };
}

export interface View {
  json(): unknown;
  text(style: Style): string;
}

export function show(view: View, asJson: boolean, file?: string): void {
  if (file === undefined) return asJson ? printJson(view.json()) : print(view.text(style));
  writeText(file, `${asJson ? jsonText(view.json()) : safeText(view.text(styleFor({ isTerminal: () => false })))}\n`);
  notify(`Written to ${file}`);
}

export async function listCatalogs(asJson: boolean, choices?: string[], file?: string): Promise<boolean> {
  const { sources } = await readMarket(selectCatalogs(choices));
  show({ json: () => sources.map(sourceJson), text: (style) => sourcesText(sources, style) }, asJson, file);
  return true;
}
