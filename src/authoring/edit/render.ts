import { Document, isCollection, isScalar, type ScalarTag, visit } from "yaml";

export type Notation = "block" | "flow";

const { rawJSON, isRawJSON } = JSON as unknown as { rawJSON(text: string): object; isRawJSON(value: unknown): boolean };

/** A number that is written with exactly these digits, in YAML and in JSON. */
export const digits = rawJSON;
export const isDigits = isRawJSON;

const digitsTag: ScalarTag = {
  tag: "!digits",
  default: true,
  identify: isRawJSON,
  resolve: Number,
  stringify: ({ value }) => JSON.stringify(value),
};

/** A value as YAML with no final line break. Flow notation keeps to one line. */
export function yamlText(value: unknown, notation: Notation): string {
  // Contracts are also read as YAML 1.1, where a bare `no` is a boolean, so such text gets quotes.
  const document = new Document(value, { compat: "yaml-1.1", customTags: [digitsTag], aliasDuplicateObjects: false });
  if (isCollection(document.contents)) document.contents.flow = notation === "flow";
  visit(document, {
    Scalar(_, node) {
      const unsafe = notation === "flow" && isScalar(document.contents) ? /[\n,[\]{}]/ : /\n/;
      if (typeof node.value === "string" && unsafe.test(node.value)) node.type = "QUOTE_DOUBLE";
    },
  });
  return document.toString({ lineWidth: 0, doubleQuotedAsJSON: true }).trimEnd();
}
