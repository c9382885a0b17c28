import * as fc from "fast-check";
import {
  acquiring,
  applied,
  boxWith,
  CONTRACT,
  deadLetters,
  incremental,
  KEY,
  OUTPUT,
  RELOAD,
  sorted,
} from "./acquisition.ts";
import { assert, BUILD } from "./harness.ts";

const COLUMNS = { id: KEY, at: "INTEGER", note: "STRING" };
const csv = (...lines) => ["id,at,note", ...lines, ""].join("\n");

for (const format of ["parquet", "csv", "json"]) {
  Deno.test(`append to ${format} takes late ties as a multiset, and needs no state`, async () => {
    const path = `out/data.${format}`;
    const first = ['1,9," a "', '2,10,""', "2,10,", "3,10,x"];
    using box = boxWith(acquiring(COLUMNS, { source: incremental("append"), path }), csv(...first));
    assert.deepEqual(await applied(box), [4, 0, 0, 0]);
    const before = await sorted(box, path);

    Deno.removeSync(box.path(".fluid"), { recursive: true });
    box.write("in.csv", csv("3,10,x", ...first, "4,10,y"));
    assert.deepEqual(await applied(box), [2, 0, 0, 4]);
    assert.deepEqual((await sorted(box, path)).slice(0, 4), before);

    const { ino } = Deno.statSync(box.path(path));
    assert.deepEqual(await applied(box, "--force"), [0, 0, 0, 6]);
    assert.equal(Deno.statSync(box.path(path)).ino, ino);
  });
}

Deno.test("merge keeps the newest row of each key, as a model does", async () => {
  const row = fc.tuple(fc.integer({ min: 1, max: 6 }), fc.integer({ min: 0, max: 1 }), fc.constantFrom("a", "b"));
  const [batches] = await fc.sample(fc.array(fc.array(row, { minLength: 3 }), { minLength: 5, maxLength: 5 }), {
    seed: 3,
  });
  using box = boxWith(acquiring(COLUMNS, { source: incremental("merge") }));
  const model = new Map();
  const lines = [];
  for (const [round, batch] of batches.entries()) {
    for (const [id, step, note] of batch) {
      if (round + step >= (model.get(id)?.[1] ?? 0)) model.set(id, [id, round + step, note]);
      lines.push(`${id},${round + step},${note}`);
    }
    box.write("in.csv", csv(...lines));
    await applied(box);
    assert.deepEqual(await sorted(box), [...model.values()].sort());
  }
  assert.equal((await applied(box, "--force"))[0], 0);
});

Deno.test("dedup keeps rows that left the source, until a reload", async () => {
  using box = boxWith(acquiring(COLUMNS, { source: incremental("dedup") }), csv("1,2,new", "1,1,old", "2,2,b"));
  assert.deepEqual(await applied(box), [2, 0, 1, 0]);
  box.write("in.csv", csv("2,2,corrected", "3,3,c"));
  await applied(box);
  assert.deepEqual(await sorted(box), [[1, 2, "new"], [2, 2, "corrected"], [3, 3, "c"]]);
  await box.succeeds("apply", ...RELOAD);
  assert.deepEqual(await sorted(box), [[2, 2, "corrected"], [3, 3, "c"]]);
});

Deno.test("a row behind the cursor is reported, and allowedLateness takes it", async () => {
  const columns = { ...COLUMNS, at: "DATE" };
  using box = boxWith(acquiring(columns, { source: incremental("append") }), csv("1,2025-01-04,a", "2,2025-01-05,b"));
  await applied(box);
  box.write("in.csv", csv("1,2025-01-04,a", "2,2025-01-05,b", "3,2025-01-04,late"));
  assert.match((await box.succeeds("apply", ...BUILD)).text, /1 row of 'in' arrived behind the cursor/);
  box.write(CONTRACT, acquiring(columns, { source: incremental("append", { watermark: { allowedLateness: "P1D" } }) }));
  assert.deepEqual(await applied(box), [1, 0, 0, 2]);
});

Deno.test("columns may come, go and widen without doubling or bending rows", async () => {
  using box = boxWith(
    acquiring({ at: "INTEGER", n: "NUMERIC" }, { source: incremental("append") }),
    "at,n\n1,5\n2,7\n",
  );
  await applied(box);
  box.write("in.csv", "at,n,extra\n2,7,x\n2,1.125,y\n");
  assert.deepEqual(await applied(box), [1, 0, 0, 1]);
  assert.deepEqual(await applied(box, "--force"), [0, 0, 0, 2]);
  box.write("in.csv", "at,n\n3,1\n");
  await applied(box);
  assert.deepEqual(await box.rows(OUTPUT, `SELECT "at", n::DOUBLE, extra FROM t ORDER BY ALL`), [
    [1, 5, null],
    [2, 1.125, "y"],
    [2, 7, "x"],
    [3, 1, null],
  ]);
});

Deno.test("a unique gate looks at earlier rows, and lets a key be updated", async () => {
  const quality = { onError: "route_to_dlq", gates: [{ rule: "unique", column: "note", severity: "error" }] };
  using box = boxWith(acquiring(COLUMNS, { source: incremental("merge"), quality }), csv("1,1,a"));
  await applied(box);
  box.write("in.csv", csv("2,2,a", "1,2,a"));
  assert.deepEqual(await applied(box), [1, 1, 0, 0]);
  assert.deepEqual(await sorted(box), [[1, 2, "a"]]);
});

Deno.test("what could lose rows is refused", async () => {
  const cases = [
    [/The cursor 'at' is null in 1 row/, COLUMNS, incremental("append"), csv("1,1,a", "2,,b")],
    [/The key 'id' is null in 1 row/, COLUMNS, incremental("merge"), csv(",1,a")],
    [/needs a key/, { at: "INTEGER" }, incremental("dedup"), csv()],
    [/needs source.cursor_field/, COLUMNS, { mode: "incremental_append" }, csv()],
    [/does not sort/, { ...COLUMNS, at: "STRING" }, incremental("append"), csv("1,9,a", "2,10,b")],
    [/lacks the cursor column 'when'/, COLUMNS, incremental("append", { cursor_field: "when" }), csv("1,1,a")],
  ];
  for (const [message, columns, source, text] of cases) {
    using box = boxWith(acquiring(columns, { source }), text);
    await box.fails(message, "apply", ...BUILD);
    assert.ok(!box.exists(OUTPUT));
  }
});

Deno.test("a late row is kept as a dead letter, whatever the gates, even if the export has only recent rows", async () => {
  const quality = { onError: "route_to_dlq", gates: [{ rule: "unique", column: "id", severity: "error" }] };
  for (const [mode, rest] of [["append", {}], ["append", { quality }], ["merge", { quality }]]) {
    using box = boxWith(acquiring(COLUMNS, { source: incremental(mode), ...rest }), csv("1,4,a", "2,5,b"));
    await applied(box);
    box.write("in.csv", csv("3,4,late", "4,6,c"));
    assert.match((await box.succeeds("apply", ...BUILD)).text, /1 row of 'in' arrived behind the cursor/);
    assert.deepEqual(deadLetters(box).map(({ record }) => record), [{ id: 3, at: 4, note: "late" }]);
  }
});

Deno.test("a rejected row is dead-lettered once, and again only if its letter is gone", async () => {
  const quality = { onError: "route_to_dlq", gates: [{ rule: "range", column: "id", min: 0, severity: "error" }] };
  const masking = [{ column: "note", strategy: "encrypt" }];
  using box = boxWith(acquiring(COLUMNS, { source: incremental("append"), quality, masking }), csv("1,1,a", "-1,2,b"));
  const ids = () => deadLetters(box).map(({ record }) => record.id).sort();
  await applied(box);
  assert.deepEqual(await applied(box, "--force"), [0, 1, 0, 1]);
  assert.equal([...Deno.readDirSync(box.path(".fluid/dlq"))].length, 1);

  box.write("in.csv", csv("1,1,a", "-1,2,b", "-1,2,b", "-2,3,c"));
  await applied(box);
  assert.deepEqual(ids(), [-1, -2]);
  Deno.removeSync(box.path(".fluid/dlq"), { recursive: true });
  await applied(box, "--force");
  assert.deepEqual(ids(), [-1, -1, -2]);
});
