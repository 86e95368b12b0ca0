import { readText, type Tree } from "../../base/tree";

export interface Submodule {
  path: string;
  url: string;
  commit: string;
}

const submodules = new WeakMap<Tree, Submodule[]>();

function parseSubmodules(tree: Tree): Submodule[] {
  const sections = (readText(tree, ".gitmodules") ?? "").split(/^\s*\[submodule\b/m).slice(1);
  return sections.flatMap((section) => {
    const read = (key: string): string | undefined =>
      new RegExp(`^\\s*${key}\\s*=\\s*"?(.*?)/?"?\\s*$`, "m").exec(section)?.[1];
    const [path, url] = [read("path"), read("url")];
    // An entry often outlives its submodule.
    const commit = path && tree.findSubmoduleCommit?.(path);
    return path && url && commit ? { path, url, commit } : [];
  });
}

export function listSubmodules(tree: Tree): Submodule[] {
  const found = submodules.get(tree) ?? parseSubmodules(tree);
  submodules.set(tree, found);
  return found;
}
