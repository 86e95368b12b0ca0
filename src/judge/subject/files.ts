import { posix } from "node:path";
import { readText, type Tree } from "../../base/tree";
import { unlessRefused } from "../../base/located";
import { MANIFEST_LIMITS } from "../../base/yaml-limits";
import { skimYaml, type SkimmedDocument } from "../../base/yaml-skim";

export const isIndex = (path: string): boolean => /(^|\/)(kustomization\.ya?ml|Kustomization)$/.test(path);
export const resolved = (...parts: string[]): string => posix.join(...parts).replace(/^\/|\/$/g, "");

/** Nothing for a file that is no YAML, such as a template. */
export function documentsOf(tree: Tree, path: string): SkimmedDocument[] {
  const read = (): SkimmedDocument[] =>
    (tree.size(path) ?? 0) > MANIFEST_LIMITS.bytes ? [] : skimYaml(path, readText(tree, path) ?? "");
  return unlessRefused(read) ?? [];
}
