// Runs an emulator that is a Python program, on loopback.
import { freePort, QUIET_TOOLS } from "../tools.ts";

export interface Emulator extends AsyncDisposable {
  origin: string;
}

/** `program` gets the port and a scratch folder as its arguments. */
export async function startEmulator(python: string, program: string): Promise<Emulator> {
  const [port, folder] = [freePort(), Deno.makeTempDirSync({ prefix: "fluid-emulator-" })];
  const origin = `http://127.0.0.1:${port}`;
  const server = new Deno.Command(python, {
    args: ["-c", program, String(port), folder],
    cwd: folder,
    env: { ...QUIET_TOOLS, SNOWFLAKE_DISABLE_PLATFORM_DETECTION: "true", TZ: "UTC" },
    stdout: "null",
    stderr: "piped",
  }).spawn();
  let log: string | undefined;
  const exit = new Response(server.stderr).text().then((text) => log = text);
  while (await fetch(origin).then((reply) => reply.text(), () => undefined) === undefined) {
    if (log !== undefined) throw new Error(`The emulator stopped before it answered:\n${log}`);
    await new Promise((resolve) => setTimeout(resolve, 200));
  }
  return {
    origin,
    async [Symbol.asyncDispose]() {
      if (log === undefined) server.kill("SIGKILL");
      await Promise.all([exit, server.status]);
      Deno.removeSync(folder, { recursive: true });
    },
  };
}
