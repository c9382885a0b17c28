import { stat } from "../../base/files.ts";
import type { QueryOptions, Relation, Table, TableColumn } from "../engine.ts";
import { measureByQuery } from "../measure_sql.ts";
import type { Answer, Measure } from "../measures.ts";
import { duckdbDialect } from "./dialect.ts";
import { countDistinctByHash } from "./distinct.ts";
import { answerFromFooters } from "./footers.ts";
import type { FileSource } from "./read/source.ts";
import type { Session } from "./session.ts";

/** Below this size one plain query is fastest, and it also notices damaged pages. */
const SHORTCUT_BYTES = 1024 * 1024;
const HASHING_ROWS = 50_000;

/** Local files as a table. It owns its session. */
export class FileTable implements Table {
  readonly dialect = duckdbDialect;
  readonly sql: string;
  readonly columns: TableColumn[];

  constructor(readonly db: Session, relation: Relation, readonly source: FileSource, private readonly scan = false) {
    this.sql = relation.sql;
    this.columns = relation.columns;
  }

  query(sql: string, options?: QueryOptions) {
    return this.db.query(sql, options);
  }

  stream(sql: string, options?: QueryOptions) {
    return this.db.stream(sql, options);
  }

  async measure(measures: Measure[]): Promise<Answer[]> {
    const { files, format } = this.source;
    const bytes = files.reduce((total, file) => total + (stat(file)?.size ?? 0), 0);
    const answers = format === "parquet" && bytes >= SHORTCUT_BYTES ? await this.#shortcuts(measures) : [];

    const rest = measures.filter((_, index) => !answers[index]);
    // Asking for every column makes the reader check each value, whether or not a rule needs it.
    const readsAll = format !== "parquet" || this.scan;
    const everyColumn = readsAll ? this.columns.map((column): Measure => ({ of: "nonNull", column })) : [];
    const scanned = await measureByQuery(this, [...rest, ...everyColumn]);
    let next = 0;
    return measures.map((_, index) => answers[index] ?? scanned[next++]);
  }

  async #shortcuts(measures: Measure[]): Promise<(Answer | undefined)[]> {
    const [size, ...fromFooters] = await answerFromFooters(this.db, this.source.files, [{ of: "rows" }, ...measures]);
    const answers = this.scan ? [] : fromFooters;
    const rows = size && "value" in size ? Number(size.value) : 0;
    const counts = new Map<string, number | undefined>();
    for (const [index, measure] of measures.entries()) {
      if (measure.of !== "distinct" || rows < HASHING_ROWS) continue;
      const key = JSON.stringify(measure);
      if (!counts.has(key)) counts.set(key, await countDistinctByHash(this.db, this, measure, rows));
      if (counts.get(key) !== undefined) answers[index] = { value: String(counts.get(key)), source: "scan" };
    }
    return answers;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return Promise.resolve(this.db[Symbol.dispose]());
  }
}
