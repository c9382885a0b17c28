// The catalog as a static site.
import { withoutSecretValues } from "../../base/secrets.ts";
import { matching, type Offer, offersById, storyOf } from "../../catalog/mod.ts";
import { STYLES } from "../html/styles.ts";
import script from "./browser/main.ts" with { type: "text" };
import type { Entry } from "./entries.ts";
import { SiteFolder } from "./folder.ts";
import { ENTRIES, INDEX, LINEAGE, pageOf, SCRIPT, STYLESHEET } from "./frame.ts";
import { Graphs } from "./graph.ts";
import { indexPage, lineagePage } from "./overview_pages.ts";
import { productPage } from "./product_page.ts";
import { SITE_STYLES } from "./styles.ts";

/** Reading several products at once hides the wait for a web catalog. */
const READ_AT_ONCE = 8;

export interface WrittenSite {
  products: number;
  /** How many files were new or changed. */
  written: number;
  /** The pages of products that are gone. */
  removed: string[];
}

/** In the order of the index. An entry leaves out where its catalog lies. */
async function entriesOf(offers: Offer[]): Promise<Map<Offer, Entry>> {
  const main = offersById(offers);
  const entries = new Map<Offer, Entry>();
  for (const offer of matching(offers, {})) {
    const { source: _, ...listing } = offer;
    entries.set(offer, {
      ...listing,
      page: await pageOf(offer),
      isAlternative: main.get(offer.id) !== offer || undefined,
    });
  }
  return entries;
}

async function writeProducts(folder: SiteFolder, title: string, entries: Map<Offer, Entry>): Promise<void> {
  const offers = [...entries.keys()];
  const byId = Map.groupBy(entries.values(), ({ id }) => id);
  for (const [env, members] of Map.groupBy(offers, ({ env }) => env)) {
    const graphs = new Graphs(offersById(offers, env).values().map((offer) => entries.get(offer)!));
    for (let start = 0; start < members.length; start += READ_AT_ONCE) {
      const batch = members.slice(start, start + READ_AT_ONCE);
      for (const story of await Promise.all(batch.map((offer) => storyOf(offer, graphs.lineage)))) {
        const entry = entries.get(story.offer)!;
        const alternatives = byId.get(entry.id)!.filter((other) => other !== entry);
        await folder.write(entry.page, productPage(entry, story, { title, graphs, alternatives }));
      }
    }
  }
}

/** Pages are written before the links to them and removed after, so a run that stops early leaves the index whole. */
export async function writeSite(path: string, title: string, offers: Offer[]): Promise<WrittenSite> {
  const byOffer = await entriesOf(offers);
  const entries = [...byOffer.values()];
  const shared = {
    [STYLESHEET]: STYLES + SITE_STYLES,
    [SCRIPT]: script,
    [ENTRIES]: `globalThis.fluidCatalog = ${JSON.stringify(entries, withoutSecretValues)};`,
    [LINEAGE]: lineagePage(title, entries),
    [INDEX]: indexPage(title, entries),
  };
  const folder = await SiteFolder.claim(path, [...Object.keys(shared), ...entries.map(({ page }) => page)]);
  await writeProducts(folder, title, byOffer);
  for (const [name, text] of Object.entries(shared)) await folder.write(name, text);
  return { products: new Set(offers.map(({ id }) => id)).size, written: folder.written, removed: folder.removeStale() };
}
