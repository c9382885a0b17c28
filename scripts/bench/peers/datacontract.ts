import { dump } from "js-yaml";
import { join } from "node:path";
import { exitsZero, write } from "../race.ts";
import type { Dataset, Rule } from "../shapes.ts";
import { ruleSql } from "./floor.ts";
import { failingOf, type Peer } from "./peer.ts";

const LOGICAL_TYPES: Record<string, string> = {
  VARCHAR: "string",
  INTEGER: "integer",
  BIGINT: "integer",
  DATE: "date",
  TIMESTAMP: "timestamp",
};

/** The standard's library metrics where it has one, and else SQL. */
function quality(rule: Rule) {
  const named = { id: rule.id, name: rule.id, description: rule.id };
  if (rule.kind === "complete") return { ...named, type: "library", metric: "nullValues", mustBe: 0 };
  if (rule.kind === "unique") return { ...named, type: "library", metric: "duplicateValues", mustBe: 0 };
  if (rule.kind === "rows") {
    return { ...named, type: "library", metric: "rowCount", mustBeGreaterOrEqualTo: rule.bound };
  }
  if (rule.kind === "values") {
    return { ...named, type: "library", metric: "invalidValues", arguments: { validValues: rule.values }, mustBe: 0 };
  }
  return { ...named, type: "sql", query: `SELECT CAST(${ruleSql(rule)} AS INTEGER) FROM data`, mustBe: 1 };
}

function writeContract(folder: string, data: Dataset): void {
  const on = (column: string) => data.rules.filter((rule) => rule.column === column).map(quality);
  const properties = Object.entries(data.columns).map(([name, [type]]) => ({
    name,
    logicalType: LOGICAL_TYPES[type] ?? "number",
    quality: on(name),
  }));
  write(
    join(folder, "contract.yaml"),
    dump({
      apiVersion: "v3.1.0",
      kind: "DataContract",
      id: "bench",
      version: "1.0.0",
      status: "active",
      servers: [{ server: "local", type: "local", path: data.path, format: data.format }],
      schema: [{ name: "data", properties, quality: on("*") }],
    }),
  );
}

export function datacontractPeer(bin: string): Peer {
  const program = join(bin, "datacontract");
  return {
    name: "datacontract-cli",
    validate(folder, data, count) {
      writeContract(folder, data);
      // It takes one file a run.
      return count > 1 ? undefined : { commands: [[program, "lint", "contract.yaml"]], verdict: exitsZero };
    },
    test(folder, data) {
      writeContract(folder, data);
      return {
        commands: [[program, "test", "contract.yaml", "--output-format", "json", "--output", "result.json"]],
        verdict() {
          const checks: { qualityId?: string; result: string }[] =
            JSON.parse(Deno.readTextFileSync(join(folder, "result.json"))).checks;
          const judged = checks.filter(({ result }) => result === "passed" || result === "failed");
          return failingOf(data, new Map(judged.map(({ qualityId, result }) => [qualityId!, result === "passed"])));
        },
      };
    },
  };
}
