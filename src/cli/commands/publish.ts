import { usageError } from "../../base/diagnostic.ts";
import { command } from "../command.ts";

export default command({
  brief: "Not available yet",
  examples: ["fluid publish"],
  flags: {},
  may: [],
  run: () => Promise.reject(usageError("unavailable", "fluid publish is not available yet")),
});
