// Streamable HTTP at /mcp. Every request is checked and authenticated; a session holds only the protocol's state.
// @ts-types="@modelcontextprotocol/sdk/server/webStandardStreamableHttp"
import { WebStandardStreamableHTTPServerTransport as Transport } from "@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js";
import { failure, messageOf } from "../../base/diagnostic.ts";
import type { Gateway } from "../gateway.ts";
import { isLoopback } from "../settings.ts";
import type { AuthSettings } from "./auth.ts";
import { type Identify, serveClient } from "./server.ts";
import { verifierOf } from "./tokens.ts";

const MAX_SESSIONS = 1000;
const MAX_BODY_BYTES = 256 * 1024;

export interface HttpOptions {
  host: string;
  port: number;
  /** Other names by which clients reach the server, such as a proxy's. */
  allowedHosts: string[];
  auth: AuthSettings;
  stop: AbortSignal;
  onListen(url: string): void;
}

function problem(status: number, error: string, message: string, headers?: HeadersInit): Response {
  return Response.json({ error, message }, { status, headers });
}

/** Stops a web page from reaching the server through a browser, whether directly or by rebinding its own name. */
function checkHostAndOrigin({ headers }: Request, { host, allowedHosts }: HttpOptions): Response | undefined {
  const isListed = (name: string) =>
    isLoopback(name) || [host, ...allowedHosts].some((one) => one.toLowerCase() === name);
  const target = URL.parse(`http://${headers.get("host") ?? ""}`);
  const isOwnAddress = !isLoopback(host) && /^[\d.]+$|^\[/.test(target?.hostname ?? "");
  if (!target || !isListed(target.hostname) && !isOwnAddress) {
    return problem(403, "forbidden", "This Host is not allowed. The server's --allowed-hosts can add it.");
  }
  const origin = headers.get("origin");
  if (origin !== null && !isListed(URL.parse(origin)?.hostname ?? "")) {
    return problem(403, "forbidden", "This Origin is not allowed. The server's --allowed-hosts can add it.");
  }
}

/** Clients seldom end their sessions, so the longest unused one makes way for a new one. */
class Sessions {
  readonly #open = new Map<string, { transport: Transport; owner?: string }>();

  constructor(private readonly gateway: Gateway, private readonly identify: Identify) {}

  find(id: string, owner?: string): Transport | undefined {
    const session = this.#open.get(id);
    if (!session || session.owner !== owner) return undefined;
    this.#open.delete(id);
    this.#open.set(id, session);
    return session.transport;
  }

  async start(owner?: string): Promise<Transport> {
    const transport: Transport = new Transport({
      sessionIdGenerator: () => crypto.randomUUID(),
      enableJsonResponse: true,
      maxRequestBodySize: MAX_BODY_BYTES,
      onsessioninitialized: async (id) => {
        this.#open.set(id, { transport, owner });
        if (this.#open.size > MAX_SESSIONS) await this.#open.values().next().value!.transport.close();
      },
    });
    transport.onclose = () => this.#open.delete(transport.sessionId!);
    await serveClient(this.gateway, transport, this.identify);
    return transport;
  }
}

/** Serves until `stop` is raised, and then answers the requests under way. */
export async function serveHttp(gateway: Gateway, identify: Identify, options: HttpOptions): Promise<void> {
  const verify = await verifierOf(options.auth);
  const sessions = new Sessions(gateway, identify);

  async function respond(request: Request): Promise<Response> {
    const forbidden = checkHostAndOrigin(request, options);
    if (forbidden) return forbidden;
    const token = /^Bearer +(.+)$/i.exec(request.headers.get("authorization") ?? "")?.[1] ?? "";
    const caller = await verify(token);
    if (!caller) {
      await gateway.turnAway();
      return problem(401, "unauthorized", "A valid bearer token is required.", { "www-authenticate": "Bearer" });
    }
    if (!/^\/mcp\/?$/.test(new URL(request.url).pathname)) return problem(404, "not_found", "The server is at /mcp.");
    // The server never speaks first, so it offers no stream to listen on.
    if (request.method === "GET") return problem(405, "method_not_allowed", "Use POST.", { allow: "POST, DELETE" });

    const id = request.headers.get("mcp-session-id");
    const transport = id === null ? await sessions.start(caller.subject) : sessions.find(id, caller.subject);
    if (!transport) return problem(404, "session_not_found", "There is no such session. Initialize a new one.");
    return transport.handleRequest(request, { authInfo: { token, clientId: "", scopes: [], extra: { ...caller } } });
  }

  const { host, port, stop } = options;
  const address = host.includes(":") ? `[${host}]` : host;
  const onListen = (bound: Deno.NetAddr) => options.onListen(`http://${address}:${bound.port}/mcp`);
  try {
    const server = Deno.serve({ hostname: host, port, onListen }, respond);
    stop.onabort = () => server.shutdown();
    await (stop.aborted ? server.shutdown() : server.finished);
  } catch (error) {
    throw failure("cannot_listen", `Cannot listen on ${address}:${port}: ${messageOf(error)}`, {
      hint: "Choose another --port or --host.",
    });
  }
}
