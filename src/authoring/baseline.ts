import { dirname, relative, resolve } from "pathe";
import { failure, FluidError, isError, messageOf } from "../base/diagnostic.ts";
import { shown, stat } from "../base/files.ts";
import { loadContract, type Loaded } from "../contract/load.ts";
import type { Product } from "../contract/model.ts";
import { finding } from "../contract/origins.ts";
import { overlaysOf } from "../contract/overlays.ts";
import { parseDocument } from "../contract/parse.ts";

/** What git prints, or undefined if it fails. */
function git(folder: string, ...args: string[]): string | undefined {
  try {
    const { success, stdout } = new Deno.Command("git", { args, cwd: folder }).outputSync();
    return success ? new TextDecoder().decode(stdout) : undefined;
  } catch (error) {
    throw failure("baseline_not_found", `The baseline is not a file, and git cannot be run: ${messageOf(error)}`);
  }
}

/** The contract, with its fragments and overlay, as it was at `REF` or at `REF:PATH`. */
function loadFromGit(baseline: string, current: Product): Promise<Loaded> {
  const [, ref, path] = /^([^:]*)(?::(.*))?$/s.exec(baseline)!;
  const { folder, env } = current;
  const commit = git(folder, "rev-parse", "--quiet", "--verify", "--end-of-options", `${ref}^{commit}`)?.trim();
  if (!commit) {
    const hint = "In a shallow clone, fetch that branch first.";
    throw failure("baseline_not_found", `The baseline '${baseline}' is neither a file nor a git commit`, { hint });
  }
  // As in git, a path is from the top of the repository unless it starts with a dot.
  const base = path?.match(/^\.\.?\//) ? "." : resolve(folder, git(folder, "rev-parse", "--show-cdup")!.trim());
  const file = path ? resolve(base, path) : current.file;
  const textOf = (part: string) => git(folder, "cat-file", "blob", `${commit}:./${relative(folder, part)}`);
  if (textOf(file) === undefined) {
    const hint = `If it has moved, name its old place: --baseline ${ref}:PATH`;
    throw failure("baseline_not_found", `${shown(file)} is not in ${ref}`, { hint });
  }
  return loadContract(file, {
    env,
    // Only an overlay that is newer than the commit can be missing here, and an empty one changes nothing.
    read: (part) => parseDocument({ path: part, text: textOf(part) ?? "" }),
    exists: (part) => textOf(part) !== undefined,
  });
}

export function isBaselineFile(baseline: string): boolean {
  return stat(resolve(baseline))?.isFile === true;
}

/** The earlier version of a product, from a file or from git. */
export async function loadBaseline(baseline: string, current: Product): Promise<Product> {
  const { env } = current;
  const isFile = isBaselineFile(baseline);
  if (isFile && env && overlaysOf(current.file).has(env) && !overlaysOf(resolve(baseline)).has(env)) {
    const hint = `Put it in ${shown(dirname(resolve(baseline)))}/overlays, or compare with a git ref.`;
    throw failure("overlay_not_found", `The baseline has no overlay '${env}' to compare with`, { hint });
  }
  const { product, diagnostics } = await (isFile ? loadContract(baseline, { env }) : loadFromGit(baseline, current));
  if (!diagnostics.some(isError)) return product;
  const summary = finding("error", "baseline_invalid", `The baseline ${baseline} is not a valid contract`, {});
  throw new FluidError([summary, ...diagnostics.filter(isError)]);
}
