// Compares the rows that were read with those that earlier runs landed. In its SQL, `r` is a row read and `e` an earlier one.
import { named } from "../../../base/words.ts";
import { quoted } from "../../../engine/duckdb/dialect.ts";
import type { Relation } from "../../../engine/engine.ts";
import { type Mask, maskFor } from "../../masking/apply.ts";
import { floorOf } from "./cursor.ts";
import type { Increment, Stream } from "./job.ts";
import { columnList, FATE, LEDGER, type Ledger, PENDING, POSITION } from "./ledger.ts";

const COPY_NUMBER = quoted("fluid copy");
const FLOOR = "(FROM fluid_floor)";

/** Within one run, the row with the greatest cursor wins its key; of equals, the last one read. */
export function supersededInRun({ cursor, key }: Increment): string {
  return `r.${POSITION} IN (
    SELECT ${POSITION} FROM ${LEDGER} WHERE ${PENDING} OR ${FATE} = 'already_seen'
    QUALIFY row_number() OVER (
      PARTITION BY ${key.map(quoted).join(", ")} ORDER BY ${quoted(cursor)} DESC, ${POSITION} DESC) > 1)`;
}

export class Merge {
  readonly #cursor: string;
  /** The columns that both sides have, and those that only the new rows have. */
  readonly #shared: string[];
  readonly #added: string[];

  private constructor(
    private readonly ledger: Ledger,
    private readonly earlier: Relation,
    private readonly increment: Increment,
    private readonly masks: (Mask & { name: string })[],
  ) {
    const names = ledger.columns.map(({ name }) => name);
    this.#cursor = quoted(increment.cursor);
    this.#shared = names.filter((name) => named(earlier.columns, name));
    this.#added = names.filter((name) => !named(earlier.columns, name));
  }

  static async of(ledger: Ledger, earlier: Relation, { increment, masking }: Stream): Promise<Merge> {
    const floor = floorOf(increment!, named(earlier.columns, increment!.cursor)!);
    await ledger.db.run(`CREATE TEMP TABLE fluid_floor AS SELECT ${floor} FROM ${earlier.sql}`);
    const masks = (masking?.rules ?? []).map(async (rule) => ({
      name: rule.column,
      ...await maskFor(ledger.db, rule),
    }));
    return new Merge(ledger, earlier, increment!, await Promise.all(masks));
  }

  /** A column of one side, in a form that compares with the other: masked alike, or else both in clear. */
  #value(side: "r" | "e", name: string): string {
    const value = `${side}.${quoted(name)}`;
    const mask = named(this.masks, name);
    if (side === "e") return mask?.reveal?.(value) ?? value;
    return mask && !mask.reveal ? mask.hide(value) : value;
  }

  #same(names: string[], operator = "="): string {
    return names.map((name) => `${this.#value("r", name)} ${operator} ${this.#value("e", name)}`).join(" AND ");
  }

  #hasEarlier(condition: string): string {
    return `EXISTS (FROM ${this.earlier.sql} e WHERE ${condition})`;
  }

  /** A side's rows from the floor up, with equal rows numbered, so that the sides match as multisets. */
  #numbered(side: "r" | "e"): string {
    const equal = this.#shared.map((name) => this.#value(side, name)).join(", ");
    const [table, order] = side === "r" ? [LEDGER, `ORDER BY ${POSITION}`] : [this.earlier.sql, ""];
    const ceiling = `(SELECT max(${this.#cursor}) FROM ${this.earlier.sql})`;
    return `(SELECT *, row_number() OVER (PARTITION BY ${equal} ${order}) AS ${COPY_NUMBER}
      FROM ${table} ${side} WHERE ${this.#cursor} BETWEEN ${FLOOR} AND ${ceiling}) ${side}`;
  }

  /** With a key, any number of copies of a row are that one row. */
  get #pairing(): string {
    const same = this.#same(this.#shared, "IS NOT DISTINCT FROM");
    return this.increment.key.length > 0 ? same : `${same} AND r.${COPY_NUMBER} = e.${COPY_NUMBER}`;
  }

  get isBehind(): string {
    return `r.${this.#cursor} < ${FLOOR}`;
  }

  get hasLanded(): string {
    return `r.${POSITION} IN (
      SELECT ${POSITION} FROM ${this.#numbered("r")} SEMI JOIN ${this.#numbered("e")} ON ${this.#pairing})`;
  }

  get isOutdated(): string {
    return this.#hasEarlier(`${this.#same(this.increment.key)} AND e.${this.#cursor} > r.${this.#cursor}`);
  }

  /** Whether an earlier row, other than the one that this row replaces, has the same values in these columns. */
  repeats(names: string[]): string {
    if (!names.every((name) => named(this.earlier.columns, name))) return "false";
    const { key } = this.increment;
    return this.#hasEarlier(this.#same(names) + (key.length > 0 ? ` AND NOT (${this.#same(key)})` : ""));
  }

  /** The condition for a row behind the cursor that is missing from the output. */
  async isMissed(): Promise<string> {
    const { earlier: { sql }, increment: { key } } = this;
    if (key.length > 0) {
      const isCovered = this.#hasEarlier(`${this.#same(key)} AND e.${this.#cursor} >= r.${this.#cursor}`);
      return `${this.isBehind} AND NOT ${isCovered}`;
    }
    const content = `hash(${(await this.#telling()).map(quoted).join(", ")})`;
    const behind = (table: string, more = "") =>
      `SELECT ${more}${content} AS content FROM ${table} WHERE ${this.#cursor} < ${FLOOR}`;
    return `r.${POSITION} IN (
      SELECT ${POSITION} FROM (${behind(LEDGER, `${POSITION}, `)})
      LEFT JOIN (SELECT content, count(*) AS copies FROM (${behind(sql)}) GROUP BY content) USING (content)
      QUALIFY row_number() OVER (PARTITION BY content ORDER BY ${POSITION}) > coalesce(copies, 0))`;
  }

  /** The columns by which to know old rows again: not the masked ones, nor those that came after the oldest rows. */
  async #telling(): Promise<string[]> {
    const { sql } = this.earlier;
    const clear = this.#shared.filter((name) => !named(this.masks, name));
    const { rows: [isFilled] } = await this.ledger.db.query(`
      SELECT ${clear.map((name) => `count(${quoted(name)}) > 0`).join(", ")}
      FROM ${sql} WHERE ${this.#cursor} = (SELECT min(${this.#cursor}) FROM ${sql})`);
    return clear.filter((_, index) => isFilled[index]);
  }

  async countBehind({ sql }: Relation): Promise<number> {
    const { rows } = await this.ledger.db.query(`SELECT count(*) FROM ${sql} r WHERE ${this.isBehind}`);
    return Number(rows[0][0]);
  }

  #kept(): string {
    const { earlier: { sql }, increment: { key } } = this;
    if (key.length > 0) {
      return `SELECT e.* FROM ${sql} e ANTI JOIN (FROM ${LEDGER} WHERE ${PENDING}) r ON ${this.#same(key)}`;
    }
    if (this.#added.length === 0) return `FROM ${sql}`;
    // Rows that were read again take their new columns, or the next run would not know them and would double them.
    return `FROM ${sql} WHERE (${this.#cursor} >= ${FLOOR}) IS NOT TRUE
      UNION ALL BY NAME
      SELECT e.* EXCLUDE (${COPY_NUMBER}), ${this.#added.map((name) => `r.${quoted(name)}`).join(", ")}
      FROM ${this.#numbered("e")} LEFT JOIN ${this.#numbered("r")} ON ${this.#pairing}`;
  }

  /** The earlier rows that stay, and then the new ones, which are masked already. */
  with(landing: Relation): Promise<Relation> {
    const removed = this.earlier.columns.filter(({ name }) => !named(landing.columns, name));
    return this.ledger.db.view(`
      SELECT ${columnList([...landing.columns, ...removed])}
      FROM ((${this.#kept()}) UNION ALL BY NAME FROM ${landing.sql})`);
  }
}
