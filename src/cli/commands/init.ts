import { usageError } from "../../base/diagnostic.ts";
import { command } from "../command.ts";

export default command({
  brief: "Not available yet",
  examples: ["fluid init"],
  flags: {},
  may: [],
  run: () => Promise.reject(usageError("unavailable", "fluid init is not available yet")),
});
