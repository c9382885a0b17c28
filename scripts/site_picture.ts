// Saves the README's picture of the catalog site. Run `deno task pack` first. Name a folder to keep the example there.
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { ROOT } from "./project.ts";
import { launchBrowser } from "./services/browser.ts";
import { exampleSite } from "./site_example.ts";
import { debianTool } from "./tools.ts";

const FONT = "/usr/share/fonts/opentype/inter";

const folder = resolve(Deno.args[0] ?? Deno.makeTempDirSync());
const site = await exampleSite(folder);
await debianTool("fonts-inter", () => existsSync(FONT) ? FONT : undefined);
await using browser = await launchBrowser();
const page = await browser.newPage({ viewport: { width: 1240, height: 1000 }, deviceScaleFactor: 1.5, offline: true });
await page.goto(pathToFileURL(join(site, "products/silver.sales.order_facts.html")).href);
// A server has no desktop font for `system-ui` to name.
await page.addStyleTag({ content: "body { font-family: Inter; }" });
const { y, height } = (await page.locator(".card:has(.graph)").boundingBox())!;
await page.setViewportSize({ width: 1240, height: Math.ceil(y + height) + 24 });
await page.screenshot({ path: join(ROOT, "docs/images/catalog-site.png") });
if (Deno.args.length === 0) Deno.removeSync(folder, { recursive: true });
