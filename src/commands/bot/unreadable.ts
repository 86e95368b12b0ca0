// A typing error hides pins from the plan, which does not make their updates obsolete.
import { unique } from "../../base/data";
import { gitOutput } from "../../base/git";
import { InputError, orInputError } from "../../base/located";
import { readText, type Tree } from "../../base/tree";
import { parseYaml } from "../../base/yaml";
import { isTerraformFile, openTerraform } from "../../repository/terraform";
import type { Plan } from "../bump";
import type { OwnWork } from "./commit";
import type { BranchState } from "./decide";
import { readMemo } from "./memo";
import type { WriteTarget } from "./write";

const MANIFEST = /\.(ya?ml|json)$|(^|\/)Kustomization$/i;

/** Flux and Terraform read nothing in these folders, and a chart's templates are not meant to parse. */
const NEVER_A_SOURCE = /(^|\/)(templates|\.github|\.gitops|\.vscode|\.devcontainer)\//;

async function failsToParse(tree: Tree, file: string): Promise<boolean> {
  if (isTerraformFile(file)) {
    const folders = await openTerraform(tree).foldersIn();
    return folders.some(({ problems }) => problems.some((problem) => problem.file === file));
  }
  return MANIFEST.test(file) && orInputError(() => parseYaml(file, readText(tree, file) ?? "")) instanceof InputError;
}

/** The pins were found at `since`, so only a file that has changed since can hide them. A shallow clone cannot tell. */
function listSuspects({ root, base, tree }: WriteTarget, since: string): string[] {
  const changed = gitOutput(root, ["diff-tree", "-r", "-z", "--name-only", "--relative", since, base.commit]);
  return (changed?.split("\0") ?? tree.paths()).filter((file) => !NEVER_A_SOURCE.test(file));
}

/** These reasons for a skip are someone's decision to take no updates. */
const CHOSEN_SKIP = /\bupdates\.(rules|types)\b|\bis a range\b/;

function findSkippedPin(plan: Plan, { names }: OwnWork, files: string[]): string | undefined {
  const decided = [...plan.current, ...plan.held, ...plan.updates.flatMap(({ pins }) => pins)];
  const skip = plan.skipped.find(({ name, file, reason }) => {
    const isDecided = decided.some((pin) => pin.name === name && pin.file === file);
    return names.includes(name) && files.includes(file) && !isDecided && !CHOSEN_SKIP.test(reason);
  });
  return skip && `the pin in ${skip.file} is skipped: ${skip.reason}`;
}

/** Says why the plan may lack pins that an open pull request edits, if there is a reason to think so. */
export async function findUnreadableInput(
  target: WriteTarget,
  plan: Plan,
  { open, head }: BranchState,
): Promise<string | undefined> {
  if (!open || !head?.own) return undefined;
  const files = readMemo(open.body)?.files ?? [];
  for (const file of unique([...files, ...listSuspects(target, head.own.base)])) {
    if (await failsToParse(target.tree, file)) return `${file} does not parse on ${target.base.branch}`;
  }
  return findSkippedPin(plan, head.own, files);
}
