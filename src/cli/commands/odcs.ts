import { usageError } from "../../base/diagnostic.ts";
import { command } from "../command.ts";

export default command({
  brief: "Not available yet",
  examples: ["fluid odcs"],
  flags: {},
  may: [],
  run: () => Promise.reject(usageError("unavailable", "fluid odcs is not available yet")),
});
