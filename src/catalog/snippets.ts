// Three ways to use an expose, ready to paste.
import { dirname, join } from "pathe";
import { protectionOf } from "../contract/protected_columns.ts";
import { diagnosticsOf } from "../base/diagnostic.ts";
import { columnsOf, type Expose, type Product } from "../contract/model.ts";
import { hasVariables } from "../contract/variables.ts";
import { literal, quoted } from "../engine/duckdb/dialect.ts";
import { localBinding } from "../engine/duckdb/local_binding.ts";
import type { Holding } from "./catalog.ts";

export interface Snippets {
  /** For the engine that holds the data. It leaves out protected columns. Absent if the binding names no table or file. */
  sql?: string;
  /** YAML for a contract that reads it. */
  consumes: string;
  /** The command that serves it to an agent. */
  mcp: string;
}

function shellWord(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

/** YAML would read an id such as `2024` or `no` as something other than text. */
function yamlWord(id: string): string {
  return /^\d|^(y|n|yes|no|on|off|true|false|null)$/i.test(id) ? `"${id}"` : id;
}

function fileSource({ contract, file }: Holding, expose: Expose): string | undefined {
  try {
    const product = { contract, file, folder: dirname(file) } as Product;
    const { folder, pattern, format } = localBinding({ product, expose }, { upstream: true });
    const path = literal(join(folder.replace(/[[*?]/g, "[$&]"), pattern));
    // Left to guess, DuckDB would turn the text `007` into a number.
    const texts = columnsOf(expose).filter(({ type }) => /^(string|text|n?(var)?char)/i.test(type));
    const types = texts.map(({ name }) => `${literal(name)}: 'VARCHAR'`).join(", ");
    return `read_${format}(${path}${format === "csv" && types ? `, types = {${types}}` : ""})`;
  } catch (error) {
    return void diagnosticsOf(error);
  }
}

function quotingOf({ binding }: Expose): (name: string) => string {
  if (binding.platform === "gcp" || binding.platform === "databricks") {
    return (name) => `\`${name.replaceAll("`", "")}\``;
  }
  // Snowflake keeps a plain name in capitals.
  return (name) => quoted(binding.platform === "snowflake" && /^[a-z_]\w*$/i.test(name) ? name.toUpperCase() : name);
}

function tableSource(expose: Expose): string | undefined {
  const { platform, location: { catalog, project, database, dataset, schema, table } } = expose.binding;
  const outer = platform === "postgres" ? undefined : catalog ?? project ?? (schema && database);
  const parts = [outer, dataset ?? schema ?? (platform === "postgres" ? undefined : database), table].flatMap((part) =>
    part ?? []
  );
  return table && !parts.some(hasVariables) ? parts.map(quotingOf(expose)).join(".") : undefined;
}

function sqlOf(holding: Holding, expose: Expose): string | undefined {
  const source = expose.binding.platform === "local" ? fileSource(holding, expose) : tableSource(expose);
  const protection = protectionOf(expose);
  const open = columnsOf(expose).filter(({ name }) => !protection.has(name.toLowerCase()));
  const list = protection.size === 0 ? "*" : open.map(({ name }) => quotingOf(expose)(name)).join(", ") || "count(*)";
  return source && `SELECT ${list} FROM ${source} LIMIT 10;`;
}

export function snippetsOf(holding: Holding, expose: Expose, env?: string): Snippets {
  const { contract, file, history } = holding;
  const hasOverlay = env !== undefined && (history.at(-1)?.overlays.includes(env) ?? true);
  const options = [
    ...contract.exposes.length > 1 ? ["--expose-id", expose.exposeId] : [],
    ...hasOverlay ? ["--env", env] : [],
  ];
  return {
    sql: sqlOf(holding, expose),
    consumes: `consumes:\n  - productId: ${yamlWord(contract.id)}\n    exposeId: ${yamlWord(expose.exposeId)}`,
    mcp: `fluid mcp output-port serve ${[file, ...options].map(shellWord).join(" ")}`,
  };
}
