// CSV files as columns of text. DuckDB reads them directly, and its view raises a signal at anything that it might
// read differently from `readRows`. The view is then replaced by a more careful one.
import { named, sameName } from "../../../base/words.ts";
import { parseType } from "../../../contract/column_types.ts";
import { fileList, literal, quoted } from "../dialect.ts";
import type { Session } from "../session.ts";
import { type CsvLayout, findLayout } from "./csv_layout.ts";
import { findCell, readRows } from "./csv_rows.ts";
import type { TextTable } from "./infer.ts";
import type { ReaderOptions } from "./options.ts";
import { allNames, runsOf, subjectOf } from "./origin.ts";
import type { FileSource } from "./source.ts";
import { defineView, freshName, loadText } from "./sql.ts";

/** More layouts than this make a query that takes longer to plan than the files take to tidy. */
const MAX_RUNS = 16;
const STRICT = `auto_detect = false, hive_partitioning = false, quote = '"', escape = '"', allow_quoted_nulls = false`;

const indexIn = ({ names }: CsvLayout, name: string) => names.findIndex((other) => sameName(other, name));
const textColumns = (names: string[]) => `columns = {${names.map((_, index) => `c${index}: 'VARCHAR'`).join(", ")}}`;

function suitsDuckDb({ file, dialect, names, width, dataLine }: CsvLayout, options: ReaderOptions): boolean {
  // In a file of one column, it drops some empty lines and reads others as null.
  return file.encoding === "utf-8" && width > 1 && width === names.length &&
    dataLine === (options.header === false ? 1 : 2) &&
    dialect.quote === '"' && dialect.escape === '"' && !dialect.comment && /^[\t!-~]$/.test(dialect.delimiter);
}

class CsvView {
  readonly name = freshName("csv");
  readonly names: string[];
  readonly #runs: CsvLayout[][];
  readonly #signals = { empty: `${this.name}empty`, untidy: `${this.name}untidy` };
  /**
   * DuckDB drops surplus cells that are null, which hides a row that was split in the wrong place. So at first nothing
   * is null to it, at the price of not telling `""` from an empty cell.
   */
  #admitsNulls = false;
  #tidying?: Promise<void>;
  #isTidied = false;

  constructor(
    private readonly db: Session,
    private readonly source: FileSource,
    private readonly layouts: CsvLayout[],
    private readonly options: ReaderOptions,
  ) {
    this.names = allNames(layouts.map(({ file, names }) => ({ file: file.path, names })), source.declared);
    this.#runs = runsOf(
      layouts,
      (layout) => [layout.names, layout.dialect, layout.quotedNulls, layout.file.compression],
    );
  }

  async open(): Promise<void> {
    if (this.#runs.length > MAX_RUNS || !this.layouts.every((layout) => suitsDuckDb(layout, this.options))) {
      return await this.#tidy();
    }
    await this.#defineDirect();
    this.db.onFailure((message) => this.#repair(message));
  }

  async #repair(message: string): Promise<boolean> {
    if (message.includes(this.#signals.empty)) await this.#admitNulls();
    else if (message.includes(this.#signals.untidy)) await this.#tidy();
    else if (!this.#isTidied && this.#isAboutOurFiles(message)) await this.#tidy();
    else return false;
    return true;
  }

  /** DuckDB does not see a quote that follows padding. */
  async reread(value: string): Promise<boolean> {
    if (this.#isTidied || !/^[ \t]+"/.test(value)) return false;
    await this.#tidy();
    return true;
  }

  #isAboutOurFiles(message: string): boolean {
    return /CSV|GZIP|unicode/i.test(message) &&
      !/(Binder|Parser|Catalog|Permission) Error/.test(message.split("\n")[0]) &&
      this.layouts.some(({ file }) =>
        message.includes(file.path) || (file.compression === "gzip" && /GZIP/i.test(message))
      );
  }

  /** Counting the rows proves that none has surplus cells, or else fails and has the files tidied. */
  async #admitNulls(): Promise<void> {
    await this.db.query(`SELECT count(*) FROM ${quoted(this.name)}`);
    if (this.#tidying) return;
    this.#admitsNulls = true;
    await this.#defineDirect();
  }

  #scan(run: CsvLayout[]): string {
    const [{ names, dialect, file }] = run;
    return `read_csv(${fileList(run.map(({ file }) => file.path))}, ${STRICT}, ${textColumns(names)},
      header = ${this.options.header !== false}, delim = ${literal(dialect.delimiter)},
      compression = '${file.compression}', nullstr = ${this.#admitsNulls ? "''" : "chr(10)"})`;
  }

  #cell(layout: CsvLayout, name: string): string {
    if (indexIn(layout, name) < 0) return "NULL::VARCHAR";
    const cell = `c${indexIn(layout, name)}`;
    const { nullMarks = [] } = this.options;
    const family = parseType(named(this.source.declared, name)?.type ?? "text").family;
    const isText = ["text", "binary", "other"].includes(family);
    // Conversion to another type deals with padding and empty cells.
    if (!isText && nullMarks.length === 0) return cell;
    const value = nullMarks.length > 0 ? `CASE WHEN ${cell} NOT IN (${nullMarks.map(literal)}) THEN ${cell} END` : cell;
    const unsure = this.#admitsNulls ? "''" : `error('${this.#signals.empty}')`;
    return `CASE WHEN ${cell} >= '!' AND ${cell} NOT LIKE '% ' AND ${cell} NOT LIKE '%\t' THEN ${value}
      WHEN ${cell} = '' THEN ${isText && !layout.quotedNulls ? unsure : "NULL"}
      WHEN ${cell} IS NOT NULL THEN error('${this.#signals.untidy}') END`;
  }

  #defineDirect(): Promise<void> {
    const selects = this.#runs.map((run) => {
      const cells = this.names.map((name) => `${this.#cell(run[0], name)} AS ${quoted(name)}`);
      const filled = run[0].names.map((_, index) => `WHEN c${index} >= '!' THEN true`);
      const notBlank = `CASE ${filled.join(" ")} ELSE error('${this.#signals.untidy}') END`;
      return `SELECT ${cells.join(", ")} FROM ${this.#scan(run)} WHERE ${notBlank}`;
    });
    return defineView(this.db, this.name, selects.join(" UNION ALL "));
  }

  async *#tidyText(): AsyncGenerator<string> {
    const written = (cell?: string | null) => typeof cell === "string" ? `"${cell.replaceAll('"', '""')}"` : "";
    yield "\n";
    for (const layout of this.layouts) {
      const indexes = this.names.map((name) => indexIn(layout, name));
      for await (const rows of readRows(layout, this.options)) {
        yield rows.map(({ cells }) => `${indexes.map((index) => written(cells[index])).join(",")},\n`).join("");
      }
    }
  }

  #tidy(): Promise<void> {
    return this.#tidying ??= this.#defineTidied();
  }

  async #defineTidied(): Promise<void> {
    const list = this.names.map((name, index) => `c${index} AS ${quoted(name)}`).join(", ");
    const table = await loadText(
      this.db,
      this.#tidyText(),
      (file) =>
        `SELECT ${list} FROM read_csv(${fileList([file])}, ${STRICT}, ${
          textColumns([...this.names, "so that no line is empty"])
        },
        header = true, delim = ',', new_line = '\\n', max_line_size = 64000000, buffer_size = 64000000)`,
    );
    await defineView(this.db, this.name, `FROM ${table}`);
    this.#isTidied = true;
  }
}

export async function openCsv(db: Session, source: FileSource, options: ReaderOptions): Promise<TextTable> {
  const layouts: CsvLayout[] = [];
  const declaredNames = source.declared.map(({ name }) => name);
  for (const file of source.files) layouts.push(await findLayout(file, declaredNames, options));
  const view = new CsvView(db, source, layouts, options);
  await view.open();
  return {
    sql: quoted(view.name),
    names: view.names,
    subject: subjectOf(source.files),
    options,
    mayHaveDecimalCommas: layouts.every(({ dialect }) => dialect.delimiter !== ","),
    reread: (value) => view.reread(value),
    async locate(name, value) {
      for (const layout of layouts.filter((layout) => indexIn(layout, name) >= 0)) {
        const place = await findCell(layout, indexIn(layout, name), value);
        if (place) return place;
      }
    },
  };
}
