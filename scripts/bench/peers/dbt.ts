import { dump } from "js-yaml";
import { join } from "node:path";
import { write } from "../race.ts";
import { type Dataset, readSql, type Rule } from "../shapes.ts";
import { ruleSql } from "./floor.ts";
import { failingOf, type Peer } from "./peer.ts";

/** dbt's own tests where it has one, and else one aggregate, as the dbt-utils package would write it. */
function dataTest(rule: Rule) {
  const [name, column_name] = [rule.id, rule.column];
  if (rule.kind === "complete") return { not_null: { name, arguments: { column_name } } };
  if (rule.kind === "unique") return { unique: { name, arguments: { column_name } } };
  if (rule.kind === "values") return { accepted_values: { name, arguments: { column_name, values: rule.values } } };
  return { holds: { name, arguments: { aggregate: ruleSql(rule) } } };
}

const HOLDS = "{% test holds(model, aggregate) %} select 1 from {{ model }} having not ({{ aggregate }}) {% endtest %}";

export function dbtPeer(bin: string): Peer {
  function project(folder: string, data: Dataset, verb: string, properties: object) {
    write(
      join(folder, "dbt_project.yml"),
      dump({ name: "bench", profile: "bench", flags: { send_anonymous_usage_stats: false } }),
    );
    const output = { type: "duckdb", threads: navigator.hardwareConcurrency };
    write(join(folder, "profiles.yml"), dump({ bench: { target: "local", outputs: { local: output } } }));
    write(join(folder, "macros/holds.sql"), HOLDS);
    write(join(folder, "models/properties.yml"), dump({ version: 2, ...properties }));
    return {
      commands: [[join(bin, "dbt"), verb]],
      verdict: (stdout: string) =>
        failingOf(
          data,
          new Map(
            [...stdout.matchAll(/ of \d+ (PASS|FAIL \d+) (\w+)/g)].map(([, state, id]) => [id, state === "PASS"]),
          ),
        ),
    };
  }
  return {
    name: "dbt-duckdb",
    test(folder, data) {
      const meta = { external_location: readSql(data), formatter: "oldstyle" };
      const table = { name: "data", config: { meta }, data_tests: data.rules.map(dataTest) };
      return project(folder, data, "test", { sources: [{ name: "files", tables: [table] }] });
    },
    pipeline(folder, data) {
      write(
        join(folder, "models/data.sql"),
        `{{ config(materialized='external', location='data.parquet') }}\nselect * from ${readSql(data)}`,
      );
      return project(folder, data, "build", { models: [{ name: "data", data_tests: data.rules.map(dataTest) }] });
    },
  };
}
