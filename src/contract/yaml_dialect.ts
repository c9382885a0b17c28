// Other FLUID tools read YAML 1.1 with PyYAML, and js-yaml reads YAML 1.2. This closes the gap, so that a contract
// means the same everywhere.
import {
  constructFromEvents,
  CORE_SCHEMA,
  defineScalarTag,
  type Event,
  EVENT_ID,
  floatYaml11Tag,
  intYaml11Tag,
  mergeTag,
  NOT_RESOLVED,
  parseEvents,
  SCALAR_STYLE,
  YAMLException,
} from "js-yaml";

const booleanTag = defineScalarTag("tag:yaml.org,2002:bool", {
  implicit: true,
  implicitFirstChars: [..."tTyYfFnNoO"],
  resolve: (word) =>
    /^([Tt]rue|TRUE|[Yy]es|YES|[Oo]n|ON)$/.test(word) ||
    (/^([Ff]alse|FALSE|[Nn]o|NO|[Oo]ff|OFF)$/.test(word) ? false : NOT_RESOLVED),
  identify: (value) => typeof value === "boolean",
});

/** The tag, except that words which match `text` stay text. */
function narrowed(tag: typeof intYaml11Tag, text: RegExp): typeof tag {
  return { ...tag, resolve: (word, ...rest) => text.test(word) ? NOT_RESOLVED : tag.resolve(word, ...rest) };
}

const JSON_LIKE = CORE_SCHEMA.withTags(mergeTag, booleanTag);
const PYYAML = JSON_LIKE.withTags(
  narrowed(intYaml11Tag, /^[-+]?0.*:/),
  narrowed(floatYaml11Tag, /^([-+]\.\d|[-+]?\._)/),
);

/** How many characters may be parsed again on the way to mending one file. */
const MENDING_BUDGET = 50_000_000;
const OFFSETS = ["start", "valueStart", "valueEnd", "anchorStart", "anchorEnd", "tagStart", "tagEnd"];

interface Padding {
  /** In the text as it was when the spaces went in. */
  offset: number;
  width: number;
}

/**
 * The spaces that would get the parser past this error. PyYAML lets lines within brackets or quotes start in any
 * column, and lets a comment touch what it follows.
 */
function paddingFor({ reason, mark }: YAMLException, text: string): Padding | undefined {
  if (!mark) return undefined;
  if (reason === "deficient indentation") return { offset: mark.position - mark.column, width: 32 };
  if (text[mark.position] === "#" && /["'\]},]/.test(text[mark.position - 1])) {
    return { offset: mark.position, width: 1 };
  }
}

function unpadded(offset: number, paddings: Padding[]): number {
  return paddings.reduceRight((at, padding) => at - Math.max(0, Math.min(at - padding.offset, padding.width)), offset);
}

/** The parser's events, with offsets into `text`. */
export function eventsOf(text: string, maxDepth: number): Event[] {
  const paddings: Padding[] = [];
  let first: YAMLException | undefined;
  let paddedLine = -1;
  while (true) {
    try {
      const events = parseEvents(text, { maxDepth });
      for (const event of first ? events as unknown as Record<string, number>[] : []) {
        for (const key of OFFSETS) if (event[key] > 0) event[key] = unpadded(event[key], paddings);
      }
      return events;
    } catch (error) {
      if (!(error instanceof YAMLException) || !error.mark) throw error;
      first ??= error;
      const padding = paddingFor(error, text);
      if (!padding || paddings.length * text.length > MENDING_BUDGET) {
        // A quote or bracket that is never closed is best shown where the trouble began.
        if (padding || error.mark.line === paddedLine || /flow|quoted/.test(error.reason)) throw first;
        error.mark.position = unpadded(error.mark.position, paddings);
        throw error;
      }
      paddings.push(padding);
      paddedLine = error.mark.line;
      text = text.slice(0, padding.offset) + " ".repeat(padding.width) + text.slice(padding.offset);
    }
  }
}

/** Makes keys such as `on`, `no` and `010` the text that they look like. */
function quoteKeys(events: Event[], text: string): void {
  const outer: (boolean | undefined)[] = [];
  /** Undefined outside a map. */
  let isKey: boolean | undefined;
  for (const event of events) {
    if (event.type === EVENT_ID.POP) {
      isKey = outer.pop();
      continue;
    }
    const isPlainKey = isKey && event.type === EVENT_ID.SCALAR && event.style === SCALAR_STYLE.PLAIN && event.fast;
    if (isPlainKey && text[event.valueStart] !== "<") event.style = SCALAR_STYLE.SINGLE_QUOTED;
    if (isKey !== undefined) isKey = !isKey;
    if (event.type === EVENT_ID.SCALAR || event.type === EVENT_ID.ALIAS) continue;
    outer.push(isKey);
    isKey = event.type === EVENT_ID.MAPPING ? true : undefined;
  }
}

/** The value of each document. Text that starts as JSON does has JSON's numbers, in which `1e3` is one. */
export function documentsOf(events: Event[], text: string): unknown[] {
  quoteKeys(events, text);
  return constructFromEvents(events, { source: text, schema: /^\s*\{\s*"/.test(text) ? JSON_LIKE : PYYAML });
}
