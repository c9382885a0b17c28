import { isGating, type Issue, type RuleResult, sectionsOf, type TestResult } from "../quality/results.ts";
// HTML and XML escape text alike. Under another name, the formatter leaves these templates alone.
import { type Html, html as xml } from "./html/html.ts";
import { detailLines, productName, scopeOf } from "./test_words.ts";

interface Case {
  classname: string;
  name: string;
  findings: (Issue | RuleResult)[];
  /** Why it was not run. */
  skipped?: string;
  note?: string;
}

/** These always have a case, so that a CI server can follow them from run to run. */
const OF_CONTRACT = ["schema", "metadata"];
const OF_DATA = ["connection", "binding", "missing_resource"];
const OF_COLUMNS = ["missing_field", "type_mismatch", "mode_mismatch", "extra_field", "empty_table"];

function casesOf(result: TestResult): Case[] {
  const classname = `fluid.test.${productName(result)}`;
  const sections = sectionsOf(result);
  const ruleCases = sections.flatMap((section): Case[] => {
    const named = (id: string) => ({ classname: `${classname}.quality`, name: `${section.exposeId}.${id}` });
    const note = section.slice === undefined ? undefined : `Tested ${scopeOf(section)}`;
    return [
      ...section.rules.map((rule) => ({
        ...named(rule.id),
        findings: rule.passed ? [] : [rule],
        note: rule.wholeTable ? undefined : note,
      })),
      ...(section.notMeasured ?? []).map(({ id, reason }) => ({
        ...named(id),
        findings: [],
        skipped: `Not measured: ${reason}`,
      })),
    ];
  });
  const issues = Map.groupBy(
    [...result.issues, ...sections.flatMap(({ issues }) => issues)],
    ({ category }) => category,
  );
  const isRead = result.exposes.length > 0 && result.exposes.every(({ rows }) => rows !== undefined);
  const categoryCases = [...new Set([...OF_CONTRACT, ...OF_DATA, ...OF_COLUMNS, ...issues.keys()])].map((name) => ({
    classname,
    name,
    findings: issues.get(name) ?? [],
    skipped: isRead || OF_CONTRACT.includes(name) || issues.has(name) ? undefined : "Not checked on all the data",
  }));
  return [...ruleCases, ...categoryCases];
}

function describe(findings: Case["findings"]): string {
  const label = ({ severity }: Issue | RuleResult) => severity === "warning" ? "WARN" : severity.toUpperCase();
  return findings.map((finding) => `[${label(finding)}] ${detailLines(finding).join("\n")}`).join("\n");
}

function caseXml({ classname, name, findings, skipped, note }: Case, strict: boolean): Html {
  const gating = findings.filter((finding) => isGating(finding, strict));
  const output = [note, describe(findings.filter((finding) => !gating.includes(finding)))].filter(Boolean).join("\n");
  const [first] = gating;
  const type = first && ("category" in first ? "AssertionError" : `DataQualityFailure[${first.severity}]`);
  const children = [
    skipped && xml`
      <skipped message="${skipped}" />
    `,
    first && xml`<failure message="${first.message}" type="${type}">${describe(gating)}</failure>`,
    output && xml`<system-out>${output}</system-out>`,
  ];
  return xml`
    <testcase classname="${classname}" name="${name}" time="0.000">${children}</testcase>\\n
  `;
}

/** A `testsuite` for one product; for several, `testsuites`. Only what fails the run is a failure. */
export function testJunit(results: TestResult[], strict: boolean, suiteName?: string): string {
  const totals = (cases: Case[], seconds: number) => {
    const failures = cases.filter(({ findings }) => findings.some((finding) => isGating(finding, strict))).length;
    return xml`tests="${cases.length}" failures="${failures}" errors="0" time="${seconds.toFixed(3)}"`;
  };
  const all = results.map(casesOf);
  const suites = results.map((result, index) => {
    const cases = all[index];
    const name = suiteName ?? `fluid-test:${productName(result)}`;
    const skipped = cases.filter(({ skipped }) => skipped).length;
    const timestamp = result.startedAt.toISOString().slice(0, 19);
    const attributes = xml`name="${name}" ${
      totals(cases, result.seconds)
    } skipped="${skipped}" timestamp="${timestamp}"`;
    return xml`<testsuite ${attributes}>\n${cases.map((one) => caseXml(one, strict))}</testsuite>\n`;
  });
  const seconds = results.reduce((total, { seconds }) => total + seconds, 0);
  const root = suites.length === 1
    ? suites[0]
    : xml`<testsuites name="fluid-test" ${totals(all.flat(), seconds)}>\n${suites}</testsuites>`;
  return `<?xml version="1.0" encoding="UTF-8"?>\n${root.markup.trimEnd()}`;
}
