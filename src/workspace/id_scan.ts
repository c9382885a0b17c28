import { diagnosticsOf } from "../base/diagnostic.ts";
import { readText, stat } from "../base/files.ts";

const MAX_SCANNED_BYTES = 1024 * 1024;
/** Lines on which a top-level `id` could be given: plainly, in quotes or braces, or by a merge, alias or tag. */
const MAY_GIVE_ID = /^(?:id\b|["'{?<*&!]|--- +\S).*/gm;
/** One whole value, which no indented line continues. */
const PLAIN_ID = /id: +(["']?)([\w.-]+)\1(?: +#.*| *)(?:\r?\n *(?:#.*)?)*(?:\r?\n\w|$)/y;

/** A contract's id, if its text shows it beyond doubt. That is far quicker than parsing. */
export function idInText(text: string): string | undefined {
  const lines = [...text.matchAll(MAY_GIVE_ID)];
  if (lines.length !== 1 || !/^(?:fluidVersion|kind):/m.test(text)) return undefined;
  PLAIN_ID.lastIndex = lines[0].index;
  return PLAIN_ID.exec(text)?.[2];
}

export function scannedId(file: string): string | undefined {
  try {
    return (stat(file)?.size ?? 0) > MAX_SCANNED_BYTES ? undefined : idInText(readText(file));
  } catch (error) {
    return void diagnosticsOf(error);
  }
}
