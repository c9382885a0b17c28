import { usageError } from "../../base/diagnostic.ts";
import { command } from "../command.ts";

export default command({
  brief: "Not available yet",
  examples: ["fluid schema"],
  flags: {},
  may: [],
  run: () => Promise.reject(usageError("unavailable", "fluid schema is not available yet")),
});
