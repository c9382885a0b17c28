// A throwaway imitation of AWS, on loopback.
import { join } from "node:path";
import { freePort, pythonTool, QUIET_TOOLS } from "../tools.ts";

export interface Moto extends AsyncDisposable {
  endpoint: string;
  /** The variables that send an AWS client there, with made-up credentials. */
  env: Record<string, string>;
}

export async function startMoto(): Promise<Moto> {
  const bin = await pythonTool("moto", ["moto[server]==5.2.7"]);
  const port = freePort();
  const endpoint = `http://127.0.0.1:${port}`;
  const server = new Deno.Command(join(bin, "moto_server"), {
    args: ["--host", "127.0.0.1", "--port", String(port)],
    env: QUIET_TOOLS,
    stdout: "null",
    stderr: "null",
  }).spawn();
  let hasExited = false;
  const exit = server.status.then(() => hasExited = true);
  const answers = () => fetch(`${endpoint}/moto-api/data.json`).then((reply) => reply.text(), () => undefined);
  while (await answers() === undefined) {
    if (hasExited) throw new Error("moto_server stopped before it answered");
    await new Promise((resolve) => setTimeout(resolve, 200));
  }
  return {
    endpoint,
    env: {
      AWS_ENDPOINT_URL: endpoint,
      AWS_ACCESS_KEY_ID: "test-only-id",
      AWS_SECRET_ACCESS_KEY: "test-only-key",
      AWS_REGION: "us-east-1",
      AWS_EC2_METADATA_DISABLED: "true",
    },
    async [Symbol.asyncDispose]() {
      if (!hasExited) server.kill();
      await exit;
    },
  };
}
