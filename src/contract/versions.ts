export const VERSIONS = ["0.7.1", "0.7.2", "0.7.3", "0.7.4", "0.7.5", "0.7.6"] as const;
export type Version = typeof VERSIONS[number];

/** The version of new contracts, and of the schema that judges a contract naming none. */
export const DEFAULT_VERSION: Version = "0.7.5";

export function isVersion(value: unknown): value is Version {
  return VERSIONS.includes(value as Version);
}

export function isOlder(a: Version, b: Version): boolean {
  return VERSIONS.indexOf(a) < VERSIONS.indexOf(b);
}

/** The `fluidVersion` values that a version's schema admits: from 0.7.3 on, also the earlier ones. */
export function acceptedVersions(version: Version): Version[] {
  if (isOlder(version, "0.7.3")) return [version];
  return VERSIONS.filter((other) => !isOlder(other, "0.7.3") && !isOlder(version, other));
}
