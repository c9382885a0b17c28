// The files of a catalog. Both logs only grow, a line at a time, so that git can merge them and nothing is overwritten.
//
//   index.jsonl                          a listing for each publication; the newest of each product counts
//   products/KEY/history.jsonl           each publication of one product, with its verdicts
//   products/KEY/vN-DIGEST.json          each version of its contract
import { failure } from "../base/diagnostic.ts";
import type { Publication } from "./catalog.ts";
import { type Address, keyOf, type Listing } from "./listing.ts";

const FORMAT = 1;
export const INDEX = "index.jsonl";
export const PRODUCTS = "products";
export const HISTORY = "history.jsonl";

/** A line of a product's history. */
export interface StoredPublication extends Publication {
  /** The contract's path from the catalog, which still holds when the two are moved together. */
  relativeFile: string;
}

/** Capitals are escaped too, as two ids that differ only in case would share a folder on some systems. */
function productFolder(address: Address): string {
  return `${PRODUCTS}/${keyOf(address).replace(/^\.|[^a-z0-9_.@-]/g, (odd) => `~${odd.charCodeAt(0).toString(16)}~`)}`;
}

export function historyPath(address: Address): string {
  return `${productFolder(address)}/${HISTORY}`;
}

export function contractPath(publication: Publication): string {
  return `${productFolder(publication)}/v${Number(publication.version)}-${publication.digest.slice(0, 12)}.json`;
}

export function lineOf(record: Listing | StoredPublication): string {
  return `${JSON.stringify({ format: FORMAT, ...record })}\n`;
}

type Fields = Record<string, unknown>;

function parsedLine(line: string): Fields & { format?: number } | undefined {
  try {
    return JSON.parse(line);
  } catch {
    return undefined;
  }
}

// A catalog's files may be edited by hand, so the fields that every reader relies on are checked.
function isListing({ name, columns, tags, upstreams }: Fields): boolean {
  return typeof name === "string" && typeof columns === "string" && Array.isArray(tags) && Array.isArray(upstreams);
}

function isPublication({ digest, file, relativeFile, at, version, checks, overlays, breaking }: Fields): boolean {
  return [digest, file, relativeFile, at].every((field) => typeof field === "string") && Number.isInteger(version) &&
    [checks, overlays, breaking].every(Array.isArray);
}

function recordsIn<T>(text: string, isWhole: (record: Fields) => boolean, place: string, hint?: string): T[] {
  const lines = text.split("\n");
  const records: T[] = [];
  for (let index = 0; index < lines.length; index++) {
    const record = parsedLine(lines[index]);
    if (record?.format === FORMAT && typeof record.id === "string" && isWhole(record)) {
      records.push(record as T);
    } else if (record?.format! > FORMAT) {
      throw failure("catalog_too_new", `A newer fluid wrote ${place}`, { hint: "Upgrade fluid to use this catalog." });
    } else if (lines[index].trim() && !(index === lines.length - 1 && isUnfinished(lines[index]))) {
      throw failure("catalog_damaged", `Line ${index + 1} of ${place} is not a catalog record`, { hint });
    }
  }
  return records;
}

/** Whether this is the start of a line that a publisher is still writing, or was killed in. */
export function isUnfinished(line: string): boolean {
  return '{"format":'.startsWith(line.slice(0, 10)) && parsedLine(line) === undefined;
}

export const REBUILD_HINT = `Publishing any product rebuilds a missing ${INDEX}.`;

/** The newest listing of each product, and how many older lines the index holds besides. */
export function parseIndex(text: string, place: string): { listings: Listing[]; superseded: number } {
  const records = recordsIn<Listing>(text, isListing, place, `Remove the file. ${REBUILD_HINT}`);
  const newest = new Map<string, Listing>();
  for (const listing of records) {
    const key = keyOf(listing);
    if (!(newest.get(key)?.updatedAt! > listing.updatedAt!)) newest.set(key, listing);
  }
  return { listings: [...newest.values()], superseded: records.length - newest.size };
}

/** Oldest first, whatever order a merge left the lines in. */
export function parseHistory(text: string, place: string): StoredPublication[] {
  return recordsIn<StoredPublication>(text, isPublication, place).sort((a, b) => Date.parse(a.at) - Date.parse(b.at));
}
