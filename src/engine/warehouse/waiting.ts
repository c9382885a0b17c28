/** How long an engine gets to acknowledge that we cancel. */
export const CANCEL_MS = 1500;

const LONGEST_PAUSE_MS = 30_000;

/** It ends early, without an error, if the signal aborts. */
export function pause(milliseconds: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const wake = () => (clearTimeout(timer), signal.removeEventListener("abort", wake), resolve());
    const timer = setTimeout(wake, signal.aborted ? 0 : Math.min(milliseconds, LONGEST_PAUSE_MS));
    signal.addEventListener("abort", wake);
  });
}

/** For clients that take no signal: stops waiting for their work when it aborts. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort);
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}

/** For tidying up, such as cancelling: waits a moment for it, and ignores its failure. */
export async function briefly(work: Promise<unknown>): Promise<void> {
  const ended = new AbortController();
  const end = () => ended.abort();
  work.then(end, end);
  await pause(CANCEL_MS, ended.signal);
}
