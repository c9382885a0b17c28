import { around, lineageOf } from "../../catalog/lineage.ts";
import { offersById, productNotFound, selectCatalogs } from "../../catalog/market.ts";
import { lineageJson, lineageMermaid, lineageTree } from "../../report/lineage.ts";
import { catalogsFlag } from "../catalog_flags.ts";
import { command } from "../command.ts";
import { choice, envFlag, hidden, toggle } from "../flags.ts";
import { readMarket } from "../market_views.ts";
import { print, printJson, style } from "../output.ts";

export default command({
  brief: "Show which products consume which",
  details: "It covers the workspace as it stands, and the catalogs for all other products.",
  examples: ["fluid lineage", "fluid lineage silver.shop.order_summary_v1 --format mermaid"],
  args: { name: "ID", brief: "Show only what this product draws on and feeds", max: 1 },
  flags: {
    format: choice(["tree", "mermaid", "json"], "How to print the graph (default: tree)"),
    json: hidden(toggle("The same as --format json")),
    catalogs: catalogsFlag,
    env: envFlag,
  },
  aliases: { f: "format" },
  may: ["sys", "net"],

  async run(flags, [id]) {
    const workspaceFirst = selectCatalogs(flags.catalogs?.flat())
      .sort((a, b) => Number(b.type === "workspace") - Number(a.type === "workspace"));
    const { offers, isWhole } = await readMarket(workspaceFirst, flags.env);
    const whole = lineageOf(offersById(offers, flags.env).values());
    if (id !== undefined && !whole.products.has(id)) throw productNotFound(id, whole.products.keys());
    const lineage = id === undefined ? whole : around(whole, id);
    if (flags.json || flags.format === "json") printJson(lineageJson(lineage, id));
    else print(flags.format === "mermaid" ? lineageMermaid(lineage, id) : lineageTree(lineage, id, style));
    return isWhole;
  },
});
