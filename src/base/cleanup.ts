const pending = new Set<() => void>();

/**
 * Runs `cleanup` when the result is disposed, or when the process ends first (Ctrl-C included).
 * It must be synchronous, because the process exits straight afterwards.
 */
export function cleanUpLater(cleanup: () => void): Disposable {
  pending.add(cleanup);
  return {
    [Symbol.dispose]() {
      if (pending.delete(cleanup)) cleanup();
    },
  };
}

addEventListener("unload", () => {
  for (const cleanup of [...pending].reverse()) cleanup();
});

const cancellers = new Set<() => Promise<unknown>>();

/** Runs `cancel` if the user interrupts before the result is disposed. For work that a server would carry on with. */
export function cancelOnInterrupt(cancel: () => Promise<unknown>): Disposable {
  cancellers.add(cancel);
  return { [Symbol.dispose]: () => void cancellers.delete(cancel) };
}

export async function cancelRunningWork(): Promise<void> {
  await Promise.allSettled([...cancellers].map((cancel) => cancel()));
}
