import { formatSeconds } from "./style.ts";

const FRAMES = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const QUIET_MS = 300;

/** Shows a spinner and the time taken on a terminal's last line, once work has run long enough to need one. */
export function showProgress(label: string): Disposable {
  if (!Deno.stderr.isTerminal()) return { [Symbol.dispose]() {} };
  const write = (text: string) => Deno.stderr.writeSync(new TextEncoder().encode(`\r\x1b[K${text}`));
  const start = performance.now();
  let frame = 0;
  const timer = setInterval(() => {
    const elapsed = performance.now() - start;
    if (elapsed > QUIET_MS) {
      write(`${FRAMES[frame++ % FRAMES.length]} ${label.slice(0, 64)}  ${formatSeconds(elapsed / 1000)}`);
    }
  }, 100);
  return {
    [Symbol.dispose]() {
      clearInterval(timer);
      if (frame > 0) write("");
    },
  };
}
