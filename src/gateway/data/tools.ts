// The three tools that read data. Loading this loads an engine, so it waits for the first call that needs one.
import { type Port, protectionIn } from "../port.ts";
import { SemanticModel } from "../semantic/model.ts";
import { runQuery } from "../semantic/run.ts";
import type { FreeSql } from "../sql/free_sql.ts";
import type { Arguments } from "../tools.ts";
import { type Found, redactedSql, resultOf } from "./rows.ts";
import { storedColumn, TablePool } from "./tables.ts";

const DEFAULT_SAMPLE = 10;

export interface DataLimits {
  maxResponseBytes: number;
  maxMemoryBytes: number;
}

type DataTool = "sample" | "query" | "query_sql";

export class DataTools implements AsyncDisposable {
  readonly #tables: TablePool;
  readonly #model: SemanticModel;
  #freeSql?: Promise<FreeSql>;

  constructor(private readonly port: Port, private readonly limits: DataLimits) {
    this.#tables = new TablePool(port);
    this.#model = new SemanticModel(port);
  }

  warmUp(): Promise<void> {
    return this.#tables.use(() => Promise.resolve());
  }

  async run(tool: DataTool, args: Arguments<DataTool>, signal: AbortSignal): Promise<object> {
    const requestedLimit = args.limit ?? (tool === "sample" ? DEFAULT_SAMPLE : Infinity);
    const limit = Math.min(requestedLimit, this.port.maxRows);
    const finish = (found: Found, rest: object) =>
      resultOf(this.port.expose.exposeId, found, rest, limit, this.limits.maxResponseBytes);

    if (tool === "sample") return finish(await this.#sample(limit, signal), { requestedLimit, effectiveLimit: limit });
    if (tool === "query") {
      const plan = await this.#model.plan(args);
      const { sql, ...found } = await this.#tables.use((table) => runQuery(this.port, table, plan, limit, signal));
      return finish(found, { compiled: { sql, parameters: null } });
    }
    const { sql } = args as Arguments<"query_sql">;
    this.#freeSql ??= import("../sql/free_sql.ts").then(({ FreeSql }) =>
      new FreeSql(this.port, this.#tables, this.limits)
    );
    return finish(await (await this.#freeSql).run(sql, limit, signal), { compiled: { sql, parameters: null } });
  }

  #sample(limit: number, signal: AbortSignal): Promise<Found> {
    return this.#tables.use(async (table) => {
      const names = this.port.columns.map(({ name }) => name);
      const list = names.map((name) => {
        const value = table.dialect.identifier(storedColumn(table, name).name);
        return protectionIn(this.port, name) ? `${redactedSql(table.dialect, value)} AS ${value}` : value;
      });
      return {
        names,
        ...await table.query(`SELECT ${list.join(", ")} FROM ${table.sql} LIMIT ${limit + 1}`, { signal }),
      };
    });
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.#tables[Symbol.asyncDispose]();
  }
}
