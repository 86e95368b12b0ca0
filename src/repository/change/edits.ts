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
  /** The paths that `wanted` accepts and that differ, even those that Flux never packs. */
  findChanged: (wanted: (path: string) => boolean) => string[];
  /** Whether a file is a chart, or a part of one. */
  isInChart: (path: string) => boolean;
}

export function editsBetween(before: Repository, after: Repository): Edits {
  const [old, now] = [before.files(), after.files()];
  const trees = [before.run.tree, after.run.tree];
  const has = memoize((path) => old.isFile(path) !== now.isFile(path) || !old.read(path).equals(now.read(path)));
  const all = unique([...old.paths, ...now.paths]);
  const chartFolders = all.filter((path) => /(?:^|\/)Chart\.yaml$/.test(path)).map((path) => posix.dirname(path));
  const isInChart = (path: string): boolean =>
    path.endsWith(".tgz") || chartFolders.some((folder) => isBelow(path, folder));

  function findChanged(wanted: (path: string) => boolean): string[] {
    const paths = unique(trees.flatMap((tree) => tree.paths())).filter(wanted);
    for (const tree of trees) preload(tree, paths);
    return paths.filter(has);
  }

  const packed = new Set(all);
  return {
    has,
    charts: findChanged((path) => packed.has(path) && isInChart(path)).length > 0,
    versions: findChanged(mayHoldVersion).length > 0,
    yaml: all.filter(isYaml).filter(has),
    findChanged,
    isInChart,
  };
}
