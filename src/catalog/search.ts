// Ranks listings by scanning their text. For a catalog's size that is quicker than building or loading an index.
import type { Listing } from "./listing.ts";

const MAX_TERMS = 16;
/** In a shorter word one slip leaves too little to go by. */
const TYPO_LENGTHS = { least: 4, most: 32 };
const LETTER = String.raw`[a-z0-9\u00c0-\uffff]`;

function wordsOf(text: string): string[] {
  return text.toLowerCase().split(/[^\p{L}\p{M}\p{N}]+/u).filter(Boolean);
}

/** A pattern for the word with one letter missing, added, changed or swapped with the next. */
function withOneSlip(word: string): string {
  const slips = [...word].flatMap((letter, index, letters) => {
    const [before, after] = [letters.slice(0, index).join(""), letters.slice(index + 1).join("")];
    return [
      `${before}${LETTER}?${after}`,
      `${before}${LETTER}${letter}${after}`,
      before + (letters[index + 1] ?? "") + letter + letters.slice(index + 2).join(""),
    ];
  });
  return slips.join("|");
}

/** The same letters as `LETTER`, in either case. Past the end of the text there is none. */
function isLetterAt(text: string, index: number): boolean {
  const code = text.charCodeAt(index);
  return code >= 0xc0 || (code >= 48 && code <= 57) || ((code | 32) >= 97 && (code | 32) <= 122);
}

/** How well a text holds a word: 1 if it stands whole, less if it is only part of one, and 0 if it is not there. */
type Fit = (text: string) => number;

function fitOf(text: string, start: number, end: number): number {
  if (isLetterAt(text, start - 1)) return 0.2;
  return isLetterAt(text, text[end] === "s" ? end + 1 : end) ? 0.6 : 1;
}

/** The best that `judge` says of the places where a pattern occurs. */
function bestAmong(pattern: string, judge: (text: string, end: number) => number): Fit {
  const finder = new RegExp(pattern, "gi");
  return (text) => {
    let best = 0;
    for (finder.lastIndex = 0; best < 1 && finder.test(text);) best = Math.max(best, judge(text, finder.lastIndex));
    return best;
  };
}

function exactly(word: string): Fit {
  return bestAmong(RegExp.escape(word), (text, end) => fitOf(text, end - word.length, end));
}

/** One slip spares one half of a word, and halves are far quicker to look for than every possible slip. */
function nearly(word: string): Fit {
  const [slipped, middle] = [new RegExp(withOneSlip(word), "iy"), word.length >> 1];
  return bestAmong(`${word.slice(0, middle)}|${word.slice(middle + 1)}`, (text, end) => {
    let start = end - 1;
    while (isLetterAt(text, start - 1) && end - start <= word.length) start--;
    slipped.lastIndex = start;
    return !isLetterAt(text, start - 1) && slipped.test(text) ? fitOf(text, start, slipped.lastIndex) : 0;
  });
}

function scoreOf(listing: Listing, fit: Fit): number {
  return 10 * fit(listing.name) + 8 * fit(listing.id) + 6 * fit(listing.tags.join(" ")) +
    4 * fit(listing.domain ?? "") + 3 * fit(listing.columns) + 2 * fit(listing.description ?? "");
}

/**
 * The listings that hold every word of the query, each with its relevance. A word that no listing holds is taken for a
 * typing slip.
 */
export function search<T extends Listing>(listings: T[], query: string): { listing: T; relevance: number }[] {
  if (query.trim() === "") return listings.map((listing) => ({ listing, relevance: 0 }));
  const phrase = query.trim().toLowerCase();
  const words = [...new Set(wordsOf(phrase))].slice(0, MAX_TERMS);
  let found = listings.map((listing) => ({ listing, relevance: 0 }));
  for (const word of words.length > 0 ? words : [phrase]) {
    const exact = exactly(word);
    const mayBeSlip = word.length >= TYPO_LENGTHS.least && word.length <= TYPO_LENGTHS.most && /\p{L}{2}/u.test(word);
    const fit = mayBeSlip && !listings.some((listing) => scoreOf(listing, exact)) ? nearly(word) : exact;
    found = found.filter((match) => {
      const score = scoreOf(match.listing, fit);
      match.relevance += score;
      return score > 0;
    });
  }
  for (const match of found) {
    const [id, name] = [match.listing.id.toLowerCase(), match.listing.name.toLowerCase()];
    if (id === phrase || name === phrase) match.relevance += 1000;
    else if (words.length > 1 && [id, name, match.listing.columns].some((text) => text.includes(phrase))) {
      match.relevance += 20;
    }
  }
  return found;
}
