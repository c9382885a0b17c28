import { fillCatalog } from "../../scripts/bench/catalog.ts";
import { launchBrowser } from "../../scripts/services/browser.ts";
import { exampleSite } from "../../scripts/site_example.ts";
import { assert, contract, expose, Sandbox } from "../harness.ts";

const MARKUP = `</script></title>"'><img src=x onerror="document.title='run'">&amp;`;

/** The site in an offline browser. Disposing of it asserts that nothing went wrong or left the site. */
async function visit(box) {
  const browser = await launchBrowser();
  const page = await browser.newPage({ offline: true });
  page.setDefaultTimeout(60_000);
  const [root, complaints] = [`file://${box.path("site")}/`, []];
  page.on("request", (request) => request.url().startsWith(root) || complaints.push(request.url()));
  page.on("console", (message) => complaints.push(message.text()));
  page.on("pageerror", (error) => complaints.push(error.message));
  return {
    page,
    open: (path) => page.goto(root + path),
    counts: (text) => page.getByRole("status").getByText(text, { exact: true }).waitFor(),
    heading: (name) => page.getByRole("heading", { level: 1, name, exact: true }).waitFor(),
    async [Symbol.asyncDispose]() {
      await browser.close();
      assert.deepEqual(complaints, []);
    },
  };
}

Deno.test("the site works from disk", async (t) => {
  using box = new Sandbox();
  await exampleSite(box.dir, 4, box.env);
  await using site = await visit(box);
  const { page, open, counts, heading } = site;
  const cards = () => page.locator("#products h2").allInnerTexts();

  await t.step("search forgives a slip, combines with filters, and survives going back", async () => {
    await open("index.html");
    await counts("8 products");
    await page.keyboard.press("/");
    await page.keyboard.type("revenu daliy");
    await page.getByLabel("Layer").selectOption("gold");
    await counts("1 result");
    await page.getByRole("searchbox").press("Enter");
    await page.keyboard.press("Enter");
    await heading("Daily revenue");
    await page.goBack();
    await counts("1 result");
    assert.equal(await page.getByRole("searchbox").inputValue(), "revenu daliy");
    await page.getByRole("button", { name: "Clear" }).click();
    await counts("8 products");
    await page.getByLabel("Quality").selectOption("failing");
    await counts("2 results");
    await page.getByLabel("Quality").selectOption("1");
    await counts("6 results");
    await page.getByRole("searchbox").fill("transit_days");
    await counts("1 result");
    assert.deepEqual(await cards(), ["On-time delivery"]);
    await page.getByRole("searchbox").fill("zebra");
    await page.getByText("No product matches").waitFor();
  });

  await t.step("the graph runs from left to right, and leads to each product's story", async () => {
    await open("lineage.html");
    assert.deepEqual([await page.locator(".node").count(), await page.locator(".canvas path").count()], [8, 9]);
    const node = (name) => page.locator(".node", { hasText: name });
    const [source, result] = [await node("Parcels").boundingBox(), await node("Deliveries").boundingBox()];
    assert.ok(source.x + source.width < result.x);
    await node("Order facts").focus();
    assert.equal(await page.locator("path.lit").count(), 5);
    await page.keyboard.press("Enter");
    await heading("Order facts");
    assert.equal(
      await page.locator(".columns").getAttribute("aria-label"),
      "Quality, oldest first: 86%, 100%, 100%, 100%",
    );
    assert.equal(await page.locator(".stats time").innerText(), "2 hours ago");
    await page.getByLabel("Copy: Build on it").click();
    await page.getByText("Copied").waitFor();
    await node("Daily revenue").click();
    await page.getByText("Open in the graph").and(page.locator("[href*=daily_revenue]")).click();
    await counts("4 products");
  });

  await t.step("it also works from a web server, and can be read without scripts", async () => {
    await using server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, ({ url }) => {
      const type = { html: "text/html", css: "text/css", js: "text/javascript" }[url.split(".").at(-1)];
      return new Response(box.read(new URL(url).pathname), { headers: { "content-type": type } });
    });
    for (const javaScriptEnabled of [true, false]) {
      await using served = await page.context().browser().newPage({ javaScriptEnabled });
      await served.goto(`http://127.0.0.1:${server.addr.port}/site/index.html`);
      assert.equal(await served.getByRole("searchbox").isVisible(), javaScriptEnabled);
      await served.getByRole("link", { name: "Parcels" }).click();
      await served.getByText("3 of 4", { exact: true }).waitFor();
    }
  });

  await t.step("it follows the system's theme or the reader's, and fits a phone", async () => {
    const isDark = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor.match(/\d+/)[0] < 50);
    assert.equal(await isDark(), false);
    await page.emulateMedia({ colorScheme: "dark" });
    assert.equal(await isDark(), true);
    await page.getByLabel("Dark theme").press("Enter");
    await page.setViewportSize({ width: 340, height: 700 });
    for (const path of ["index.html", "lineage.html", "products/silver.sales.order_facts.html"]) {
      await open(path);
      assert.deepEqual([await isDark(), await page.evaluate(() => document.documentElement.scrollWidth)], [false, 340]);
    }
  });
});

Deno.test("markup in a contract stays text, and only web and mail addresses become links", async () => {
  const data = expose("data", { n: { type: "VARCHAR", description: MARKUP } }, { description: MARKUP });
  const odd = contract("Odd", {
    name: MARKUP,
    description: MARKUP,
    metadata: {
      owner: { team: MARKUP, email: "team@example.com", slack: "data:text/html,x", oncall: "//example.com" },
    },
    docs: { homepage: " JavaScript:alert(1)", runbook: "https://example.com/run?a=1&b=2", dictionary: "file:///x" },
    consumes: [{ productId: "absent", exposeId: "data" }],
    exposes: [data],
  });
  using box = new Sandbox({ "contract.fluid.yaml": odd });
  await box.succeeds("docs", "--out", "site", "--title", MARKUP);
  await using site = await visit(box);
  const { page, open, heading } = site;
  for (const [path, link] of [["index.html", "#products a"], ["lineage.html", ".node[href] strong"]]) {
    await open(path);
    assert.deepEqual([await page.locator(link).innerText(), await page.locator("img").count()], [MARKUP, 0]);
    await page.locator(link).click();
    await page.waitForURL(/products/);
    await heading(MARKUP);
  }
  assert.deepEqual([await page.title(), await page.locator("img").count()], [`${MARKUP} · ${MARKUP}`, 0]);
  assert.deepEqual(await page.locator(".prose").allInnerTexts(), [MARKUP, MARKUP]);
  const links = await page.evaluate(() => [...document.links].map((link) => link.getAttribute("href")));
  assert.deepEqual(links.filter((link) => !/^(\.\.\/|#)/.test(link)), ["mailto:team@example.com", odd.docs.runbook]);
  await page.locator(".facts").getByRole("link", { name: MARKUP }).click();
  await site.counts("1 result");
});

Deno.test("a large catalog has a usable index and graph", async () => {
  const size = Deno.env.get("FLUID_TEST_FULL") ? 10_000 : 1000;
  using box = new Sandbox();
  fillCatalog(box.path("catalog"), size);
  await box.succeeds("docs", "--out", "site", "--catalogs", "local:catalog");
  await using site = await visit(box);
  const { page, open, counts } = site;
  await open("index.html");
  await counts(`${size.toLocaleString("en")} products`);
  await page.getByText("Show more").click();
  assert.equal(await page.locator("#products li").count(), 96);
  await open("lineage.html");
  await counts("Only 100 products fit. Search or filter to see the others.");
  await page.getByRole("searchbox").fill("_997");
  await page.locator(".node.chosen[href$='_997.html']").click();
  await page.waitForURL(/_997\.html/);
  assert.equal(await page.locator(".node").count(), 3);
});
