// A typing error hides pins from the plan, which does not make their updates obsolete.
import { dig, textAt, unique, type Data } from "../../base/data";
import { gitOutput } from "../../base/git";
import { InputError, orInputError } from "../../base/located";
import { nearest } from "../../base/nearest";
import { readText, type Tree } from "../../base/tree";
import { parseYaml } from "../../base/yaml";
import { groupOf } from "../../repository/flux/object";
import type { SkipCode } from "../../repository/pins/pin";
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

/** The kinds that hold a pin, with the group that each belongs to. */
const PINNING_GROUPS = new Map([
  ["HelmRelease", "helm.toolkit.fluxcd.io"],
  ["HelmChart", "source.toolkit.fluxcd.io"],
  ["OCIRepository", "source.toolkit.fluxcd.io"],
  ["GitRepository", "source.toolkit.fluxcd.io"],
  ["EC2NodeClass", "karpenter.k8s.aws"],
]);

/** A slip in these fields leaves valid YAML, in which no pin is found. */
function hasMistypedHead(value: Data): boolean {
  if (dig(value, "spec") === undefined) return false;
  const [kind, apiVersion = ""] = [textAt(value, "kind"), textAt(value, "apiVersion")];
  if (!kind || !textAt(value, "metadata", "name")) return true;
  const meant = nearest(kind, PINNING_GROUPS.keys());
  // `nearest` would take Flux's other source kinds for slips.
  if (!meant || kind === "HelmRepository") return false;
  return meant !== kind || PINNING_GROUPS.get(meant) !== groupOf(apiVersion);
}

function findMistypedObject(tree: Tree, files: string[]): string | undefined {
  for (const file of files.filter((path) => MANIFEST.test(path))) {
    const document = parseYaml(file, readText(tree, file) ?? "").find(({ value }) => hasMistypedHead(value));
    if (document) return `the object at ${file}:${document.at([]).line} has a mistyped apiVersion, kind or name`;
  }
  return undefined;
}

/** The pins were found at `since`, so only a file that has changed since can hide them. A shallow clone cannot tell. */
function listSuspects({ root, base, tree }: WriteTarget, since: string): string[] {
  const changed = gitOutput(root, ["diff-tree", "-r", "-z", "--name-only", "--relative", since, base.commit]);
  return (changed?.split("\0") ?? tree.paths()).filter((file) => !NEVER_A_SOURCE.test(file));
}

/** These skips are someone's decision to take no updates. */
const CHOSEN_SKIPS: SkipCode[] = ["ignored", "type-off", "range"];

function findSkippedPin(plan: Plan, { names }: OwnWork, files: string[]): string | undefined {
  const decided = [...plan.current, ...plan.held, ...plan.updates.flatMap(({ pins }) => pins)];
  const skip = plan.skipped.find(({ name, file, code }) => {
    const isDecided = decided.some((pin) => pin.name === name && pin.file === file);
    return names.includes(name) && files.includes(file) && !isDecided && !CHOSEN_SKIPS.includes(code);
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
  const suspects = listSuspects(target, head.own.base);
  for (const file of unique([...files, ...suspects])) {
    if (await failsToParse(target.tree, file)) return `${file} does not parse on ${target.base.branch}`;
  }
  const changed = files.filter((file) => suspects.includes(file));
  return findMistypedObject(target.tree, changed) ?? findSkippedPin(plan, head.own, files);
}
