import { usageError } from "../base/diagnostic.ts";

/** A number from the environment. A value that cannot be read stops the start, rather than lifting a limit. */
export function numberSetting(name: string, fallback: number): number {
  const text = Deno.env.get(name)?.trim();
  if (!text) return fallback;
  if (/^\d+(\.\d+)?$/.test(text)) return Number(text);
  throw usageError("invalid_setting", `${name} must be a number from 0 up, not '${text}'`);
}

export function commaList(text: string): string[] {
  return text.split(",").map((item) => item.trim()).filter(Boolean);
}

export function isLoopback(host: string): boolean {
  return /^(localhost|127(\.\d{1,3}){3}|::1|\[::1\])$/i.test(host);
}

/** An address from the environment. Keys and records must not cross a network in the clear. */
export function urlSetting(name: string): URL | undefined {
  const text = Deno.env.get(name);
  if (!text) return undefined;
  const url = URL.parse(text);
  if (url && (url.protocol === "https:" || url.protocol === "http:" && isLoopback(url.hostname))) return url;
  throw usageError("invalid_setting", `${name} must be an https URL, or an http one on this machine`);
}
