// The contract format has no key for a valid_values rule's list, so the list lives in the rule's description.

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

/** The values in a list such as `paid, "on hold, unpaid"`. */
export function splitValues(list: string): string[] {
  const items = list.match(/\s*"(?:[^"]|"")*"\s*(?=,|$)|[^,]+/g) ?? [];
  return items.map((item) => item.trim()).filter(Boolean)
    .map((item) => /^".*"$/s.test(item) ? item.slice(1, -1).replaceAll('""', '"') : item);
}

/** The description from which `allowedValues` reads these values back. */
export function describeAllowedValues(column: string, values: string[]): string {
  const written = values.map((value) =>
    /^[^\s"',.]([^,.]|\.\w)*(?<!\s)$/.test(value) ? value : `"${value.replaceAll('"', '""')}"`
  );
  return `${/valid values:/i.test(column) ? "The" : column} valid values: ${written.join(", ")}.`;
}
