import type { Listing } from "./listing.ts";

/** Who consumes whom, by product id. */
export interface Lineage<T extends Listing = Listing> {
  /** Undefined for a product that is consumed, but that no catalog has. */
  products: Map<string, T | undefined>;
  upstreams: Map<string, string[]>;
  downstreams: Map<string, string[]>;
}

export type Direction = "upstreams" | "downstreams";

/** The graph of `consumes[]` among these listings, of which each has its own id. Every list is in order of id. */
export function lineageOf<T extends Listing>(listings: Iterable<T>): Lineage<T> {
  const sorted = [...listings].sort((a, b) => a.id < b.id ? -1 : 1);
  const products = new Map<string, T | undefined>(sorted.map((listing) => [listing.id, listing]));
  const lineage = { products, upstreams: new Map<string, string[]>(), downstreams: new Map<string, string[]>() };
  for (const { id, upstreams } of sorted) {
    lineage.upstreams.set(id, upstreams.toSorted());
    for (const upstream of upstreams) {
      if (!products.has(upstream)) products.set(upstream, undefined);
      lineage.downstreams.getOrInsert(upstream, []).push(id);
    }
  }
  return lineage;
}

/** The product, and all that lie in one direction from it, however far. */
function reachable(lineage: Lineage, id: string, direction: Direction): Set<string> {
  const reached = new Set([id]);
  for (const from of reached) for (const next of lineage[direction].get(from) ?? []) reached.add(next);
  return reached;
}

/** The part of the graph that one product draws on or feeds. */
export function around<T extends Listing>(lineage: Lineage<T>, id: string): Lineage<T> {
  const kept = reachable(lineage, id, "upstreams").union(reachable(lineage, id, "downstreams"));
  const within = (links: Map<string, string[]>) =>
    new Map(
      [...links].filter(([from]) => kept.has(from)).map(([from, to]) => [from, to.filter((one) => kept.has(one))]),
    );
  return {
    products: new Map([...lineage.products].filter(([id]) => kept.has(id))),
    upstreams: within(lineage.upstreams),
    downstreams: within(lineage.downstreams),
  };
}

/** Each edge points the way that data flows. */
export function edgesOf({ upstreams }: Lineage): { from: string; to: string }[] {
  return [...upstreams].flatMap(([to, sources]) => sources.map((from) => ({ from, to })));
}
