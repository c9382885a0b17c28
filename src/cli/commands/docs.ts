import { join, resolve } from "pathe";
import { failure, usageError } from "../../base/diagnostic.ts";
import { shown } from "../../base/files.ts";
import { counted, suggestChoice } from "../../base/words.ts";
import { catalogsFlag } from "../catalog_flags.ts";
import { command } from "../command.ts";
import { formatFlag, hidden, text, toggle } from "../flags.ts";
import { print, printJson, style } from "../output.ts";

export default command({
  brief: "Write the catalog as a static site",
  details: "The site opens from disk, with no network. Other files in the folder are left alone.\n" +
    "If a catalog cannot be reached, nothing is written.",
  examples: ["fluid docs --out site", `fluid docs --out public --catalogs team --title "Shop data"`],
  flags: {
    out: text("DIR", "The folder to write the site to (required)"),
    title: text("TEXT", "The site's name (default: Data catalog)"),
    catalogs: catalogsFlag,
    env: text("NAME", "Show products as published for this environment"),
    format: formatFlag,
    json: hidden(toggle("The same as --format json")),
  },
  may: ["write", "sys", "net"],

  async run(flags) {
    if (!flags.out) throw usageError("usage", "Say where to write the site", { hint: "Run: fluid docs --out site" });
    const [{ selectCatalogs }, { readMarket }, { writeSite }] = await Promise.all([
      import("../../catalog/market.ts"),
      import("../market_views.ts"),
      import("../../report/site/mod.ts"),
    ]);
    const { offers, isWhole } = await readMarket(selectCatalogs(flags.catalogs?.flat()), flags.env);
    if (!isWhole) {
      throw failure("catalog_unreachable", "The site was not written, as it would lack that catalog's products", {
        hint: "To do without it, name the others with --catalogs.",
      });
    }
    const chosen = offers.filter(({ env }) => flags.env === undefined || env === flags.env);
    if (chosen.length === 0 && offers.length > 0) {
      const hint = suggestChoice(flags.env!, [...new Set(offers.flatMap(({ env }) => env ?? []))]);
      throw failure("env_unknown", `No product is published for the environment '${flags.env}'`, { hint });
    }
    const out = resolve(flags.out);
    const site = await writeSite(out, flags.title || "Data catalog", chosen);
    const index = join(out, "index.html");
    if (flags.json || flags.format === "json") return printJson({ index, ...site }), true;
    const removed = site.removed.length > 0 ? `, and removed ${counted(site.removed.length, "old page")}` : "";
    print(`Wrote a site of ${counted(site.products, "product")}${removed}. Open ${style.cyan(shown(index))}`);
    return true;
  },
});
