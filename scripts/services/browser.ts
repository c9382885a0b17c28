import { type Browser, chromium } from "playwright-core";
import { debianTool } from "../tools.ts";

/** Headless Chromium that makes no request of its own. Declare it with `await using`. */
export async function launchBrowser(): Promise<Browser> {
  return await chromium.launch({
    executablePath: await debianTool("chromium"),
    timeout: 180_000,
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--no-first-run",
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-sync",
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ],
  });
}
