import { failure } from "../base/diagnostic.ts";
import type { Need } from "../base/needs.ts";
import type { ProductExpose } from "../contract/model.ts";
import { at } from "../contract/origins.ts";
import type { EngineEntry, OpenOptions, Table } from "./engine.ts";
import { isS3Binding } from "./s3/binding.ts";

const ENGINES: EngineEntry[] = [
  {
    name: "duckdb",
    needs: [],
    accepts: (binding) => binding.platform === "local",
    load: async () => (await import("./duckdb/engine.ts")).duckdbEngine,
  },
  { name: "s3", needs: ["net"], accepts: isS3Binding, load: async () => (await import("./s3/mod.ts")).s3Engine },
];

function findEngine({ expose }: ProductExpose): EngineEntry | undefined {
  return ENGINES.find((engine) => engine.accepts(expose.binding));
}

export function engineFor(target: ProductExpose): EngineEntry {
  const engine = findEngine(target);
  if (engine) return engine;
  const { binding, exposeId } = target.expose;
  throw failure(
    "binding_unsupported",
    `No engine can reach '${exposeId}', a ${binding.platform} ${binding.format} binding`,
    {
      ...at(target.product.contract, binding, "platform"),
      hint: `The engines are: ${ENGINES.map((known) => known.name).join(", ")}.`,
    },
  );
}

/** What reaching these exposes takes beyond files. */
export function needsOf(targets: ProductExpose[]): Need[] {
  return targets.flatMap((target) => findEngine(target)?.needs ?? []);
}

export async function openTable(target: ProductExpose, options?: OpenOptions): Promise<Table> {
  return await (await engineFor(target).load()).open(target, options);
}
