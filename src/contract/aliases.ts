import type { Diagnostic } from "../base/diagnostic.ts";
import { isoFromShorthand } from "./duration.ts";
import { at, finding, isTree, originsOf, type Tree } from "./origins.ts";

const ALIASES: [path: string, spellings: Record<string, string>][] = [
  ["builds.*.properties.source.mode", {
    incremental: "incremental_append",
    append: "incremental_append",
    dedup: "incremental_dedup",
    merge: "incremental_merge",
  }],
  ["builds.*.properties.source.kind", { postgresql: "postgres", pg: "postgres" }],
  ["builds.*.properties.sink.format", { kafka: "iceberg" }],
  ["exposes.*.binding.format", {
    kafka: "kafka_topic",
    "kafka-topic": "kafka_topic",
    "snowflake-table": "snowflake_table",
    "bigquery-table": "bigquery_table",
    "redshift-table": "redshift_table",
    iceberg_table: "iceberg",
    "iceberg-table": "iceberg",
  }],
];

/** Visits the text values at a dotted path, in which `*` stands for every item. */
function eachText(root: Tree, path: string, visit: (node: Tree, key: string, value: string) => void): void {
  const steps = path.split(".");
  function descend(node: unknown, depth: number): void {
    if (!isTree(node)) return;
    const step = steps[depth];
    if (step === "*") Object.values(node).forEach((item) => descend(item, depth + 1));
    else if (depth < steps.length - 1) descend(node[step], depth + 1);
    else if (typeof node[step] === "string") visit(node, step, node[step]);
  }
  descend(root, 0);
}

/** Rewrites, in place, the spellings that the schema lacks but people may use. */
export function rewriteAliases(contract: Tree): Diagnostic[] {
  const warnings: Diagnostic[] = [];
  if (isTree(contract.build)) {
    const origin = originsOf(contract).get("build");
    if ("builds" in contract) {
      const message = "'build' is ignored, because 'builds' is present";
      warnings.push(
        finding("warning", "build_ignored", message, at(contract, contract, "build"), "Move it into 'builds'."),
      );
    } else {
      contract.builds = [contract.build];
      if (origin) originsOf(contract).set("builds", origin);
    }
    delete contract.build;
  }
  for (const [path, spellings] of ALIASES) {
    eachText(contract, path, (node, key, value) => {
      if (Object.hasOwn(spellings, value)) node[key] = spellings[value];
    });
  }
  eachText(contract, "exposes.*.contract.dq.rules.*.window", (rule, key, value) => {
    const iso = isoFromShorthand(value);
    if (!iso) return;
    rule[key] = iso;
    const message = `The window '${value}' works here, but other FLUID tools accept only the ISO 8601 form, ${iso}`;
    warnings.push(finding("warning", "shorthand_window", message, at(contract, rule, key), `Write ${iso}.`));
  });
  return warnings;
}
