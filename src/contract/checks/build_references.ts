import { suggestChoice } from "../../base/words.ts";
import type { MultiStage } from "../model.ts";
import { at, finding } from "../origins.ts";
import type { Check } from "./check.ts";

/** A build's `outputs` and `dependencies` must name things that the contract has. */
export const buildReferences: Check = {
  reads: ["builds", "exposes"],
  *run(contract) {
    const builds = contract.builds ?? [];
    const exposeIds = contract.exposes.map((expose) => expose.exposeId);
    const buildIds = builds.flatMap((build) => build.id ?? []);
    for (const build of builds) {
      const stages = build.pattern === "multi-stage" ? (build.properties as MultiStage | undefined)?.stages : undefined;
      const intermediate = stages?.flatMap((stage) => stage.outputs ?? []) ?? [];
      for (const [index, output] of (build.outputs ?? []).entries()) {
        if (exposeIds.includes(output) || intermediate.includes(output)) continue;
        const where = at(contract, build, "outputs", index);
        yield finding(
          "error",
          "unknown_output",
          `The output '${output}' is not an expose`,
          where,
          suggestChoice(output, exposeIds),
        );
      }
      for (const dependency of build.dependencies ?? []) {
        const { buildId } = dependency;
        if (buildId === undefined || buildIds.includes(buildId)) continue;
        const where = at(contract, dependency, "buildId");
        yield finding(
          "error",
          "unknown_build",
          `There is no build '${buildId}'`,
          where,
          suggestChoice(buildId, buildIds),
        );
      }
    }
  },
};
