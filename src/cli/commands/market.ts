import { usageError } from "../../base/diagnostic.ts";
import { command } from "../command.ts";

export default command({
  brief: "Not available yet",
  examples: ["fluid market"],
  flags: {},
  may: [],
  run: () => Promise.reject(usageError("unavailable", "fluid market is not available yet")),
});
