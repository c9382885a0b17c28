import { failure } from "../../../base/diagnostic.ts";
import { patternPath } from "../../../base/glob.ts";
import { type Acquisition, columnsOf } from "../../../contract/model.ts";
import { at } from "../../../contract/origins.ts";
import { withVariables } from "../../../contract/variables.ts";
import { formatOfName } from "../../../engine/duckdb/read/source.ts";
import { inputFiles, inputPattern } from "../../../workspace/path_guard.ts";
import { exposesWrittenBy, outputFor } from "../../outputs.ts";
import type { Runner } from "../../task.ts";

export const acquisitionRunner: Runner = {
  name: "acquisition",
  runsInPlainApply: false,
  accepts: (build) => build.pattern === "acquisition" && (build.engine ?? "duckdb") === "duckdb",

  // deno-lint-ignore require-await
  async plan(build, { product }) {
    const where = (...keys: string[]) => at(product.contract, build, "properties", ...keys);
    const properties = withVariables(product, build).properties as Acquisition;
    const { source } = properties;
    if (source.kind !== "filesystem" || source.mode !== "full_refresh" || properties.quality) {
      throw failure(
        "build_unsupported",
        `This ${source.mode} build from ${source.kind} is not supported`,
        where("source"),
      );
    }
    const uri = source.connection?.uri ?? source.streams?.[0] ?? "";
    const files = inputPattern(product, uri);
    const format = formatOfName(source.reader?.format ?? uri) ?? "csv";
    const [expose] = exposesWrittenBy(product, build);
    const output = outputFor({ product, expose }, build);
    return {
      inputs: [{ name: source.streams?.[0] ?? expose.exposeId, from: patternPath(files), files }],
      outputs: [output],
      definition: properties,
      async run(context) {
        const { openSession } = await import("../../../engine/duckdb/engine.ts");
        const { readFiles } = await import("../../../engine/duckdb/read/mod.ts");
        const { stage } = await import("../../landing.ts");
        const matched = inputFiles(product, files, () => where("source", "connection", "uri"));
        const input = { files: matched, format, declared: columnsOf(expose), options: source.reader?.options };
        using db = await openSession(product, [input]);
        return { staged: [await stage(db, await readFiles(db, input), output, context)] };
      },
    };
  },
};
