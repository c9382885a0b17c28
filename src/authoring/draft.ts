// Drafts a product from a data file.
import { basename, join, relative, resolve } from "pathe";
import { failure, usageError } from "../base/diagnostic.ts";
import { isInside, realPath, shown, stat } from "../base/files.ts";
import { describeAllowedValues } from "../contract/allowed_values.ts";
import type { TypeFamily } from "../contract/column_types.ts";
import type { Column, DqRule } from "../contract/model.ts";
import { formatOfName } from "../engine/duckdb/read/source.ts";
import { findWorkspaceRoot } from "../workspace/discovery.ts";
import { contractHead, exposeHead, landingBuild } from "./built_in_templates.ts";
import { yamlText } from "./edit/render.ts";
import { CONTRACT_FILE, type NewFile } from "./new_files.ts";
import { type ColumnProfile, type Profile, profileFile } from "./profile.ts";
import { identifierFrom, type Parameters, renderTemplate } from "./templates.ts";

/** For DuckDB's types that contracts lack, the narrowest one that holds all their values. */
const WIDER_TYPES: Record<string, string> = {
  UTINYINT: "SMALLINT",
  USMALLINT: "INTEGER",
  UINTEGER: "BIGINT",
  UBIGINT: "DECIMAL(20,0)",
  HUGEINT: "DECIMAL(38,0)",
  FLOAT: "REAL",
  TIMESTAMP_NS: "TIMESTAMP(9)",
};
const TYPE_OF_FAMILY: Partial<Record<TypeFamily, string>> = {
  list: "ARRAY",
  struct: "STRUCT",
  text: "VARCHAR",
  time: "TIME",
  timestamp: "TIMESTAMP",
  timestamptz: "TIMESTAMPTZ",
};

function columnFor({ name, type, family, isComplete, isKey, isPersonal }: ColumnProfile): Column {
  return {
    name,
    type: WIDER_TYPES[type] ?? TYPE_OF_FAMILY[family] ?? type,
    required: isComplete || undefined,
    sensitivity: isPersonal ? "pii" : undefined,
    tags: isKey ? ["primary-key"] : undefined,
  };
}

/** Rules that the data passes. Those that may be chance only warn. */
function rulesFor({ rows, columns }: Profile): DqRule[] {
  const rules: DqRule[] = [];
  const add = (id: string, rule: Omit<DqRule, "id">) =>
    rules.push({ id: rules.some((other) => other.id === id) ? `${id}_${rules.length}` : id, ...rule });
  if (rows > 0) {
    add("has_rows", { type: "anomaly_detection", selector: "*", operator: ">", threshold: 0, severity: "error" });
  }
  for (const { name: selector, isKey, isNeverNegative, codes } of columns) {
    const id = identifierFrom(selector, "column");
    if (isKey) add(`${id}_unique`, { type: "uniqueness", selector, severity: "error" });
    if (isNeverNegative) {
      add(`${id}_not_negative`, { type: "accuracy", selector, operator: ">=", threshold: 0, severity: "warn" });
    }
    if (codes) {
      add(`${id}_known`, {
        type: "valid_values",
        selector,
        description: describeAllowedValues(selector, codes),
        severity: "warn",
      });
    }
  }
  return rules;
}

function contractBody(profile: Profile): string {
  const items = (values: object[], indent: number) =>
    values.map((value) => `\n${" ".repeat(indent)}- ${yamlText(value, "flow")}`).join("") || " []";
  return `    contract:
      # These types keep every value of the file. A column is required if it had no gaps.
      # "sensitivity: pii" is a guess from names and values: check each column before you publish.
      schema:${items(profile.columns.map(columnFor), 8)}
      dq:
        # Suggestions, all of which the file passes. Keep those that should hold for good.
        rules:${items(rulesFor(profile), 10)}
`;
}

/** Where the contract finds the file, and the copy to make if it lies outside the product's reach. */
function placement(file: string, folder: string): { uri: string; copies: NewFile[] } {
  const real = realPath(file);
  if (isInside(real, realPath(findWorkspaceRoot(folder) ?? folder))) {
    return { uri: relative(realPath(folder), real), copies: [] };
  }
  const uri = join("data", basename(file));
  return { uri, copies: [{ path: uri, copyOf: real }] };
}

export async function draftFromFile(path: string, folder: string, parameters: Parameters) {
  const file = resolve(path);
  if (!stat(file)?.isFile) throw failure("input_not_found", `There is no file at ${shown(file)}`);
  const format = formatOfName(basename(file));
  if (!format) {
    const hint = "Its name must end in .csv, .tsv, .json, .jsonl, .ndjson or .parquet.";
    throw usageError("format_unknown", `Cannot tell the format of ${shown(file)}`, { hint });
  }
  if (stat(file)!.size === 0) throw failure("data_unreadable", `${shown(file)} is empty`);
  const profile = await profileFile(realPath(file), format);

  const { uri, copies } = placement(file, folder);
  const stem = identifierFrom(basename(file).split(".")[0], "data").replaceAll("-", "_");
  // Consumers' SQL reads the expose by this name, and YAML must take it for text.
  const exposeId = /^[a-z]/.test(stem) && yamlText(stem, "flow") === stem ? stem : `data_${stem}`;
  const head = { path: CONTRACT_FILE, text: contractHead("Bronze", "Say what this data is, and where it comes from.") };
  const [{ text }] = renderTemplate({ id: "draft", description: "", files: [head] }, parameters);
  const rest = landingBuild(exposeId, yamlText(uri, "flow"), format) + exposeHead(exposeId) + contractBody(profile);
  return { files: [{ path: CONTRACT_FILE, text: text + rest }, ...copies], profile };
}
