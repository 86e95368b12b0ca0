// The two states that a comparison with a git ref is between.
import { findGitPrefix, gitOutput } from "../../base/git";
import { InputError, orInputError, refusal } from "../../base/located";
import { commitTree, editedTree, EMPTY_TREE, type Tree } from "../../base/tree";
import { listSubmodules } from "../flux/submodules";
import { runOn, type Run } from "../../model/run";

function readBaseTree(root: string, ref: string): Tree {
  try {
    return commitTree(root, ref, { followLinks: true });
  } catch (error) {
    if (findGitPrefix(root) === undefined) {
      throw refusal("this folder is not in a git repository", "Run `git init`, or give -C the repository's folder.");
    }
    // Before the first commit, everything is new.
    if (ref === "HEAD") return EMPTY_TREE;
    throw error;
  }
}

/** A file that git ignores, or one of a submodule, is in no commit, so it would pass for new in every comparison. */
function dropIgnoredFiles({ root, tree }: Run, base: Tree): Tree {
  const added = tree.paths().filter((path) => base.size(path) === undefined);
  if (added.length === 0) return tree;
  const listed =
    gitOutput(root, ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"]) ?? "";
  const ignored = [...listed.split("\0"), ...listSubmodules(tree).map(({ path }) => `${path}/`)];
  const isIgnored = (path: string): boolean =>
    ignored.some((entry) => (entry.endsWith("/") ? path.startsWith(entry) : path === entry));
  return editedTree(tree, new Map(added.filter(isIgnored).map((path) => [path, undefined])));
}

/** The run on the files of a git ref, and on its own. Neither is changed. */
export function openStep(run: Run, base: string): [before: Run, after: Run] {
  const tree = readBaseTree(run.root, base);
  // The change may be the very one that mends the base's config.
  const before = orInputError(() => runOn(run, tree));
  return [
    before instanceof InputError ? { ...run, tree, config: undefined } : before,
    { ...run, tree: dropIgnoredFiles(run, tree) },
  ];
}
