import type { Tree } from "../../base/tree";
import { refusal, startOf } from "../../base/located";

export const CONFIG_FILE = "gitops.yaml";
const OTHER_SPELLING = "gitops.yml";
export const CONFIG_FILES = [CONFIG_FILE, OTHER_SPELLING];

/** The config's path, if the repository has one. */
export function findConfig(tree: Tree): string | undefined {
  const [file, second] = CONFIG_FILES.filter((path) => tree.size(path) !== undefined);
  if (second) throw refusal(`both ${CONFIG_FILE} and ${OTHER_SPELLING} exist`, "Keep one of them.", startOf(second));
  return file;
}
