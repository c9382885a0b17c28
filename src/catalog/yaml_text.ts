import { parseDocument, stringify, visit } from "yaml";
import { exactJson } from "../contract/to_json.ts";

/** YAML that every reader takes the same way, in which a contract's numbers keep their digits. */
export function exactYaml(value: unknown): string {
  // In this schema every scalar is text, so a number is written back as it was read.
  const document = parseDocument(exactJson(value), { schema: "failsafe" });
  visit(document, {
    Collection: (_, node) => void (node.flow = node.items.length === 0),
    Scalar(_, node) {
      const mayGoBare = !/^["']/.test(stringify(node.value, { compat: "yaml-1.1" }));
      if (node.type === "QUOTE_DOUBLE" && mayGoBare) node.type = undefined;
    },
  });
  return document.toString({ lineWidth: 0 });
}
