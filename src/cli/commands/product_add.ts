import { usageError } from "../../base/diagnostic.ts";
import { command } from "../command.ts";

export default command({
  brief: "Not available yet",
  examples: ["fluid product-add"],
  flags: {},
  may: [],
  run: () => Promise.reject(usageError("unavailable", "fluid product-add is not available yet")),
});
