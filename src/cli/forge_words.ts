// The commands and flags of Fluid Forge that we lack. This loads only after a command line has failed to parse.
import { usageError } from "../base/diagnostic.ts";
import type { Command, CommandGroup } from "./command.ts";

/** Commands that we have under other words. */
const RENAMED: Record<string, string[]> = {
  version: ["--version"],
  "policy-check": ["policy", "check"],
  "policy-compile": ["policy", "compile"],
  "policy-apply": ["policy", "apply"],
  "generate dbt": ["generate", "transformation"],
  "generate speed-transformation": ["generate", "transformation"],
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
  "generate dbt-tests": "generate transformation",
  "generate vector": "",
  "mcp serve": "mcp output-port serve",
  "odcs validate": "",
  "odcs info": "",
};

/** By command, `*` for all. A trailing `=` marks a flag that takes a value, and `=word` means that value only. */
const MEANINGLESS: Record<string, string> = {
  // Bindings choose the provider, and a local run is what a local binding gets.
  "*": "--log-level= --no-color --verbose -v --provider=local",
  version: "--format=text",
  validate: "--offline --force-refresh --clear-cache --cache-dir= --fail-fast",
  plan: "--validate-actions --check-sovereignty",
  apply: `--parallel-phases --max-workers= --validate-dependencies --no-verify-federation --delay= --force-pattern-drift
    --no-output`,
  test: "--no-cache --cache-ttl= --cache-clear",
  diff: "--no-live --no-state-drift",
  generate: "--concurrency=",
};

const MISSING_FLAGS: Record<string, string> = {
  "*": "--provider --project --region --log-file --config-dir --profile --health-check --stats --safe-mode",
  version: "--short --format=json",
  validate: "--show-schema --report --probe",
  plan: "--estimate-cost --html",
  apply: `--adopt-shared-container --bundle --ensure-opentofu --timeout --rollback-strategy --require-approval
    --backup-state --report --report-format --metrics-export --notify --keep-temp-files --workspace-dir --state-file
    --config-override --provider-config --state-backend`,
  test: "--server --publish",
  diff: "--state --exit-on-drift --last-applied --state-backend --workspace-dir --ensure-opentofu --format=markdown",
  init: `--discover --data-product-type --workspace-lock --show-work --agent --provider=gcp --provider=snowflake
    --provider=aws --provider=azure`,
  publish: "--show-metrics --auto-approve-access",
  market: "--interactive",
  generate: "--model --list --mesh-hub --model-contracts --dbt-tests-key --dbt-validate",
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

function withOurFlags(root: CommandGroup, args: string[]): string[] {
  const own = ownFlags(root, args);
  const [ignored, missing] = [MEANINGLESS, MISSING_FLAGS].map((table) =>
    `${table["*"]} ${table[args[0]] ?? ""}`.trim().split(/\s+/)
  );
  const kept: string[] = [];
  for (let index = 0; index < args.length; index++) {
    if (args[index] === "--") return [...kept, ...args.slice(index)];
    const [flag, inline] = args[index].split("=");
    const withValue = `${flag}=${inline ?? args[index + 1]}`;
    const forms = own.includes(flag) ? [] : [flag, `${flag}=`, withValue];
    const dropped = forms.find((form) => ignored.includes(form));
    const refused = [withValue, ...forms].find((form) => missing.includes(form));
    if (dropped) index += dropped !== flag && inline === undefined ? 1 : 0;
    else if (refused) throw usageError("unsupported", `Fluid Forge's flag ${refused} is not part of this fluid`);
    else kept.push(args[index]);
  }
  return kept;
}

/** The same command line in our words, which may be no different. It throws if it asks for something that we lack. */
export function translated(root: CommandGroup, args: string[]): string[] {
  if (args[0] === "--debug" && args.length > 1 && !args.includes("--debug", 1)) return [...args.slice(1), "--debug"];
  const namedIn = (table: object) => [args[0], `${args[0]} ${args[1]}`].find((name) => Object.hasOwn(table, name));
  const missing = namedIn(MISSING_COMMANDS);
  if (missing) {
    const nearest = MISSING_COMMANDS[missing] && `; the nearest is 'fluid ${MISSING_COMMANDS[missing]}'`;
    throw usageError("unsupported", `Fluid Forge's command '${missing}' is not part of this fluid${nearest}`);
  }
  const renamed = namedIn(RENAMED);
  const kept = withOurFlags(root, args);
  return renamed ? [...RENAMED[renamed], ...kept.slice(renamed.split(" ").length)] : kept;
}
