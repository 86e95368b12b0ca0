import { posix } from "node:path";
import type { Data } from "../../base/data";
import { readText, type Tree } from "../../base/tree";
import { InputError } from "../../base/located";
import { parseYaml, type YamlDocument } from "../../base/yaml";
import { readYamlDocuments } from "../../base/yaml-data";
import { MANIFEST_LIMITS } from "../../base/yaml-limits";

export const isIndex = (path: string): boolean => /(^|\/)(kustomization\.ya?ml|Kustomization)$/.test(path);
export const resolved = (...parts: string[]): string => posix.join(...parts).replace(/^\/|\/$/g, "");

const textOf = (tree: Tree, path: string): string =>
  (tree.size(path) ?? 0) > MANIFEST_LIMITS.bytes ? "" : (readText(tree, path) ?? "");

/** Nothing for a file that is no YAML, such as a template. */
export function documentsOf(tree: Tree, path: string): YamlDocument[] {
  try {
    return parseYaml(path, textOf(tree, path));
  } catch (error) {
    if (error instanceof InputError) return [];
    throw error;
  }
}

/** The same without positions, which is quicker. */
export const valuesOf = (tree: Tree, path: string): Data[] => readYamlDocuments(textOf(tree, path)) ?? [];
