import { usageError } from "../../../base/diagnostic.ts";
import { shown, stat } from "../../../base/files.ts";
import type { Product } from "../../../contract/model.ts";
import { validProduct } from "../../../workspace/check_product.ts";
import { selectContracts } from "../../../workspace/selection.ts";
import { text, toggle } from "../../flags.ts";
import { openWorkspace } from "../../open_workspace.ts";

export const contractArgument = {
  name: "CONTRACT",
  brief: "A contract file or its folder (default: the one in this folder)",
  max: 1,
};
export const exposeIdFlag = text("ID", "Which expose, if the contract has several");
export const jsonFlag = toggle("Print the result as JSON");

export async function contractFile(args: string[], workspace = openWorkspace()): Promise<string> {
  const [file, ...others] = await selectContracts(workspace, args);
  if (others.length > 0) throw usageError("contract_required", `${args[0]} holds several contracts: name one`);
  if (!stat(file)) throw usageError("contract_file_not_found", `There is no contract at ${shown(file)}`);
  return file;
}

/** The one valid product that a command line names. */
export async function namedProduct(args: string[], env?: string): Promise<Product> {
  const workspace = openWorkspace({ env });
  return validProduct(workspace, await contractFile(args, workspace));
}
