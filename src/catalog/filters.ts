import type { Listing } from "./listing.ts";
import { search } from "./search.ts";

/** Every filter must hold. A list holds if any of its values does, except `tags`, which needs them all. */
export interface Filters {
  search?: string;
  domains?: string[];
  owners?: string[];
  layers?: string[];
  statuses?: string[];
  productTypes?: string[];
  tags?: string[];
  minQuality?: number;
  /** Days, as `YYYY-MM-DD`. The first is included, and the second is not. */
  createdAfter?: string;
  createdBefore?: string;
}

/** Contracts call `preview` what other catalogs call `development` or `staging`. */
const inContractTerms = (status?: string) => status === "development" || status === "staging" ? "preview" : status;

function anyOf(wanted: string[] | undefined, holds: (value: string) => boolean | undefined): boolean {
  return !wanted?.length || wanted.some((value) => holds(value.toLowerCase()));
}

function passes(listing: Listing, filters: Filters): boolean {
  const { minQuality, createdAfter, createdBefore } = filters;
  const { score = -1, createdAt } = listing;
  return anyOf(filters.domains, (domain) => listing.domain?.toLowerCase().includes(domain)) &&
    anyOf(filters.owners, (owner) => `${listing.owner ?? ""}\n${listing.email ?? ""}`.toLowerCase().includes(owner)) &&
    anyOf(filters.layers, (layer) => listing.layer === layer) &&
    anyOf(filters.statuses, (status) => [status, inContractTerms(status)].includes(listing.status)) &&
    anyOf(filters.productTypes, (type) => listing.productType?.toLowerCase() === type) &&
    (filters.tags ?? []).every((tag) => listing.tags.some((own) => own.toLowerCase() === tag.toLowerCase())) &&
    (minQuality === undefined || score >= minQuality) &&
    (createdAfter === undefined || (createdAt !== undefined && createdAt >= createdAfter)) &&
    (createdBefore === undefined || (createdAt !== undefined && createdAt < createdBefore));
}

const byText = (a: string, b: string) => a < b ? -1 : a > b ? 1 : 0;

/** The listings that pass: the most relevant first, then the best scored, then by name. */
export function matching<T extends Listing>(listings: T[], filters: Filters): T[] {
  const relevance = filters.search?.trim() ? search(listings, filters.search) : undefined;
  return (relevance ? [...relevance.keys()] : listings).filter((listing) => passes(listing, filters))
    .map((listing) => ({ listing, relevance: relevance?.get(listing) ?? 0, name: listing.name.toLowerCase() }))
    .sort((a, b) =>
      b.relevance - a.relevance || (b.listing.score ?? -1) - (a.listing.score ?? -1) || byText(a.name, b.name) ||
      byText(a.listing.id, b.listing.id)
    ).map(({ listing }) => listing);
}
