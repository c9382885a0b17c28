import assert from "node:assert/strict";
import { countAnomaly } from "./batch_gates.ts";

const judged = (settings, count, history) => countAnomaly({ rule: "row_count_anomaly", ...settings }, count, history);

Deno.test("iqr is not swayed by one odd run", () => {
  const history = [100, 120, 9000, 140, 80];
  for (const count of [40, 200]) assert.equal(judged({ algorithm: "iqr" }, count, history), undefined);
  for (const count of [39, 201]) assert.match(judged({ algorithm: "iqr" }, count, history), /suggest 40 to 200$/);
  assert.match(judged({ algorithm: "iqr", sensitivity: 1 }, 0, [100, 100]), /suggest 90 to 110$/);
});

Deno.test("exact goes by the last run", () => {
  assert.equal(judged({ algorithm: "exact" }, 7, [100, 7]), undefined);
  assert.match(judged({ algorithm: "exact" }, 8, [100, 7]), /suggest 7 to 7$/);
  assert.match(judged({ algorithm: "exact", sensitivity: 2 }, 10, [7]), /suggest 5 to 9$/);
});
