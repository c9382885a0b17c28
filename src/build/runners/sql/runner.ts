import { failure } from "../../../base/diagnostic.ts";
import type { EmbeddedLogic } from "../../../contract/model.ts";
import { at } from "../../../contract/origins.ts";
import { withVariables } from "../../../contract/variables.ts";
import { exposesWrittenBy, outputFor } from "../../outputs.ts";
import type { Runner } from "../../task.ts";
import { declaredInputs, exposeInputs } from "./inputs.ts";

export const sqlRunner: Runner = {
  name: "sql",
  runsInPlainApply: true,
  accepts: (build) => build.pattern === "embedded-logic" && typeof build.properties?.sql === "string",

  async plan(build, context) {
    const { product } = context;
    const { sql, language = "sql", parameters } = withVariables(product, build.properties as EmbeddedLogic);
    const platform = build.execution?.runtime?.platform ?? "local";
    if (language !== "sql" || platform !== "local") {
      const message = `Embedded ${language} on ${platform} is not supported`;
      throw failure("build_unsupported", message, at(product.contract, build, "properties", "language"));
    }
    const declared = declaredInputs(build, parameters?.inputs, context);
    const inputs = [...declared, ...await exposeInputs(build, [sql], declared.map(({ name }) => name), context)];
    const outputs = exposesWrittenBy(product, build).map((expose) => outputFor({ product, expose }, build));
    return {
      inputs,
      outputs,
      definition: [sql, parameters],
      run: async (run) =>
        await (await import("./execute.ts")).executeSql({ product, build, sql, inputs, outputs }, run),
    };
  },
};
