import assert from "node:assert/strict";
import * as fc from "fast-check";
import { search } from "./search.ts";

const listing = (name, rest = {}) => ({ id: "p", name, tags: [], columns: "", upstreams: [], ...rest });

Deno.test("a word is found despite any one slip", () => {
  const letter = fc.constantFrom(..."abcdefgé");
  const word = fc.array(letter, { minLength: 5, maxLength: 12 });
  const property = fc.property(word, fc.nat(), letter, (letters, seed, other) => {
    const at = seed % (letters.length - 1);
    const slips = [
      letters.toSpliced(at, 1),
      letters.toSpliced(at, 0, other),
      letters.with(at, other),
      letters.toSpliced(at, 2, letters[at + 1], letters[at]),
    ];
    const [wanted, unrelated] = [listing(`Our ${letters.join("").toUpperCase()}`), listing("Our xyzzy")];
    for (const slip of slips) {
      assert.deepEqual(search([wanted, unrelated], slip.join("")).map((match) => match.listing), [wanted]);
    }
  });
  fc.assert(property, { seed: 7 });
});

Deno.test("any text is a safe query, and finds itself", () => {
  const property = fc.property(
    fc.string({ unit: "grapheme-ascii", minLength: 1 }),
    (text) => search([listing(text)], text).length === 1,
  );
  fc.assert(property, { seed: 7 });
});

Deno.test("a name outranks a column, and a slip is assumed only if nothing matches", () => {
  const [named, inColumn, similar] = [listing("All orders"), listing("x", { columns: "order_id" }), listing("older")];
  const [first, second, ...rest] = search([named, inColumn, similar], "order");
  assert.ok(first.relevance > second.relevance && rest.length === 0);
});
