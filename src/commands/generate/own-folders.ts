// The work tree as `generate` lists it.
import { realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import { byText, unique } from "../../base/data";
import { lazy } from "../../base/once";
import { EMPTY_TREE, workTree, type Tree } from "../../base/tree";
import { CLUSTER_FOLDERS, STATE_FOLDER } from "../../model/layout/paths";

export const isFolder = (path: string): boolean => statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;

/**
 * `own` lists only our folders, so that the rest of a large repository costs nothing until a step has to be judged.
 * Both follow a symlink that stands for one of those folders.
 */
export function openTrees(top: string): { own: Tree; whole: Tree } {
  if (!isFolder(top)) return { own: EMPTY_TREE, whole: EMPTY_TREE };
  const tree = workTree(top);
  const list = (folder: string): string[] =>
    isFolder(join(top, folder)) && realpathSync.native(join(top, folder)).startsWith(join(top, "/"))
      ? workTree(join(top, folder))
          .paths()
          .map((path) => `${folder}/${path}`)
      : [];
  const ownPaths = lazy(() => [STATE_FOLDER, ...CLUSTER_FOLDERS].flatMap(list).sort(byText));
  const allPaths = lazy(() => unique([...ownPaths(), ...tree.paths()]).sort(byText));
  return { own: { ...tree, paths: ownPaths }, whole: { ...tree, paths: allPaths } };
}
