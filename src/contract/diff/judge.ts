import type { Expose } from "../model.ts";

export interface Judgement {
  /** Whether a consumer, or the people in the data, could be harmed. */
  breaking: boolean;
  /** Set where sensitive data is less protected than it was. Such a change is also breaking. */
  losesProtection?: boolean;
  message: string;
}

/** One place at which two contracts differ. A side that lacks it is undefined. */
export interface Difference<Value> {
  before?: Value;
  after?: Value;
  /** The last key of its path, or the name of a list item. */
  name: string;
  /** The name of the nearest list item around it, such as a column. */
  owner: string;
  /** Both versions of the expose around it. Outside `exposes`, it is not set. */
  exposes: { before: Expose; after: Expose };
}

/** Judges a difference as a whole, or returns undefined to have its parts judged one by one. */
// deno-lint-ignore no-explicit-any
export type Judge<Value = any> = (difference: Difference<Value>) => Judgement | Judgement[] | undefined;

/** Judges by glob over the path, in which a list item is `#`: `exposes/#/qos/*`. The first match is asked. */
export type Judges = Record<string, Judge>;

export const safe = (message: string): Judgement => ({ breaking: false, message });
export const breaking = (message: string): Judgement => ({ breaking: true, message });
export const unprotected = (message: string): Judgement => ({ breaking: true, losesProtection: true, message });

/** What happened to a value that is safe to show. */
export function transition({ name, before, after }: Pick<Difference<unknown>, "name" | "before" | "after">): string {
  if (before === undefined) return `${name} is now ${after}`;
  return after === undefined ? `${name} was ${before}, and is gone` : `${name} changed from ${before} to ${after}`;
}

/** What happened, without the values, which may be long, secret or personal. */
export function event({ name, before, after }: Pick<Difference<unknown>, "name" | "before" | "after">): string {
  return `${name} was ${before === undefined ? "added" : after === undefined ? "removed" : "changed"}`;
}

/** For a promise that gets stronger as `strength` grows. One that is dropped, or cannot be compared, is broken. */
export function promise<Value>(strength: (value: Value) => number): Judge<Value> {
  return (difference) => {
    const { before, after } = difference;
    const holds = before === undefined || (after !== undefined && strength(after) >= strength(before));
    return holds ? safe(transition(difference)) : breaking(`${transition(difference)}: a weaker guarantee`);
  };
}

export const rankIn = (order: string) => (value: string) => order.split(" ").indexOf(value);

/** The items of `list` that `other` lacks. */
export function lacking<T>(list: T[] = [], other: T[] = []): T[] {
  const others = new Set(other);
  return list.filter((item) => !others.has(item));
}

/** For a named thing that consumers use: adding it is safe, and removing it is not. */
export const offered = (noun: string): Judge => (difference) => {
  const { name, before, after } = difference;
  if (before && after) return undefined;
  return (after ? safe : breaking)(event({ ...difference, name: `${noun} '${name}'` }));
};
