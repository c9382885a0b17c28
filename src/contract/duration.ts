const UNIT_SECONDS: Record<string, number> = { w: 604_800, d: 86_400, h: 3600, m: 60, s: 1 };

/** The ISO 8601 form of a shorthand such as `6h`, or undefined if the text is no shorthand. */
export function isoFromShorthand(text: string): string | undefined {
  const [, amount, unit] = /^(\d+)([smhd])$/.exec(text) ?? [];
  return unit && `P${unit === "d" ? "" : "T"}${amount}${unit.toUpperCase()}`;
}

/** A duration in seconds. Months and years have no fixed length, so they give undefined, as does other text. */
export function durationSeconds(text: string): number | undefined {
  const iso = isoFromShorthand(text) ?? text;
  const parts = /^P(?:(\d+)W)?(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:(\d+)S)?)?$/.exec(iso)?.slice(1);
  if (!parts?.some(Boolean)) return undefined;
  return [..."wdhms"].reduce((total, unit, index) => total + Number(parts[index] ?? 0) * UNIT_SECONDS[unit], 0);
}
