import { loadConfig } from "../../model/config/load";
import { enabled } from "../../model/config/layers";
import { CONFIG_MAPS_OUTPUT, writeSaveCommand } from "../../model/layout/annotations";
import { fluxRootOf, kubernetesFolderOf, terraformFolderOf } from "../../model/layout/paths";
import { originOf } from "../generate/render";
import { workTree } from "../../base/tree";
import { shellWord } from "../../base/terminal";
import { posix } from "node:path";
import { findFolderInGit } from "../generate/home";
import { readRecordedFolder } from "../../repository/flux/folder";

/** The commands that take a new repository to a running cluster. `folder` is the way there from the user's shell. */
export function nextSteps(root: string, folder: string): string {
  const tree = workTree(root);
  const config = loadConfig(tree);
  const [cluster] = config?.clusters ?? [];
  if (!config || !cluster) return "";
  const { key, settings } = cluster;
  const { owner, repository, branch, folder: inside } = originOf(config, readRecordedFolder(tree));
  const commands = [
    ...(folder === "" ? [] : [`cd ${shellWord(folder.startsWith("-") ? `./${folder}` : folder)}`]),
    ...(findFolderInGit(root) !== undefined ? [] : [`git init -b ${branch}`]),
    `git add ${inside ? ". :/.github/workflows" : "-A"} && git commit -m "Add cluster ${key}"  # then push it to GitHub`,
    ...(settings.terraform === false
      ? []
      : ["init", "apply"].map((verb) => `terraform -chdir=${terraformFolderOf(key)} ${verb}`)),
    `aws eks update-kubeconfig --region ${settings.region} --name ${settings.name ?? key}`,
    `flux bootstrap github --owner ${owner} --repository ${repository} --branch ${branch} --path ${shellWord(posix.join(inside, fluxRootOf(key)))}`,
    ...(enabled(settings.storage).some(([, { type }]) => type === "fsx-lustre")
      ? [writeSaveCommand(`terraform -chdir=${terraformFolderOf(key)}`, CONFIG_MAPS_OUTPUT)]
      : []),
  ];
  const lines = commands.map((command) => `  ${command}`);
  return [`Read ${config.file}, then:`, ...lines, "", `The runbook is ${kubernetesFolderOf(key)}/README.md.`].join(
    "\n",
  );
}
