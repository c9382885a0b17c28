import { writeText } from "../../base/files.ts";
import { limitMemory } from "../../engine/duckdb/memory.ts";
import { recordRun } from "../../quality/history.ts";
import { passes, type TestResult } from "../../quality/results.ts";
import { needsToTest, testProduct } from "../../quality/test_product.ts";
import { showProgress } from "../../report/progress.ts";
import { styleFor } from "../../report/style.ts";
import { testJson } from "../../report/test_json.ts";
import { testText } from "../../report/test_text.ts";
import { selectContracts } from "../../workspace/selection.ts";
import { command } from "../command.ts";
import { choice, envFlag, hidden, memoryLimitFlag, text, toggle } from "../flags.ts";
import { openWorkspace } from "../open_workspace.ts";
import { jsonText, notify, print, printJson, safeText, style } from "../output.ts";
import { shedUnneeded } from "../permissions.ts";

export default command({
  brief: "Check data against its contract's columns and quality rules",
  details: "Exits 1 if a rule of severity error or critical fails.",
  examples: ["fluid test contract.fluid.yaml", "fluid test --all --strict --output json"],
  args: { name: "CONTRACT", brief: "Contract files, globs or folders (default: the one in this folder)" },
  flags: {
    all: toggle("Test every product in the workspace"),
    env: envFlag,
    strict: toggle("Fail on warnings too"),
    "no-data": toggle("Check the contract without reading data"),
    scan: toggle("Read the data even where Parquet footers have the answer"),
    output: choice(["text", "json"], "The form of the report (default: text)"),
    "output-file": text("FILE", "Write the report to this file"),
    "memory-limit": memoryLimitFlag,
    "no-cache": hidden(toggle("Has no effect: results are never cached")),
  },
  may: ["write", "ffi", "sys", "net", "run"],
  failureKeys: () => ({ is_valid: false, issues: [], checks: [] }),

  async run(flags, args) {
    const workspace = openWorkspace({ env: flags.env });
    const files = await selectContracts(workspace, args, flags.all);
    shedUnneeded(flags["no-data"] ? [] : await needsToTest(workspace, files));
    if (flags["memory-limit"]) limitMemory(flags["memory-limit"]);

    const results: TestResult[] = [];
    for (const file of files) {
      using _ = showProgress("Testing");
      results.push(await testProduct(workspace, file, { noData: flags["no-data"], scan: flags.scan }));
      await recordRun(results.at(-1)!);
    }

    const json = flags.output === "json" && testJson(results, flags.all || results.length > 1);
    const outputFile = flags["output-file"];
    if (outputFile) {
      const report = json
        ? jsonText(json)
        : safeText(testText(results, flags.strict, styleFor({ isTerminal: () => false })));
      writeText(outputFile, `${report}\n`);
      notify(`Report written to ${outputFile}`);
    }
    json && !outputFile ? printJson(json) : print(testText(results, flags.strict, style));
    return results.every((result) => passes(result, flags.strict));
  },
});
