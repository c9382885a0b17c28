import { EngineError } from "./warehouse.ts";

/**
 * For engines that would run several statements from one text, by which a contract's SQL could leave the subquery
 * that we put it in. `tokens` matches the engine's literals, quoted names and comments, and captures its separators.
 */
export function requireOneStatement(sql: string, tokens: RegExp): void {
  const separator = sql.matchAll(tokens).find((token) => token[1])?.[1];
  if (separator) throw new EngineError("statement", `only one SELECT is allowed, and '${separator}' starts another`);
}
