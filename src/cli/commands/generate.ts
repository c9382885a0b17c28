import { usageError } from "../../base/diagnostic.ts";
import { command } from "../command.ts";

export default command({
  brief: "Not available yet",
  examples: ["fluid generate"],
  flags: {},
  may: [],
  run: () => Promise.reject(usageError("unavailable", "fluid generate is not available yet")),
});
