import { cancelRunningWork } from "../base/cleanup.ts";

/** How long a server gets to acknowledge that a query is cancelled. */
const GRACE_MS = 2000;
const DRAIN_MS = 5000;

let stopping: AbortController | undefined;

/** For a command that serves others: the first signal only asks it to stop, and gives it a while to finish its calls. */
export function stopRequest(): AbortSignal {
  return (stopping ??= new AbortController()).signal;
}

/** Makes Ctrl-C and termination cancel running queries and remove unfinished files before the process ends. */
export function exitOnSignals(): void {
  const signals: [Deno.Signal, number][] = [["SIGINT", 130]];
  if (Deno.build.os !== "windows") signals.push(["SIGTERM", 143], ["SIGHUP", 129]);
  for (const [signal, exitCode] of signals) {
    Deno.addSignalListener(signal, async () => {
      interrupted ??= exitCode;
      if (stopping?.signal.aborted === false) {
        stopping.abort();
        await new Promise((resolve) => setTimeout(resolve, DRAIN_MS));
      }
      setTimeout(() => Deno.exit(exitCode), GRACE_MS);
      await cancelRunningWork();
      Deno.exit(exitCode);
    });
  }
}

let interrupted: number | undefined;

/** The exit code that a signal has decided, if one has arrived. */
export function signalExitCode(): number | undefined {
  return interrupted;
}
