// Ranks listings by scanning their text. For a catalog's size that is quicker than building or loading an index.
import type { Listing } from "./listing.ts";

const MAX_TERMS = 16;
/** In a shorter word one slip leaves too little to go by. */
const TYPO_LENGTHS = { least: 4, most: 32 };
const LETTER = String.raw`[a-z0-9\u00c0-\uffff]`;
const WORD_START = `(?<!${LETTER})`;

const FIELDS: [weight: number, text: (listing: Listing) => string][] = [
  [10, (listing) => listing.name],
  [8, (listing) => listing.id],
  [6, (listing) => listing.tags.join(" ")],
  [4, (listing) => listing.domain ?? ""],
  [3, (listing) => listing.columns],
  [2, (listing) => listing.description ?? ""],
];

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
  return `${WORD_START}(?:${slips.join("|")})`;
}

/** How well a listing matches one word: by the fields that hold it, and by whether it stands whole there. */
function scorer(pattern: string, weight = 1): (listing: Listing) => number {
  const [anywhere, atStart, whole] = [pattern, WORD_START + pattern, `${WORD_START}${pattern}s?(?!${LETTER})`]
    .map((source) => new RegExp(source, "i"));
  return (listing) => {
    let score = 0;
    for (const [fieldWeight, textOf] of FIELDS) {
      const text = textOf(listing);
      if (anywhere.test(text)) score += fieldWeight * (whole.test(text) ? 1 : atStart.test(text) ? 0.6 : 0.2);
    }
    return score * weight;
  };
}

/**
 * The listings that hold every word of the query, each with its relevance. A word that no listing holds is taken for a
 * typing slip.
 */
export function search<T extends Listing>(listings: T[], query: string): Map<T, number> {
  const phrase = query.trim().toLowerCase();
  const words = [...new Set(wordsOf(phrase))].slice(0, MAX_TERMS);
  let found = new Map(listings.map((listing) => [listing, 0]));
  for (const word of words.length > 0 ? words : [phrase]) {
    let scoreOf = scorer(RegExp.escape(word));
    const mayBeSlip = word.length >= TYPO_LENGTHS.least && word.length <= TYPO_LENGTHS.most && /\p{L}{2}/u.test(word);
    if (mayBeSlip && !listings.some(scoreOf)) scoreOf = scorer(withOneSlip(word), 0.5);
    const remaining = new Map<T, number>();
    for (const [listing, total] of found) {
      const score = scoreOf(listing);
      if (score > 0) remaining.set(listing, total + score);
    }
    found = remaining;
  }
  for (const [listing, total] of found) {
    const [id, name] = [listing.id.toLowerCase(), listing.name.toLowerCase()];
    if (id === phrase || name === phrase) found.set(listing, total + 1000);
    else if (words.length > 1 && (name.includes(phrase) || id.includes(phrase) || listing.columns.includes(phrase))) {
      found.set(listing, total + 20);
    }
  }
  return found;
}
