import { usageError } from "../../base/diagnostic.ts";
import { command } from "../command.ts";

export default command({
  brief: "Not available yet",
  examples: ["fluid query"],
  flags: {},
  may: [],
  run: () => Promise.reject(usageError("unavailable", "fluid query is not available yet")),
});
