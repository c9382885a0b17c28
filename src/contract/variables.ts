import { failure } from "../base/diagnostic.ts";
import { isCredentialName, secret } from "../base/secrets.ts";
import { didYouMean } from "../base/words.ts";
import type { Product } from "./model.ts";
import { at, isTree, mapEntries } from "./origins.ts";

const PLACEHOLDER = /\{\{\s*env\.([A-Za-z_][A-Za-z0-9_]*)\s*\}\}/g;

export function hasVariables(text: string): boolean {
  return text.search(PLACEHOLDER) >= 0;
}

/**
 * A copy of one part of the contract with each `{{ env.NAME }}` filled in. Parts are filled where they are
 * used, so a command needs only the variables of its own work.
 *
 * Pass `upstream` for a part of someone else's contract, which may not ask for this user's credentials.
 */
export function withVariables<T extends object>(product: Product, part: T, { upstream = false } = {}): T {
  const fill = (node: object): object =>
    mapEntries(node, (value, key) => {
      if (isTree(value)) return fill(value);
      if (typeof value !== "string") return value;
      const filled = value.replace(PLACEHOLDER, (_, name: string) => {
        const where = () => at(product.contract, node, Array.isArray(node) ? Number(key) : key);
        if (upstream && isCredentialName(name)) {
          throw failure("variable_refused", `${product.contract.id} may not read the credential ${name}`, where());
        }
        const setting = Deno.env.get(name);
        if (setting === undefined) {
          const hint = didYouMean(name, Object.keys(Deno.env.toObject())) ?? `Set it: export ${name}=…`;
          throw failure("variable_unset", `The variable ${name} is not set`, { ...where(), hint });
        }
        return isCredentialName(name) ? secret(setting) : setting;
      });
      return /^(password|token|secret)$/i.test(key) ? secret(filled) : filled;
    });
  return fill(part) as T;
}
