import { readText, type Tree } from "../../base/tree";
import { CONFIG_LIMITS } from "../../base/yaml-limits";
import { replaceCredentials } from "../../repository/flux/credentials";

/** This also finds a credential on a line that is not valid YAML. */
const CREDENTIAL = /\0|:\/\/[^\s/]+@|(?:pas+w(?:or)?d|token|secret|api_?key)\w*["']?\s*[:=]/i;

/** No line is quoted from a file that may hold a Secret's data, nor one that holds a credential. */
export function readQuotable(tree: Tree, file: string): string | undefined {
  if (!/\.(ya?ml|tf)$/.test(file) || (tree.size(file) ?? 0) > CONFIG_LIMITS.bytes) return undefined;
  const text = readText(tree, file);
  if (!text || /\bSecret\b|secretGenerator/.test(text)) return undefined;
  const marked = replaceCredentials(text, (written) => written.replace(/.+/g, "\0"));
  return marked.replace(/.+/g, (line) => (CREDENTIAL.test(line) ? "" : line));
}
