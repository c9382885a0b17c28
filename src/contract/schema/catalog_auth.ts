import type { TSchema } from "typebox";
import { choice, closed, forbidden, matching, name, refined, refusing, when } from "./parts.ts";

const variableName = refusing(
  matching("^[A-Za-z_][A-Za-z0-9_]*$", "the name of an environment variable"),
  "(^|_)(?=[A-Za-z]*[0-9])[A-Za-z0-9]{20,}(_|$)",
  "This looks like a secret itself: name the variable that holds it",
);

const literal = <T extends TSchema>(schema: T) =>
  refusing(schema, String.raw`\$\{|[\x00-\x1f\x7f]|^\s*env:`, "This must be plain text, with no variable in it");

const oauth2 = {
  credentialEnv: variableName,
  oauth2ServerUri: literal(matching(String.raw`^https?://[^\s/?#@]+([/?#]\S*)?$`, "an HTTP URL without credentials")),
  scope: literal(name),
  audience: literal(name),
  resource: literal(name),
};

/** How a sink signs in to its Iceberg catalog. */
export const catalogAuth = refined(closed({ type: choice("oauth2 bearer") }, { ...oauth2, tokenEnv: variableName }), {
  allOf: [
    when("type", "oauth2", {
      required: ["credentialEnv", "oauth2ServerUri", "scope"],
      ...forbidden(["tokenEnv"], "type oauth2"),
    }),
    when("type", "bearer", { required: ["tokenEnv"], ...forbidden(Object.keys(oauth2), "type bearer") }),
  ],
});
