import { escapeUTF8 } from "entities/escape";
import { withoutSecrets } from "../../base/secrets.ts";
import { withoutControls } from "../style.ts";

/** Markup that is safe to insert as it is. */
export class Html {
  constructor(readonly markup: string) {}
}

/** Text is escaped, lists are joined, and `false`, null and undefined leave nothing. */
export type Content = Html | string | number | false | null | undefined | readonly Content[];

function markupOf(content: Content): string {
  if (content instanceof Html) return content.markup;
  if (Array.isArray(content)) return content.map(markupOf).join("");
  if (content === false || content === null || content === undefined) return "";
  // Secrets go first, since escaping would disguise them.
  return escapeUTF8(
    withoutControls(withoutSecrets(String(content))).replace(/\p{Cs}|[\ufffe\uffff]|\p{Cc}(?<!\s)/gu, "�"),
  );
}

/** A template in which every value stays text. Put attribute values in quotes. */
export function html(strings: TemplateStringsArray, ...values: Content[]): Html {
  return new Html(strings.reduce((markup, string, index) => markup + markupOf(values[index - 1]) + string));
}
