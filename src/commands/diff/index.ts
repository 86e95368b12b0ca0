import { findGitPrefix } from "../../base/git";
import { InputError, orInputError, refusal } from "../../base/located";
import { commitTree, EMPTY_TREE, type Tree } from "../../base/tree";
import { runOn, type Run } from "../../model/run";
import { compareRuns, type RepositoryDiff } from "../../repository/change";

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

/** Compares the run's files with a git ref, and changes neither. */
export function diff(run: Run, base = "HEAD"): Promise<RepositoryDiff> {
  const tree = readBaseTree(run.root, base);
  // The change may be the very one that mends the base's config.
  const before = orInputError(() => runOn(run, tree));
  return compareRuns(before instanceof InputError ? { ...run, tree, config: undefined } : before, run);
}
