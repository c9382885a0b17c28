import { type RuleType, selectedColumn, Unevaluable } from "../rule.ts";

// A value is quoted, or runs to a comma. A full stop ends the list only at the end of a sentence, so `1.10` is whole.
const VALUE = /\s*(?:"((?:[^"]|"")*)"|'((?:[^']|'')*)'|((?:[^,.]|\.(?!\s|$))*))\s*(,|\.(?=\s|$)|$)/y;

/** The list in a description such as `status valid values: paid, refunded.` */
export function allowedValues(description = ""): string[] {
  const marker = /(^|\s)valid values:/i.exec(description);
  if (!marker) return [];
  const values: string[] = [];
  VALUE.lastIndex = marker.index + marker[0].length;
  for (let end = ","; end === ",";) {
    const [, doubleQuoted, singleQuoted, bare, separator] = VALUE.exec(description)!;
    const value = doubleQuoted?.replaceAll('""', '"') ?? singleQuoted?.replaceAll("''", "'") ??
      (bare.trim() || undefined);
    if (value !== undefined) values.push(value);
    end = separator;
  }
  return values;
}

export const validValues: RuleType = {
  parse(rule) {
    const values = allowedValues(rule.description);
    if (values.length === 0) {
      const hint = `List them in its description: "${rule.selector} valid values: a, b, c."`;
      throw new Unevaluable(`Rule '${rule.id}' declares no allowed values`, hint, {
        expected: "a non-empty list of allowed values",
        actual: "no allowed values declared",
      });
    }
    return (columns) => {
      const column = selectedColumn(rule, columns);
      return {
        measures: [{ of: "rows", where: { is: "not", of: { is: "oneOf", column, values } } }],
        judge: ([invalid]) => ({
          passed: invalid === "0",
          finding: `${invalid} invalid value(s) in '${rule.selector}'`,
          expected: "0 invalid values",
          actual: `${invalid} invalid value(s)`,
        }),
      };
    };
  },
};
