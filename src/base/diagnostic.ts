export type Severity = "error" | "warning" | "note";

/** A place in a text file. Lines and columns count from 1. */
export interface Position {
  file: string;
  line: number;
  column: number;
  /** The line's text, left out where it may hold a secret or a personal value. */
  excerpt?: string;
  /** How many characters of the excerpt to underline. */
  width?: number;
}

/** One finding for the user: what is wrong, where, and what to do about it. */
export interface Diagnostic extends Partial<Position> {
  code: string;
  severity: Severity;
  message: string;
  /** The place in the contract, such as `exposes[0].binding`. */
  path?: string;
  hint?: string;
}

export type Details = Omit<Diagnostic, "code" | "severity" | "message">;

/** The one error type that reaches the user without a stack trace. */
export class FluidError extends Error {
  constructor(readonly diagnostics: Diagnostic[], readonly exitCode: 1 | 2 = 1) {
    super(diagnostics.map((diagnostic) => diagnostic.message).join("\n"));
  }

  get code(): string {
    return this.diagnostics[0].code;
  }
}

export function failure(code: string, message: string, details: Details = {}): FluidError {
  return new FluidError([{ code, severity: "error", message, ...details }]);
}

/** A mistake in how the command was called. It exits 2. */
export function usageError(code: string, message: string, details: Details = {}): FluidError {
  return new FluidError([{ code, severity: "error", message, ...details }], 2);
}

export function isError(diagnostic: Diagnostic): boolean {
  return diagnostic.severity === "error";
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The diagnostics of an expected failure. Anything else is a fault of ours, and is thrown on. */
export function diagnosticsOf(error: unknown): Diagnostic[] {
  if (error instanceof FluidError) return error.diagnostics;
  throw error;
}
