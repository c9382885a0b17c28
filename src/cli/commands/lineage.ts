import { usageError } from "../../base/diagnostic.ts";
import { command } from "../command.ts";

export default command({
  brief: "Not available yet",
  examples: ["fluid lineage"],
  flags: {},
  may: [],
  run: () => Promise.reject(usageError("unavailable", "fluid lineage is not available yet")),
});
