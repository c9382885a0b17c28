import { isBaselineFile, loadBaseline } from "../../authoring/baseline.ts";
import { impactOf } from "../../authoring/impact.ts";
import { FluidError, isError, usageError } from "../../base/diagnostic.ts";
import { writeText } from "../../base/files.ts";
import { diffContracts } from "../../contract/diff/mod.ts";
import { diffJson, diffText } from "../../report/diff_report.ts";
import { selectContracts } from "../../workspace/selection.ts";
import { command } from "../command.ts";
import { envFlag, formatFlag, text, toggle } from "../flags.ts";
import { openWorkspace } from "../open_workspace.ts";
import { jsonText, notifyAll, print, printJson, style } from "../output.ts";
import { shedUnneeded } from "../permissions.ts";

export default command({
  brief: "Compare a contract with an earlier version, and say what breaks for whom",
  examples: [
    "fluid diff contract.fluid.yaml --baseline HEAD",
    "fluid diff orders --baseline origin/main --fail-on-breaking",
  ],
  args: { name: "CONTRACT", brief: "A contract or its folder (default: the one in this folder)", max: 1 },
  flags: {
    baseline: text("FILE|GIT_REF", "Required. The earlier contract: a file, a git commit, or COMMIT:PATH"),
    "fail-on-breaking": toggle("Exit 1 if a change breaks consumers or takes protection from sensitive data"),
    env: envFlag,
    format: formatFlag,
    out: text("FILE", "Also write the report to this file, as JSON"),
  },
  may: ["write", "run"],

  async run({ baseline, ...flags }, args) {
    if (!baseline) {
      const hint = "Try --baseline HEAD. To compare a contract with its data, run: fluid test";
      throw usageError("usage", "--baseline is required", { hint });
    }
    shedUnneeded(isBaselineFile(baseline) ? [] : ["run"]);
    const workspace = openWorkspace({ env: flags.env });
    const [file, ...others] = await selectContracts(workspace, args);
    if (others.length > 0) throw usageError("usage", `${args[0]} holds several contracts: name one`);
    const { product, diagnostics } = await workspace.load(file);
    if (diagnostics.some(isError)) throw new FluidError(diagnostics.filter(isError));

    const before = (await loadBaseline(baseline, product)).contract;
    const changes = diffContracts(before, product.contract);
    const { affected, warnings } = await impactOf(workspace, product, before.id, changes);
    const comparison = { id: product.contract.id, baseline, changes, affected };
    notifyAll(warnings);
    if (flags.out) writeText(flags.out, `${jsonText(diffJson(comparison))}\n`);
    flags.format === "json" ? printJson(diffJson(comparison)) : print(diffText(comparison, style));
    return !(flags["fail-on-breaking"] && changes.some(({ breaking }) => breaking));
  },
});
