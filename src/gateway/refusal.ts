export type RefusalKind =
  | "AgentPolicyDenied"
  | "RateLimitExceeded"
  | "TokenBudgetExceeded"
  | "CircuitOpen"
  | "ToolNotAllowed"
  | "QueryValidationError"
  | "QueryTimeout"
  | "QueryCancelled"
  | "MemoryLimitExceeded"
  | "ResultTooLarge"
  | "DataUnavailable"
  | "EngineError"
  | "AuditUnavailable";

/** A failure in words that are safe to send to an agent. No other error's text leaves the server. */
export class Refusal extends Error {
  constructor(readonly kind: RefusalKind, message: string, readonly reason?: string) {
    super(message);
  }

  envelope(tool: string) {
    return { error: this.kind, tool, reason: this.reason, message: this.message };
  }
}

/** A call that the agent can correct. The message says how. */
export function invalid(message: string): Refusal {
  return new Refusal("QueryValidationError", message);
}

export function unknownName(kind: string, name: string, known: string[]): Refusal {
  return invalid(`Unknown ${kind} '${name}'; known: [${known.map((one) => `'${one}'`).join(", ")}]`);
}
