// The workflows, which GitHub reads only at the top of a repository.
import { readText, type Tree } from "../../base/tree";
import type { Config } from "../../model/config/load";
import { STATE_FOLDER, WORKFLOW_FOLDER } from "../../model/layout/paths";
import { fileFrom } from "./blueprint";
import type { GeneratedFile } from "./file";
import type { Home } from "./home";
import type { State } from "./state";
import { yamlScalar } from "./text/yaml-text";

const DEFAULT_SCHEDULE = "17 6 * * 1-5";

/** The workflows install this Terraform. Every 1.x release reads the state of any other. */
export const WORKFLOW_TERRAFORM = "~1.14.0";

export const PINNED_COMMAND = `node ${STATE_FOLDER}/tool/gitops-init.cjs`;

export interface WorkflowPlace extends Home {
  /** Keeps the names apart from those of another generated folder of the same repository. */
  suffix: string;
}

export const locateWorkflow = (name: string, up: string, suffix: string): string =>
  `${up}${WORKFLOW_FOLDER}/gitops-${name}${suffix}.yaml`;

/** Undefined when the repository around the folder is not at hand. */
export function placeWorkflows(tree: Tree, { bases }: State, home: Home): WorkflowPlace | undefined {
  const { folder, up } = home;
  if (up === "") return folder === "" ? { ...home, suffix: "" } : undefined;
  const own = `-${folder.replace(/[^\w]+/g, "-")}`;
  const isOurs = (path: string): boolean =>
    bases.has(path) || (readText(tree, path)?.includes(`working-directory: ${yamlScalar(folder)}\n`) ?? false);
  const isTaken = (path: string): boolean => tree.size(path) !== undefined && !isOurs(path);
  const needsSuffix = ["check", "bump"].some(
    (name) => isOurs(locateWorkflow(name, up, own)) || isTaken(locateWorkflow(name, up, "")),
  );
  return { ...home, suffix: needsSuffix ? own : "" };
}

export function renderWorkflows(
  config: Config,
  branch: string,
  hasTerraform: boolean,
  { folder, up, suffix }: WorkflowPlace,
): GeneratedFile[] {
  const { updates = {}, tool } = config.settings;
  const command = tool ? '"$RUNNER_TEMP/tool/node_modules/.bin/gitops-init"' : PINNED_COMMAND;
  const view = { branch, tool, command, folder, suffix };
  return [
    fileFrom(locateWorkflow("bump", up, suffix), "repository/.github/workflows/gitops-bump.yaml", {
      ...view,
      schedule: updates.schedule ?? DEFAULT_SCHEDULE,
      hasTeamReviewers: updates.reviewers?.some((name) => name.includes("/")) ?? false,
    }),
    fileFrom(locateWorkflow("check", up, suffix), "repository/.github/workflows/gitops-check.yaml", {
      ...view,
      terraformVersion: hasTerraform ? WORKFLOW_TERRAFORM : undefined,
    }),
  ];
}
