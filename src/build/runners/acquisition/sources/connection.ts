import { failure } from "../../../../base/diagnostic.ts";
import { shown } from "../../../../base/files.ts";
import { secret } from "../../../../base/secrets.ts";
import { contractVariable } from "../../../../contract/variables.ts";
import type { Job } from "../job.ts";

/** `source.connection`, which may hold any key. */
export function connectionOf(job: Job): Record<string, unknown> {
  return job.properties.source.connection ?? {};
}

/** The first of these keys of the connection that is set. */
export function setting(job: Job, ...keys: string[]): string | undefined {
  return keys.map((key) => connectionOf(job)[key]).find((value) => value !== undefined && value !== null)?.toString();
}

export function otherSettings(job: Job, ...used: string[]): string[] {
  return Object.keys(connectionOf(job)).filter((key) => !used.includes(key)).map((key) => `connection.${key}`);
}

export function invalidConnection(job: Job, message: string, ...keys: string[]) {
  return failure("source_invalid", message, job.where("source", "connection", ...keys));
}

/** A connection's URL. Its password is marked secret, and the URL is not quoted if it is wrong. */
export function connectionUrl(job: Job, text: string, ...schemes: string[]): URL {
  const url = URL.parse(text);
  if (!url || !schemes.includes(url.protocol.slice(0, -1))) {
    throw invalidConnection(job, `connection.uri must be a URL that starts with ${schemes.join(":// or ")}://`, "uri");
  }
  secret(url.password);
  return url;
}

/** A part of a URL as it was meant. A stray `%` stands for itself. */
export function unescaped(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

/** Gives the password when it is called, so that only a build that runs reads a secret. A literal one wins. */
export function passwordOf(job: Job): () => string | undefined {
  const [literal, reference] = [setting(job, "password"), setting(job, "secretRef")];
  if (literal !== undefined || reference === undefined) return () => literal && secret(literal);
  const [scheme, name] = reference.split("://");
  const where = () => job.where("source", "connection", "secretRef");
  if (scheme !== "env") {
    const hint = "Put the secret in a variable, and write env://NAME.";
    throw failure("secret_unsupported", `A secretRef to ${scheme}:// is not supported`, { ...where(), hint });
  }
  if (job.isForeign) {
    const message = `${job.product.contract.id} lies outside this workspace, so it may not read the secret ${name}`;
    const hint = `If you trust it, apply it yourself: fluid apply ${shown(job.product.file)} --mode amend-and-build`;
    throw failure("variable_refused", message, { ...where(), hint });
  }
  return () => {
    const value = contractVariable(job.product, name);
    if (value !== undefined) return secret(value);
    throw failure("variable_unset", `The variable ${name} is not set`, {
      ...where(),
      hint: `Set it: export ${name}=…`,
    });
  };
}
