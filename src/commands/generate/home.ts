// Where the generated files live in their git repository. Flux's paths and GitHub's workflows start at its top.
import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, join, posix } from "node:path";
import { textAt } from "../../base/data";
import { tryGit } from "../../base/git";
import { refusal } from "../../base/located";
import { readText, workTree, type Tree } from "../../base/tree";
import { readYamlData } from "../../base/yaml-data";
import type { Config } from "../../model/config/load";
import { fluxRootOf, WORKFLOW_FOLDER, isPlainPath } from "../../model/layout/paths";
import { readRecordedFolder } from "../../repository/flux/folder";

export interface Home {
  /** The way from the top of the git repository to the config's folder. Empty when they are one. */
  folder: string;
  /** The way back, such as `../../`. */
  up: string;
}

/** The nearest folder at or above `root` that is the top of a git repository. `root` need not exist. */
export function findGitTop(root: string): { top: string; folder: string } | undefined {
  const steps: string[] = [];
  for (let here = root; ; here = dirname(here)) {
    if (existsSync(here)) here = realpathSync.native(here);
    if (existsSync(join(here, ".git"))) return { top: here, folder: steps.join("/") };
    if (here === dirname(here)) return undefined;
    steps.unshift(basename(here));
  }
}

/** The folder's place in the git repository around it. Undefined outside git, or where that repository ignores it. */
export function findFolderInGit(root: string): string | undefined {
  const { top = "", folder } = findGitTop(root) ?? {};
  return folder && tryGit(top, ["check-ignore", "--quiet", "--", `./${folder}/`]).ok ? undefined : folder;
}

/** A running cluster shows where Flux starts, as when the folder is published as a repository of its own. */
function isBootstrappedAsTop(tree: Tree, { clusters }: Config): boolean {
  return clusters.some(({ key }) =>
    (readText(tree, `${fluxRootOf(key)}/flux-system/gotk-sync.yaml`) ?? "")
      .split(/^---/m)
      .some((document) => posix.join(textAt(readYamlData(document), "spec", "path") ?? "", ".") === fluxRootOf(key)),
  );
}

/** `up` is empty too where there is no such repository around the folder to hold the workflows. */
export function findHome(root: string, tree: Tree, config: Config): Home {
  const inGit = findFolderInGit(root);
  const stated = config.settings.github?.folder;
  const found = isBootstrappedAsTop(tree, config) ? "" : (inGit ?? readRecordedFolder(tree));
  const folder = stated === undefined ? found : stated.replace(/^\.(\/|$)|\/$/g, "");
  // Flux substitutes `${…}`, GitHub expands `${{…}}`, and the runbook holds the path in a code block.
  if (folder !== "" && (!isPlainPath(folder) || /[$`]/.test(folder))) {
    throw refusal(
      `the path ${JSON.stringify(folder)} cannot be given to Flux and GitHub`,
      "Use a folder without $, `, : or \\ in its path.",
    );
  }
  return { folder, up: folder && inGit === folder ? "../".repeat(folder.split("/").length) : "" };
}

/** `tree` with the workflows of the repository around it, under paths that start with `up`. */
export function withWorkflowsAbove(tree: Tree, root: string, { up }: Home): Tree {
  if (up === "") return tree;
  const outer = workTree(join(root, up));
  const isAbove = (path: string): boolean => path.startsWith(`${up}${WORKFLOW_FOLDER}/`);
  return {
    ...tree,
    size: (path) => (isAbove(path) ? outer.size(path.slice(up.length)) : tree.size(path)),
    read: (path) => (isAbove(path) ? outer.read(path.slice(up.length)) : tree.read(path)),
  };
}
