import { basename } from "pathe";
import { failure, FluidError, messageOf } from "../../../../base/diagnostic.ts";
import type { Job } from "../job.ts";
import { setting, unescaped } from "./connection.ts";
import { saveToScratch } from "./scratch.ts";

const SILENCE_SECONDS = 60;

/** With a user, Basic; a secret alone is a bearer token. `fetch` drops it on a redirect to another origin. */
function authorization(job: Job, url: URL, password = unescaped(url.password)): Record<string, string> {
  const user = setting(job, "user") ?? unescaped(url.username);
  if (user) return { authorization: `Basic ${new TextEncoder().encode(`${user}:${password}`).toBase64()}` };
  return password ? { authorization: `Bearer ${password}` } : {};
}

function refuseUnlessData(response: Response): void {
  if (response.status !== 200) throw new Error(`the server answered ${response.status} ${response.statusText}`);
  if (/rel="?next\b/.test(response.headers.get("link") ?? "")) {
    throw new Error("the server sent only the first of several pages, and paging is not supported");
  }
}

/** Saves the whole answer to a scratch file. `from` is the URL as it may be shown. */
export async function download(job: Job, url: URL, from: string, password?: string) {
  const stop = new AbortController();
  let timer: ReturnType<typeof setTimeout> | undefined;
  const expectMore = () => {
    clearTimeout(timer);
    timer = setTimeout(() => stop.abort(new Error(`no answer for ${SILENCE_SECONDS} s`)), SILENCE_SECONDS * 1000);
  };
  async function* bodyOf(response: Response) {
    let isFirst = true;
    for await (const chunk of response.body ?? []) {
      expectMore();
      if (isFirst && /^\s*<(!doctype )?html/i.test(new TextDecoder().decode(chunk.subarray(0, 200)))) {
        throw new Error("the server sent a web page, not data");
      }
      isFirst = false;
      yield chunk;
    }
  }
  try {
    expectMore();
    const response = await fetch(from + url.search, {
      headers: authorization(job, url, password),
      signal: stop.signal,
    });
    refuseUnlessData(response);
    const mediaType = (response.headers.get("content-type") ?? "").split(";")[0].trim();
    return { file: await saveToScratch(basename(url.pathname), bodyOf(response)), mediaType };
  } catch (error) {
    if (error instanceof FluidError) throw error;
    const cause = messageOf((error as Error).cause ?? error).replace(/^.*? for url \(\S*\): /, "").trim();
    throw failure("source_unreachable", `Cannot download ${from}: ${cause}`, job.where("source", "connection"));
  } finally {
    clearTimeout(timer);
    stop.abort();
  }
}
