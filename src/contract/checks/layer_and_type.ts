import { suggestChoice } from "../../base/words.ts";
import type { Contract } from "../model.ts";
import { at, finding } from "../origins.ts";
import type { Check } from "./check.ts";

export type ProductType = NonNullable<Contract["metadata"]["productType"]>;

const TYPE_OF_LAYER = new Map<string, ProductType | undefined>([
  ["Bronze", "SDP"],
  ["Silver", "ADP"],
  ["Gold", "CDP"],
  ["Platinum", undefined],
  ["Logical", undefined],
]);

export function productTypeOf({ metadata }: Contract): ProductType | undefined {
  return metadata.productType ?? TYPE_OF_LAYER.get(metadata.layer ?? "");
}

export const layerAndType: Check = {
  reads: ["metadata"],
  *run(contract) {
    const { layer, productType } = contract.metadata;
    if (layer === undefined) return;
    const expected = TYPE_OF_LAYER.get(layer);
    const error = (key: string, message: string, hint?: string) =>
      finding(
        "error",
        "metadata_consistency",
        `metadata consistency: ${message}`,
        at(contract, contract.metadata, key),
        hint,
      );
    if (!TYPE_OF_LAYER.has(layer)) {
      yield error("layer", `'${layer}' is not a layer`, suggestChoice(layer, [...TYPE_OF_LAYER.keys()]));
    } else if (productType && productType !== expected) {
      const hint = expected ? `A ${layer} product is of type ${expected}.` : `A ${layer} product has no productType.`;
      yield error("productType", `layer ${layer} does not go with productType ${productType}`, hint);
    }
  },
};
