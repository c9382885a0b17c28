import { failure } from "../../../base/diagnostic.ts";
import type { Runner } from "../../task.ts";

export const warehouseRunner: Runner = {
  name: "warehouse sql",
  runsInPlainApply: true,
  accepts: (build) => build.execution?.runtime?.platform === "snowflake",
  plan: () => Promise.reject(failure("build_unsupported", "SQL cannot run on a warehouse yet")),
};
