// @ts-types="@modelcontextprotocol/sdk/server/stdio"
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import process from "node:process";
import type { Gateway } from "../gateway.ts";
import { type Identify, serveClient } from "./server.ts";

const DRAIN_MS = 5000;

const pause = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

/** Serves the client that started us, until it closes either stream or `stop` is raised. */
export async function serveStdio(gateway: Gateway, identify: Identify, stop: AbortSignal): Promise<void> {
  const transport = new StdioServerTransport();
  const ended = new Promise<void>((resolve) => {
    transport.onclose = resolve;
    stop.onabort = () => resolve();
    if (stop.aborted) resolve();
    process.stdin.once("end", resolve);
    process.stdout.on("error", () => resolve());
  });
  await serveClient(gateway, transport, identify);
  await ended;
  process.stdin.pause();
  // The pauses let the last lines reach the gateway, and its last answers reach the stream.
  const answered = pause(0).then(() => gateway.drained()).then(() => pause(0))
    .then(() => new Promise((flushed) => process.stdout.write("", flushed)));
  await Promise.race([answered, pause(DRAIN_MS)]);
}
