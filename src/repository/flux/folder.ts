import { textAt } from "../../base/data";
import { readText, type Tree } from "../../base/tree";
import { readYamlData } from "../../base/yaml-data";
import { isPlainPath, STATE_MARKER } from "../../model/layout/paths";

/** Where a generated repository is inside a larger one, as `generate` recorded it. Empty at the top. */
export function readRecordedFolder(tree: Tree): string {
  const folder = textAt(readYamlData(readText(tree, STATE_MARKER) ?? ""), "folder") ?? "";
  return isPlainPath(folder) ? folder : "";
}
