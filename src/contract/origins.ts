// Where each node of a loaded contract was written. The contract itself stays plain data.
import type { Details, Diagnostic, Position, Severity } from "../base/diagnostic.ts";
import { isCredentialName } from "../base/secrets.ts";

export interface SourceFile {
  path: string;
  text: string;
}

/** The offsets of an entry's key (a list item's start), and of its value if that is a scalar. */
export interface Origin {
  source: SourceFile;
  keyStart: number;
  keyEnd: number;
  valueStart?: number;
  valueEnd?: number;
}

export type Key = string | number;
export type Tree = Record<Key, unknown>;

const origins = new WeakMap<object, Map<string, Origin>>();

export function isTree(value: unknown): value is Tree {
  return value !== null && typeof value === "object";
}

export function isMap(value: unknown): value is Tree {
  return isTree(value) && !Array.isArray(value);
}

/** The origins of a map's or list's entries, by key. */
export function originsOf(node: object): Map<string, Origin> {
  let entries = origins.get(node);
  if (!entries) origins.set(node, entries = new Map());
  return entries;
}

/** A copy of a map or list with each value replaced, which keeps its origins. */
export function mapEntries<T extends object>(node: T, replace: (value: unknown, key: string) => unknown): T {
  const copy = Array.isArray(node)
    ? node.map((item, index) => replace(item, String(index)))
    : Object.fromEntries(Object.entries(node).map(([key, value]) => [key, replace(value, key)]));
  origins.set(copy, new Map(origins.get(node)));
  return copy as T;
}

/** A scalar as it was typed. Numbers keep their form (`1.0`) and all their digits. */
export function writtenText(node: object, key: Key): string | undefined {
  const origin = origins.get(node)?.get(String(key));
  return origin?.valueStart === undefined ? undefined : origin.source.text.slice(origin.valueStart, origin.valueEnd);
}

export function positionIn({ path, text }: SourceFile, start: number, end = start + 1): Position {
  const before = text.slice(0, start).split(/\r\n?|\n/);
  const column = before.at(-1)!.length + 1;
  const excerpt = before.at(-1) + /^[^\r\n]*/.exec(text.slice(start))![0];
  const position = { file: path, line: before.length, column };
  const isSecret = [...excerpt.matchAll(/(\w{1,64})["']?\s*:/g)].some(([, key]) => isCredentialName(key));
  if (isSecret || excerpt.length > 400) return position;
  return { ...position, excerpt, width: Math.max(1, Math.min(end - start, excerpt.length - column + 1)) };
}

export function formatPath(path: readonly Key[]): string {
  const text = path.map((key) => typeof key === "number" ? `[${key}]` : `.${key}`).join("");
  return text.replace(/^\./, "") || "root";
}

/** The position of the value at `path` (or of its key), or else of the nearest thing around it. */
export function locate(root: object, path: readonly Key[], part: "key" | "value" = "value"): Details {
  let node: unknown = root;
  let origin = origins.get(root)?.values().next().value;
  let isExact = false;
  for (const key of path) {
    const next = isTree(node) ? origins.get(node)?.get(String(key)) : undefined;
    isExact = next !== undefined;
    origin = next ?? origin;
    node = isTree(node) ? node[key] : undefined;
  }
  if (!origin) return { path: formatPath(path) };
  const position = isExact && part === "value" && origin.valueStart !== undefined
    ? positionIn(origin.source, origin.valueStart, origin.valueEnd)
    : positionIn(origin.source, origin.keyStart, origin.keyEnd);
  return { path: formatPath(path), ...position };
}

function pathTo(root: unknown, node: object): Key[] | undefined {
  if (root === node) return [];
  if (!isTree(root)) return undefined;
  for (const key in root) {
    const rest = pathTo(root[key], node);
    if (rest) return [Array.isArray(root) ? Number(key) : key, ...rest];
  }
}

/** The position of a node of the contract, or of the value at `keys` below it. */
export function at(contract: object, node: object, ...keys: Key[]): Details {
  const path = pathTo(contract, node);
  if (path) return locate(contract, [...path, ...keys]);
  // A copy, such as `withVariables` makes, has positions but no path.
  return { ...locate(node, keys), path: undefined };
}

export function finding(severity: Severity, code: string, message: string, where: Details, hint?: string): Diagnostic {
  return { code, severity, message, ...where, hint };
}
