import type { Command, CommandGroup } from "../command.ts";

/** In the order of the help. Only the one that runs is loaded. */
export const COMMANDS: Record<string, () => Promise<{ default: Command | CommandGroup }>> = {
  validate: () => import("./validate.ts"),
  plan: () => import("./plan.ts"),
  apply: () => import("./apply.ts"),
  test: () => import("./test.ts"),
};
