import { main } from "./src/cli/app.ts";
import { signalExitCode } from "./src/cli/interrupts.ts";

const exitCode = await main(Deno.args);
Deno.exit(signalExitCode() ?? exitCode);
