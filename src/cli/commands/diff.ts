import { usageError } from "../../base/diagnostic.ts";
import { command } from "../command.ts";

export default command({
  brief: "Not available yet",
  examples: ["fluid diff"],
  flags: {},
  may: [],
  run: () => Promise.reject(usageError("unavailable", "fluid diff is not available yet")),
});
