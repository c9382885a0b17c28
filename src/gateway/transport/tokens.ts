import { sha256 } from "../../base/digest.ts";
import { type Caller, identityText } from "../policy.ts";
import type { AuthSettings, JwtSettings } from "./auth.ts";

/** The identity that a bearer token proves, or undefined if it proves nothing. */
export type Verify = (token: string) => Promise<Caller | undefined>;

async function jwtVerifier({ issuer, audience, jwksUrl, algorithms, claims }: JwtSettings): Promise<Verify> {
  const { createRemoteJWKSet, jwtVerify } = await import("jose");
  const keys = createRemoteJWKSet(jwksUrl);
  const options = { issuer, audience, algorithms, requiredClaims: ["exp"] };
  return (token) =>
    jwtVerify(token, keys, options).then(
      ({ payload }) =>
        Object.fromEntries(Object.entries(claims).map(([key, claim]) => [key, identityText(payload[claim])])),
      () => undefined,
    );
}

export async function verifierOf(auth: AuthSettings): Promise<Verify> {
  if (auth.mode === "none") return () => Promise.resolve({});
  if (auth.mode === "jwt") return jwtVerifier(auth);
  // Salted digests are compared, so the time that it takes says nothing of the token.
  const salt = crypto.randomUUID();
  const expected = await sha256(salt + auth.token);
  return async (token) => await sha256(salt + token) === expected ? {} : undefined;
}
