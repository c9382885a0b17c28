import assert from "node:assert/strict";
import * as fc from "fast-check";
import { describeBound } from "./bound.ts";
import { parseRange } from "./range.ts";

const read = (text) => parseRange(text, "age")?.map(describeBound).join(" and ");

Deno.test("every way to write a closed range means the same", async () => {
  const number = fc.integer({ min: -1e6, max: 1e6 }).map((hundredths) => String(hundredths / 100));
  await fc.assert(
    fc.property(number, number, (a, b) => {
      const forms = [
        `${a}..${b}`,
        `${a}-${b}`,
        `${a}, ${b}`,
        `[${a},${b}]`,
        `BETWEEN ${a} AND ${b}`,
        `min: ${a}, max: ${b}`,
      ];
      for (const text of [...forms, `>=${a},<=${b}`, `${a} <= age <= ${b}`, `age >= ${a} AND value <= ${b}`]) {
        assert.equal(read(text), `>= ${a} and <= ${b}`, text);
      }
    }),
    { seed: 1 },
  );
});

Deno.test("open ends and times are read, and nothing is guessed", () => {
  assert.equal(read("(0, 1e3]"), "> 0 and <= 1000");
  assert.equal(read("(-inf, 5)"), "< 5");
  assert.equal(read("5.."), ">= 5");
  assert.equal(read("1970-01-02..1970-01-02T02:00+01:00"), ">= 86400 and <= 90000");
  for (
    const text of [
      "",
      "..",
      "5",
      "> 0 or < -5",
      "> 0 and small",
      "<= 1,000",
      "> 2021-02-30",
      "height > 0",
      "2020-01-01",
    ]
  ) {
    assert.equal(read(text), undefined, text);
  }
});
