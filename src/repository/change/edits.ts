import { posix } from "node:path";
import { isYaml } from "../flux/artifact";
import { mayHoldVersion } from "../declared/kubernetes-version";
import { preload, isBelow } from "../../base/tree";
import { unique } from "../../base/data";
import { memoize } from "../../base/once";
import type { Repository } from "../declared/repository";

/** How two trees differ. Files that no one asks about are never read. */
export interface Edits {
  has: (path: string) => boolean;
  /** A chart in the repository changed. */
  charts: boolean;
  /** A cluster's Kubernetes version may have. */
  versions: boolean;
  yaml: string[];
}

export function editsBetween(before: Repository, after: Repository): Edits {
  const [old, now] = [before.files(), after.files()];
  const has = memoize((path) => old.isFile(path) !== now.isFile(path) || !old.read(path).equals(now.read(path)));
  const all = unique([...old.paths, ...now.paths]);
  const chartFolders = all.filter((path) => /(?:^|\/)Chart\.yaml$/.test(path)).map((path) => posix.dirname(path));
  const inCharts = all.filter((path) => path.endsWith(".tgz") || chartFolders.some((folder) => isBelow(path, folder)));
  const withVersions = unique([...before.run.tree.paths(), ...after.run.tree.paths()]).filter(mayHoldVersion);
  for (const { run } of [before, after]) preload(run.tree, [...inCharts, ...withVersions]);
  return { has, charts: inCharts.some(has), versions: withVersions.some(has), yaml: all.filter(isYaml).filter(has) };
}
