import { type Diagnostic, diagnosticsOf } from "../base/diagnostic.ts";
import type { Check } from "../contract/checks/check.ts";
import { runChecks } from "../contract/checks/mod.ts";
import type { Product } from "../contract/model.ts";
import { at, finding } from "../contract/origins.ts";
import { checkProduct, sharedIds } from "../workspace/check_product.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { Unevaluable } from "./rule.ts";
import { parseRule } from "./rules/mod.ts";

export interface Validation {
  file: string;
  /** Absent if the file could not be loaded. */
  product?: Product;
  diagnostics: Diagnostic[];
  seconds: number;
}

const evaluableRules: Check = {
  reads: ["exposes"],
  *run(contract) {
    for (const rule of contract.exposes.flatMap((expose) => expose.contract.dq?.rules ?? [])) {
      try {
        parseRule(rule);
      } catch (error) {
        if (!(error instanceof Unevaluable)) throw error;
        yield finding(
          "warning",
          "rule_not_evaluable",
          `${error.message}, so it will fail`,
          at(contract, rule),
          error.hint,
        );
      }
    }
  },
};

/** A warning about a node that already has a schema error is the same mistake again. */
function withoutRepeats(diagnostics: Diagnostic[]): Diagnostic[] {
  const broken = diagnostics.filter(({ code }) => code === "schema").map(({ path }) => `${path}.`);
  return diagnostics.filter(({ code, path }) =>
    code !== "rule_not_evaluable" || !broken.some((other) => other.startsWith(`${path}.`))
  );
}

async function validateContract(workspace: Workspace, file: string): Promise<Omit<Validation, "seconds">> {
  try {
    const loaded = await workspace.load(file);
    const diagnostics = withoutRepeats([
      ...await checkProduct(workspace, loaded),
      ...runChecks(loaded, [evaluableRules]),
    ]);
    return { file, product: loaded.product, diagnostics: diagnostics.sort((a, b) => (a.line ?? 0) - (b.line ?? 0)) };
  } catch (error) {
    return { file, diagnostics: diagnosticsOf(error) };
  }
}

/** Every check that needs no data, on each of these contracts. */
export async function validateContracts(workspace: Workspace, files: string[]): Promise<Validation[]> {
  const validations: Validation[] = [];
  for (const file of files) {
    const start = performance.now();
    validations.push({ ...await validateContract(workspace, file), seconds: (performance.now() - start) / 1000 });
  }
  const clashes = sharedIds(workspace, files.length > 1 ? validations.flatMap(({ product }) => product ?? []) : []);
  for (const { file, diagnostics } of validations) if (clashes.has(file)) diagnostics.unshift(clashes.get(file)!);
  return validations;
}
