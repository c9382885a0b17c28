import { usageError } from "../../base/diagnostic.ts";
import { command } from "../command.ts";

export default command({
  brief: "Not available yet",
  examples: ["fluid completions"],
  flags: {},
  may: [],
  run: () => Promise.reject(usageError("unavailable", "fluid completions is not available yet")),
});
