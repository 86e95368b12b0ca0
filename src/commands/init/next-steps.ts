import { loadConfig } from "../../model/config/load";
import { fluxRootOf, kubernetesFolderOf, terraformFolderOf } from "../../model/layout/paths";
import { originOf } from "../generate/render";
import { gitOutput } from "../../base/git";
import { workTree } from "../../base/tree";

const shellWord = (text: string): string =>
  /^[\w./@+=:,-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;

/** The commands that take a new repository to a running cluster. `folder` is the way there from the user's shell. */
export function nextSteps(root: string, folder: string): string {
  const config = loadConfig(workTree(root));
  const [cluster] = config?.clusters ?? [];
  if (!config || !cluster) return "";
  const { key, settings } = cluster;
  const { owner, repository, branch } = originOf(config);
  const inGit = gitOutput(root, ["rev-parse", "--show-prefix"]);
  const commands = [
    ...(folder === "" ? [] : [`cd ${shellWord(folder.startsWith("-") ? `./${folder}` : folder)}`]),
    ...(inGit === "" ? [] : [`git init -b ${branch}`]),
    `git add -A && git commit -m "Add cluster ${key}"  # then push it to GitHub`,
    ...(settings.terraform === false
      ? []
      : ["init", "apply"].map((verb) => `terraform -chdir=${terraformFolderOf(key)} ${verb}`)),
    `aws eks update-kubeconfig --region ${settings.region} --name ${settings.name ?? key}`,
    `flux bootstrap github --owner ${owner} --repository ${repository} --branch ${branch} --path ${fluxRootOf(key)}`,
  ];
  const lines = commands.map((command) => `  ${command}`);
  return [`Read ${config.file}, then:`, ...lines, "", `The runbook is ${kubernetesFolderOf(key)}/README.md.`].join(
    "\n",
  );
}
