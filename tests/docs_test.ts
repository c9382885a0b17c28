import { existsSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { COMMAND_REFERENCE, commandReference } from "../scripts/command_reference.ts";
import { assert, BUILD, EXECUTABLE, ROOT, Sandbox } from "./harness.ts";

const pages = [
  "README.md",
  ...readdirSync(join(ROOT, "docs")).filter((name) => name.endsWith(".md")).map((name) => `docs/${name}`),
];
const textOf = (page) => Deno.readTextFileSync(join(ROOT, page));

for (const page of pages) {
  // The README's commands for a checkout start with npx, and are what runs this test.
  const blocks = [...textOf(page).matchAll(/^```sh\n([^]*?)^```$/gm)].map(([, block]) => block).filter((block) =>
    !/^npx /m.test(block)
  );
  if (blocks.length === 0) continue;
  Deno.test(`the commands in ${page} run`, async () => {
    assert.doesNotMatch(
      blocks.join("\n"),
      /_HOST=|https?:\/\/(?!127\.0\.0\.1)/,
      "Mark a block that needs a server as text",
    );
    using box = Sandbox.fromFixture("shop");
    await box.succeeds("apply", "--all", ...BUILD);
    const env = { ...box.env, PATH: `${dirname(EXECUTABLE)}:${box.env.PATH}` };
    const options = {
      args: ["-exc", blocks.join("\n")],
      cwd: box.dir,
      env,
      clearEnv: true,
      signal: AbortSignal.timeout(180_000),
    };
    const { code, stdout, stderr } = await new Deno.Command("bash", options).output();
    assert.equal(code, 0, [stdout, stderr].map((bytes) => new TextDecoder().decode(bytes).slice(-1500)).join("\n"));
  });
}

Deno.test("links between pages lead somewhere, and the README lists every page", () => {
  const broken = pages.flatMap((page) =>
    [...textOf(page).matchAll(/\]\((?!https?:|#)([^)#]+)/g)].map(([, target]) => target)
      .filter((target) => !existsSync(join(ROOT, dirname(page), target))).map((target) => `${page}: ${target}`)
  );
  assert.deepEqual([broken, pages.slice(1).filter((page) => !textOf("README.md").includes(`(${page})`))], [[], []]);
});

Deno.test("the command reference is current", async () => {
  assert.ok(Deno.readTextFileSync(COMMAND_REFERENCE) === await commandReference(), "Run: deno task docs");
});
