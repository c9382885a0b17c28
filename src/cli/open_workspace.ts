import { Workspace, type WorkspaceOptions } from "../workspace/workspace.ts";

/** The view of the contracts on disk with which every command starts. */
export function openWorkspace(options: WorkspaceOptions = {}): Workspace {
  return new Workspace(options);
}
