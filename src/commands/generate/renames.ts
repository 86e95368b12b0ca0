// Follows a generated file that the user renamed within its folder.
import { posix } from "node:path";
import { groupBy } from "../../base/data";
import { readText, type Tree } from "../../base/tree";
import type { State } from "./state";
import { linesOf } from "./text/saved-text";

const trimmedLines = (text: string): string[] =>
  linesOf(text)
    .map((line) => line.trim())
    .filter(Boolean);

/** The lines that say what a file declares first: its kind and name, or its first block. */
function identityOf(lines: string[]): string[] {
  return [/^kind: /, /^name: /, /^[a-z]+ .*\{$/].flatMap((pattern) => lines.find((line) => pattern.test(line)) ?? []);
}

/** As in git, a file is another's new name when it holds more than half of its lines. It must declare the same, too. */
function isRenamed(base: string, text: string): boolean {
  const [ours, theirs] = [trimmedLines(base), new Set(trimmedLines(text))];
  const isKept = (line: string): boolean => theirs.has(line);
  return identityOf(ours).every(isKept) && 2 * ours.filter(isKept).length > ours.length;
}

const placeOf = (path: string): string => `${posix.dirname(path)} ${posix.extname(path).replace(".yml", ".yaml")}`;

/** The new path of each file that we wrote, and that is now under another name. */
export function findRenames(tree: Tree, { bases }: State): Map<string, string> {
  const others = groupBy(
    tree.paths().filter((path) => !bases.has(path)),
    placeOf,
  );
  const renames = new Map<string, string>();
  for (const [path, base] of bases) {
    if (!base || !others.has(placeOf(path)) || tree.size(path) !== undefined) continue;
    const [found, rival] =
      others.get(placeOf(path))?.filter((other) => isRenamed(base, readText(tree, other) ?? "")) ?? [];
    if (found && !rival && ![...renames.values()].includes(found)) renames.set(path, found);
  }
  return renames;
}
