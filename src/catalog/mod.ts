// Reading the catalogs:
//
//   const { offers, diagnostics } = await openMarket(selectCatalogs());
//   const lineage = lineageOf(offersById(offers).values());
//   const story = await storyOf(offers[0], lineage);
export { type CatalogSettings, needsOfCatalogs } from "./catalog.ts";
export { type Filters, matching } from "./filters.ts";
export { around, edgesOf, type Lineage, lineageOf } from "./lineage.ts";
export { keyOf, type Listing } from "./listing.ts";
export { type Market, type Offer, offersById, openMarket, selectCatalogs } from "./market.ts";
export { type ExposeStory, type Link, type QualityPoint, type RuleStory, type Story, storyOf } from "./story.ts";
