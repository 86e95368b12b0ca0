// Tells whether a branch holds only the bot's work, also after GitHub's "Update branch" has merged or rebased it.
import { gitOutput } from "../../base/git";
import { InputError, orInputError } from "../../base/located";
import { readCommit, type Commit } from "../../remote/github/branches";
import { refusedWith } from "../../remote/github/errors";
import { fetchCommit } from "../../remote/github/repository";
import { hasTrailer, readOwnWork, type OwnWork } from "./commit";
import type { BranchHead } from "./decide";
import type { WriteTarget } from "./write";

/** A change next to an edit would have been a conflict, so one line of context holds the edit to its place. */
function readChangedLines(root: string, from: string, to: string): string | undefined {
  const patch = gitOutput(root, ["diff-tree", "-r", "-U1", "--text", "--no-renames", from, to]);
  return patch?.replace(/^(?:index|@@) .*\n/gm, "");
}

/** Finds the bot's commit that a head repeats, line for line, on a newer commit of the base. */
async function findCarriedWork(
  { github, repository, root, base }: WriteTarget,
  branch: string,
  head: Commit,
  described: string | undefined,
): Promise<OwnWork | undefined> {
  const canRead = (ref: string, sha: string): boolean =>
    !(orInputError(() => fetchCommit(github, repository, root, ref, sha)) instanceof InputError);
  if (!canRead(`refs/heads/${branch}`, head.sha)) return undefined;
  const forkPoint = gitOutput(root, ["merge-base", base.commit, head.sha]);
  const added = gitOutput(root, ["rev-list", "--no-merges", `${base.commit}..${head.sha}`]);
  if (!forkPoint || !added || added.includes("\n")) return undefined;

  // A merge keeps the bot's commit in the branch. After a rebase, only the pull request's body names it.
  let work = readOwnWork(await readCommit(github, added));
  if (!work && described && /^[\da-f]{40,64}$/.test(described)) {
    work = await readCommit(github, described).then(readOwnWork, (error: unknown) => {
      if (refusedWith(error, 404)) return undefined;
      throw error;
    });
  }
  if (!work || work.base === forkPoint || !canRead(work.commit, work.commit)) return undefined;
  const lines = readChangedLines(root, work.base, work.commit);
  return lines && lines === readChangedLines(root, forkPoint, head.sha) ? { ...work, base: forkPoint } : undefined;
}

/** `described` is the commit that the open pull request's body was written for. */
export async function readBranchHead(
  target: WriteTarget,
  branch: string,
  sha: string,
  described: string | undefined,
): Promise<BranchHead> {
  const commit = await readCommit(target.github, sha);
  const mayCarryWork = commit.parents.length === 2 || hasTrailer(commit);
  return {
    sha,
    own: readOwnWork(commit) ?? (mayCarryWork ? await findCarriedWork(target, branch, commit, described) : undefined),
  };
}
