import { usageError } from "../../base/diagnostic.ts";
import { command } from "../command.ts";

export default command({
  brief: "Not available yet",
  examples: ["fluid product-new"],
  flags: {},
  may: [],
  run: () => Promise.reject(usageError("unavailable", "fluid product-new is not available yet")),
});
