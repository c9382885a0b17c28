const secrets = new Set<string>();

/** Shorter values would blank out ordinary words and numbers. */
const MIN_SECRET_LENGTH = 4;

export function isCredentialName(name: string): boolean {
  return /password|passwd|passphrase|secret|token$|credentials?$|(api|access|private|_)_?key$|(^|_)(pwd|pass)$/i
    .test(name);
}

/** Marks a value that must never be shown or stored, and returns it. */
export function secret(value: string): string {
  if (value.length >= MIN_SECRET_LENGTH) secrets.add(value).add(JSON.stringify(value).slice(1, -1));
  return value;
}

/** Removes known secrets, and the password of any URL, from text that is about to be shown or stored. */
export function withoutSecrets(text: string): string {
  for (const value of secrets) text = text.replaceAll(value, "<redacted>");
  return text.replace(/(:\/\/[^\s:/@"']+:)[^\s/@"'{]+@/g, "$1<redacted>@");
}

/** The same as a replacer for `JSON.stringify`, where it cannot damage the syntax. */
export function withoutSecretValues(_key: string, value: unknown): unknown {
  return typeof value === "string" ? withoutSecrets(value) : value;
}
