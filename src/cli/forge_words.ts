// The commands and flags of Fluid Forge that we lack. This loads only after a command line has failed to parse.
import { usageError } from "../base/diagnostic.ts";
import type { Command, CommandGroup } from "./command.ts";

/** Commands that we have under other words. */
const RENAMED: Record<string, string[]> = {
  version: ["--version"],
  "policy-check": ["policy", "check"],
  "policy-compile": ["policy", "compile"],
  "policy-apply": ["policy", "apply"],
};

/** With the nearest thing that we do have. */
const MISSING_COMMANDS: Record<string, string> = {
  ...Object.fromEntries(
    `demo status import skills plugins exporters ship viz-plan scaffold-ci scaffold-ide scaffold-composer generate-airflow
    doctor providers provider-init roadmap memory export-opds odps opds odps-bitol datamesh-manager dmm ai contract runs
    retention secrets auth bundle validate-artifacts schedule-sync verify-signature rollback split config generate-pipeline
    workspace stats agents mission describe`.split(/\s+/).map((name) => [name, ""]),
  ),
  verify: "test",
  "contract-tests": "diff",
  "contract-validation": "test",
  "viz-graph": "lineage",
  export: "odcs export",
  marketplace: "market --blueprints",
  forge: "product-new --from FILE",
  ide: "schema",
  "generate iac": "apply",
  "generate ci": "",
  "generate schedule": "",
  "generate standard": "odcs export",
  "generate artifacts": "",
  "mcp serve": "mcp output-port serve",
  "odcs validate": "",
  "odcs info": "",
};

/** By command, `*` for all. A trailing `=` marks a flag that takes a value. */
const MEANINGLESS: Record<string, string> = {
  "*": "--log-level= --no-color --verbose -v",
  validate: "--offline --force-refresh --clear-cache --cache-dir= --probe --fail-fast",
  plan: "--validate-actions --check-sovereignty",
  apply:
    "--parallel-phases --max-workers= --validate-dependencies --no-verify-federation --delay= --force-pattern-drift",
  test: "--no-cache --cache-ttl= --cache-clear",
  diff: "--no-live --no-state-drift",
  init: "--yes -y",
  publish: "--skip-health-check",
  generate: "--concurrency=",
};

const MISSING_FLAGS: Record<string, string> = {
  "*": "--provider --project --region --log-file --config-dir --profile --health-check --stats --safe-mode --quiet -q",
  validate: "--show-schema --report",
  plan: "--estimate-cost --html",
  apply:
    `--adopt-shared-container --bundle --ensure-opentofu --timeout --rollback-strategy --require-approval --backup-state
    --allow-skipped-builds --report --report-format --metrics-export --notify --keep-temp-files --fail-fast --no-output
    --workspace-dir --state-file --config-override --provider-config --state-backend`,
  test: "--server --publish",
  diff: "--state --out --exit-on-drift --last-applied --state-backend --workspace-dir --ensure-opentofu",
  init: "--quickstart --blank --blueprint --discover --data-product-type --workspace-lock --show-work --agent",
  publish: "--catalog -c --show-metrics --auto-approve-access",
  market: "--marketplace-stats --config-template --interactive --show-template",
  generate: "--build-index --model --all-builds --list --mesh-hub --model-contracts --dbt-tests-key --dbt-validate",
  odcs: "--no-quality --no-sla",
  docs: "--src --files",
};

function ownFlags(root: CommandGroup, args: string[]): string[] {
  let found: Command | CommandGroup | undefined = root;
  for (const word of args) if (found && "commands" in found) found = found.commands[word];
  if (!found || "commands" in found) return [];
  return [
    ...Object.keys(found.flags).map((name) => `--${name}`),
    ...Object.keys(found.aliases ?? {}).map((name) => `-${name}`),
  ];
}

/** The same command line in our words, which may be no different. It throws if it asks for something that we lack. */
export function translated(root: CommandGroup, args: string[]): string[] {
  if (Object.hasOwn(RENAMED, args[0])) return [...RENAMED[args[0]], ...args.slice(1)];
  const missing = [args[0], `${args[0]} ${args[1]}`].find((name) => Object.hasOwn(MISSING_COMMANDS, name));
  if (missing) {
    const nearest = MISSING_COMMANDS[missing] && `; the nearest is 'fluid ${MISSING_COMMANDS[missing]}'`;
    throw usageError("unsupported", `Fluid Forge's command '${missing}' is not part of this fluid${nearest}`);
  }

  const own = ownFlags(root, args);
  const listed = (table: Record<string, string>) => `${table["*"]} ${table[args[0]] ?? ""}`.split(/\s+/);
  const kept: string[] = [];
  for (let index = 0; index < args.length; index++) {
    const [flag, inline] = args[index].split("=");
    const value = inline ?? args[index + 1];
    // Bindings choose the provider, and a local run is what a local binding gets.
    const ignored = [...listed(MEANINGLESS), ...value === "local" ? ["--provider="] : []];
    if (own.includes(flag) || !flag.startsWith("-")) kept.push(args[index]);
    else if (ignored.includes(`${flag}=`)) index += inline === undefined ? 1 : 0;
    else if (listed(MISSING_FLAGS).includes(flag)) {
      throw usageError("unsupported", `Fluid Forge's flag ${flag} is not part of this fluid`);
    } else if (!ignored.includes(flag)) kept.push(args[index]);
  }
  return kept;
}
