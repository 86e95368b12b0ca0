import { posix } from "node:path";
import { isBelow, isYaml, remembered, type Artifact } from "../flux/artifact";
import { mayHoldVersion } from "../flux/kubernetes-version";
import { preload, type Tree } from "../repo/tree";
import { unique } from "../text/data";

/** One of the two trees of a comparison. */
export interface Side {
  tree: Tree;
  repository: Artifact;
}

/** How two trees differ. Files that no one asks about are never read. */
export interface Edits {
  has: (path: string) => boolean;
  /** A chart in the repository changed. */
  charts: boolean;
  /** A cluster's Kubernetes version may have. */
  versions: boolean;
  yaml: string[];
}

export function editsBetween(before: Side, after: Side): Edits {
  const [old, now] = [before.repository, after.repository];
  const has = remembered((path) => old.isFile(path) !== now.isFile(path) || !old.read(path).equals(now.read(path)));
  const all = unique([...old.paths, ...now.paths]);
  const chartFolders = all.filter((path) => /(?:^|\/)Chart\.yaml$/.test(path)).map((path) => posix.dirname(path));
  const inCharts = all.filter((path) => path.endsWith(".tgz") || chartFolders.some((folder) => isBelow(path, folder)));
  const withVersions = unique([...before.tree.paths(), ...after.tree.paths()]).filter(mayHoldVersion);
  for (const { tree } of [before, after]) preload(tree, [...inCharts, ...withVersions]);
  return { has, charts: inCharts.some(has), versions: withVersions.some(has), yaml: all.filter(isYaml).filter(has) };
}
