import { usageError } from "../../base/diagnostic.ts";
import { command } from "../command.ts";

export default command({
  brief: "Not available yet",
  examples: ["fluid policy"],
  flags: {},
  may: [],
  run: () => Promise.reject(usageError("unavailable", "fluid policy is not available yet")),
});
