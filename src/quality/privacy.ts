import { protectionOf } from "../contract/protected_columns.ts";
import { diagnosticsOf } from "../base/diagnostic.ts";
import { columnsOf, type Expose, isPersonal, type ProductExpose } from "../contract/model.ts";
import type { Workspace } from "../workspace/workspace.ts";

/** The names of the columns whose values no message, sample, baseline or file of failed rows may hold. */
export class PrivateColumns {
  readonly #names: Set<string>;

  constructor(exposes: Expose[]) {
    this.#names = new Set(exposes.flatMap((expose) => [...protectionOf(expose).keys()]));
  }

  /** A column stays private when it is passed on without its label, so all that the product reads counts too. */
  static async of(workspace: Workspace, { product }: ProductExpose): Promise<PrivateColumns> {
    const exposes = [...product.contract.exposes];
    const consumers = new Set([product]);
    for (const consumer of consumers) {
      for (const entry of consumer.contract.consumes ?? []) {
        const upstream = await workspace.upstream(consumer, entry).catch((error) => void diagnosticsOf(error));
        if (!upstream) continue;
        exposes.push(upstream.expose);
        consumers.add(upstream.product);
      }
    }
    return new PrivateColumns(exposes);
  }

  get any(): boolean {
    return this.#names.size > 0;
  }

  has({ name }: { name: string }): boolean {
    return this.#names.has(name.toLowerCase());
  }

  /** The expose with each private column labelled as personal, which keeps its values out of an engine's errors. */
  labelled(target: ProductExpose): ProductExpose {
    const { product, expose } = target;
    if (columnsOf(expose).every((column) => isPersonal(column) || !this.has(column))) return target;
    const schema = columnsOf(expose).map((column) =>
      this.has(column) ? { ...column, sensitivity: "pii" as const } : column
    );
    return { product, expose: { ...expose, contract: { ...expose.contract, schema } } };
  }

  /** An engine's complaint from reading rows, which may quote any of them. */
  withheld(message: string): string {
    if (!this.any) return message;
    const kind = /^[A-Za-z ]{1,24} Error/.exec(message)?.[0] ?? "The engine refused a row";
    return `${kind} (the details are withheld, as they may quote private data)`;
  }
}
