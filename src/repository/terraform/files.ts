// A tree's Terraform. Each folder is parsed, and each root module evaluated, at most once and only when asked for.
import { lazy, memoize, oncePerKey } from "../../base/once";
import { preload, type Tree } from "../../base/tree";
import { indexFolders, isTerraformFile, readFolder, type Folder } from "./folders";
import { loadHclParser } from "./parse";
import { calledFolders, evaluateRoot, type RootModule } from "./roots";

export interface TerraformFiles {
  /** Every folder with Terraform in it, or those that `wanted` accepts. */
  foldersIn: (wanted?: (folder: string) => boolean) => Promise<Folder[]>;
  /** Those of the same folders that no other of them calls. The modules that they call may be anywhere. */
  rootsIn: (wanted?: (folder: string) => boolean) => Promise<RootModule[]>;
}

const everyFolder = (): boolean => true;

export function openTerraform(tree: Tree): TerraformFiles {
  const index = lazy(() => {
    const paths = tree.paths().filter(isTerraformFile);
    preload(tree, paths);
    return indexFolders(paths);
  });
  const folderReader = lazy(async () => {
    const parser = await loadHclParser();
    return memoize((path) => {
      const files = index().get(path);
      return files && readFolder(tree, parser, path, files);
    });
  });
  const evaluated = oncePerKey<RootModule>();

  async function foldersIn(wanted: (folder: string) => boolean = everyFolder): Promise<Folder[]> {
    const paths = [...index().keys()].filter(wanted);
    if (paths.length === 0) return [];
    const folderAt = await folderReader();
    return paths.flatMap((path) => folderAt(path) ?? []);
  }

  async function rootsIn(wanted: (folder: string) => boolean = everyFolder): Promise<RootModule[]> {
    const folders = await foldersIn(wanted);
    if (folders.length === 0) return [];
    const folderAt = await folderReader();
    const called = new Set(folders.flatMap(calledFolders));
    return folders
      .filter(({ path }) => !called.has(path))
      .map((folder) => evaluated(folder.path, () => evaluateRoot(folder, folderAt)));
  }

  return { foldersIn, rootsIn };
}
