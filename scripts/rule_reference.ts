// Writes docs/rules.md from the documentation that each rule carries in its own source.
import { expectationsDoc } from "../src/quality/expectations.ts";
import type { RuleDoc } from "../src/quality/rule.ts";
import { RULE_SOURCES, RULE_TYPES } from "../src/quality/rules/mod.ts";
import { formatted, table } from "./markdown.ts";
import { ROOT } from "./project.ts";

export const RULE_REFERENCE = `${ROOT}/docs/rules.md`;

const INTRODUCTION = `<!-- Generated from src/quality/ by: deno task docs -->

# Rule reference

Everything that [\`fluid test\`](testing.md) enforces. The first ${
  Object.keys(RULE_TYPES).length
} entries are the values of
\`type\` in an expose's \`contract.dq.rules\`; the others are promises made elsewhere in a contract. Examples are parts of
an expose, unless they start with \`consumes\`.

A rule in \`dq.rules\` has an \`id\`, a \`type\`, a \`severity\` and a \`selector\`, which is a column's name in any letter
case. \`operator\` is one of \`>=\` (the default), \`>\`, \`<=\`, \`<\`, \`==\` and \`!=\`. A rule that cannot be evaluated fails
with the reason, and the others still run.`;

export function ruleDocs(): [name: string, doc: RuleDoc][] {
  const documented = [...Object.entries(RULE_TYPES), ...Object.entries(RULE_SOURCES)];
  return [...documented.map(([name, { doc }]): [string, RuleDoc] => [name, doc]), ["qosExpectations", expectationsDoc]];
}

function section([name, { summary, details, example, soda }]: [string, RuleDoc]): string {
  return [`## ${name}`, summary, `\`\`\`yaml\n${example}\n\`\`\``, details, `**SodaCL:** ${soda}`].join("\n\n");
}

export async function ruleReference(): Promise<string> {
  const anchor = (name: string) => name.toLowerCase().replace(/[^\w-]/g, "");
  const index = ruleDocs().map(([name, { summary }]) => [`[\`${name}\`](#${anchor(name)})`, summary]);
  return await formatted([INTRODUCTION, table(["Rule", "Promise"], index), ...ruleDocs().map(section)].join("\n\n"));
}

if (import.meta.main) Deno.writeTextFileSync(RULE_REFERENCE, await ruleReference());
