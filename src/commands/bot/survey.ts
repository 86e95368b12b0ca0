// Reads what GitHub holds: the base branch, and the bot's branches with their pull requests.
import { BRANCH_PREFIX } from "../bump/branch";
import type { Config } from "../../model/config/load";
import { branchHead, listBranches } from "../../remote/github/branches";
import type { GitHub } from "../../remote/github/client";
import { refusedWith } from "../../remote/github/errors";
import { listObjectors, readQueueState } from "../../remote/github/merging";
import { listPulls, readPull, type PullRequest } from "../../remote/github/pulls";
import { fetchCommit, type GitHubRepository } from "../../remote/github/repository";
import { findGitPrefix } from "../../base/git";
import { refusal } from "../../base/located";
import { unique } from "../../base/data";
import type { BaseBranch, BranchState, OpenPullRequest } from "./decide";
import { readBranchHead } from "./head";
import { readMemo } from "./memo";
import type { WriteTarget } from "./write";

/** Finds the base branch's head on GitHub, and makes sure that the checkout at `root` can read it. */
export async function readBase(
  github: GitHub,
  repository: GitHubRepository,
  root: string,
  config?: Config,
): Promise<BaseBranch> {
  const folder = findGitPrefix(root);
  if (folder === undefined) throw refusal("this folder is not in a git repository", "Run `bump --pr` in a clone.");
  const branch = config?.settings.github?.branch ?? (config?.clusters.length ? "main" : repository.defaultBranch);
  const commit = await branchHead(github, branch).catch((error: unknown) => {
    if (!refusedWith(error, 404) && !refusedWith(error, 409)) throw error;
    const { owner, repo } = github.name;
    throw refusal(`${owner}/${repo} has no branch "${branch}"`, "Push it, or set github.branch in gitops.yaml.");
  });
  fetchCommit(github, repository, root, `refs/heads/${branch}`, commit);
  return { branch, commit, folder };
}

export interface BranchSurvey {
  /** Every branch of the bot's that exists. */
  branches: string[];
  open: PullRequest[];
  /** With `mayMerge`, reviews are read, and closed pull requests even while one is open. */
  readState(branch: string, mayMerge?: boolean): Promise<BranchState>;
}

async function readOpenPull(github: GitHub, number: number, mayMerge: boolean): Promise<OpenPullRequest | undefined> {
  const pull = await readPull(github, number);
  if (pull.state !== "open") return undefined;
  const wasAllowed = readMemo(pull.body)?.automerge === true;
  return {
    ...pull,
    isPending: pull.autoMerge || (wasAllowed && (await readQueueState(github, pull)).isQueued),
    hasObjection: (mayMerge || wasAllowed) && (await listObjectors(github, number)).length > 0,
  };
}

export async function surveyBranches(target: WriteTarget): Promise<BranchSurvey> {
  const { github } = target;
  const open = (await listPulls(github, "open")).filter(({ branch }) => branch.startsWith(BRANCH_PREFIX));
  const heads = await listBranches(github, BRANCH_PREFIX);

  async function readState(branch: string, mayMerge = false): Promise<BranchState> {
    const listed = open.find((pull) => pull.branch === branch);
    const pull = listed && (await readOpenPull(github, listed.number, mayMerge));
    const sha = heads.get(branch);
    return {
      branch,
      head: sha ? await readBranchHead(target, branch, sha, readMemo(pull?.body ?? "")?.commit) : undefined,
      open: pull,
      closed: pull && !mayMerge ? [] : await listPulls(github, "closed", branch),
    };
  }
  return { branches: unique(heads.keys()), open, readState };
}
