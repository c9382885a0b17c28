import { basename } from "pathe";
// @ts-types="@types/picomatch"
import picomatch from "picomatch/posix.js";
import { failure } from "../base/diagnostic.ts";
import { wouldMatch } from "../base/glob.ts";
import type { Expose } from "../contract/model.ts";
import { at } from "../contract/origins.ts";
import { isS3Uri } from "../engine/s3/binding.ts";
import type { Step } from "./plan.ts";
import type { Input, Output } from "./task.ts";

/** Whether an input's files or objects would include this output. */
export function isReadBy({ files, from }: Input, { file, to }: Output): boolean {
  if (file) return files !== undefined && wouldMatch(files, file);
  return isS3Uri(from) && isS3Uri(to) && (from === to || picomatch(from.replace(/\/$/, "/*"))(to));
}

/** Links each step to those whose results it needs, and sorts them so that these come first. Ties keep their order. */
export function inDependencyOrder(steps: Step[]): Step[] {
  const byProduct = Map.groupBy(steps, (step) => step.product);
  const byExpose = new Map<Expose, Step[]>();
  for (const step of steps.filter(({ kind }) => kind !== "grant")) {
    for (const { expose } of step.targets) byExpose.set(expose, [...byExpose.get(expose) ?? [], step]);
  }
  const outputs = steps.flatMap((step) => (step.task?.outputs ?? []).map((output) => ({ output, step })));

  const byFileName = Map.groupBy(outputs, ({ output }) => basename(output.to));

  const mustFollow = new Map<Step, Step[]>();
  for (const step of steps) {
    const siblings = byProduct.get(step.product)!;
    const dependencies = (step.build?.dependencies ?? []).flatMap(({ buildId, condition = "success" }) =>
      siblings.filter((other) => other.build && other.name === buildId).map((other) => ({ other, condition }))
    );
    const writers = (step.task?.inputs ?? []).flatMap((input) => {
      if (input.expose) return byExpose.get(input.expose.expose) ?? [];
      const isPlain = input.files && !picomatch.scan(input.files.pattern).isGlob;
      const candidates = isPlain ? byFileName.get(basename(input.from)) ?? [] : outputs;
      return candidates.filter(({ output }) => isReadBy(input, output)).map(({ step }) => step);
    });
    const provisions = step.targets.flatMap(({ expose }) => byExpose.get(expose)!).filter(({ kind }) =>
      kind === "provision"
    );
    const required = dependencies.filter(({ condition }) => condition === "success").map(({ other }) => other);
    step.after = [...new Set([...provisions, ...required, ...writers])].filter((other) => other !== step);
    mustFollow.set(step, [...step.after, ...dependencies.map(({ other }) => other)]);
  }

  const ordered = new Set<Step>();
  function visit(step: Step, chain: Step[]): void {
    if (ordered.has(step)) return;
    if (chain.includes(step)) {
      const cycle = [...chain.slice(chain.indexOf(step)), step].map(({ name }) => name).join(" → ");
      throw failure(
        "dependency_cycle",
        `Dependency cycle among builds: ${cycle}`,
        at(step.product.contract, step.build ?? step.product.contract),
      );
    }
    for (const other of mustFollow.get(step)!) visit(other, [...chain, step]);
    ordered.add(step);
  }
  for (const step of steps) visit(step, []);
  return [...ordered];
}
