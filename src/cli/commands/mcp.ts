import { usageError } from "../../base/diagnostic.ts";
import { command } from "../command.ts";

export default command({
  brief: "Not available yet",
  examples: ["fluid mcp"],
  flags: {},
  may: [],
  run: () => Promise.reject(usageError("unavailable", "fluid mcp is not available yet")),
});
