// Reads what GitHub holds: the base branch, and the bot's branches with their pull requests.
import { BRANCH_PREFIX } from "../bump/branch";
import type { Config } from "../../model/config/load";
import { branchHead, listBranches, readCommit } from "../../remote/github/branches";
import type { GitHub } from "../../remote/github/client";
import { refusedWith } from "../../remote/github/errors";
import { listPulls, readPull, type PullRequest } from "../../remote/github/pulls";
import { fetchHead, type Repository } from "../../remote/github/repository";
import { gitOutput } from "../../base/git";
import { refusal } from "../../base/located";
import { unique } from "../../base/data";
import type { BaseBranch, BranchState } from "./decide";
import { readOwnEdit } from "./commit";

/** Finds the base branch's head on GitHub, and makes sure that the checkout at `root` can read it. */
export async function readBase(
  github: GitHub,
  repository: Repository,
  root: string,
  config?: Config,
): Promise<BaseBranch> {
  const folder = gitOutput(root, ["rev-parse", "--show-prefix"]);
  if (folder === undefined) throw refusal("this folder is not in a git repository", "Run `bump --pr` in a clone.");
  const branch = config?.settings.github?.branch ?? (config?.clusters.length ? "main" : repository.defaultBranch);
  const commit = await branchHead(github, branch).catch((error: unknown) => {
    if (!refusedWith(error, 404) && !refusedWith(error, 409)) throw error;
    const { owner, repo } = github.name;
    throw refusal(`${owner}/${repo} has no branch "${branch}"`, "Push it, or set github.branch in gitops.yaml.");
  });
  fetchHead(github, repository, root, branch, commit);
  return { branch, commit, folder };
}

export interface BranchSurvey {
  /** Every branch of the bot's that exists. */
  branches: string[];
  open: PullRequest[];
  /** With `history`, closed pull requests are read even while one is open. */
  readState(branch: string, history?: boolean): Promise<BranchState>;
}

export async function surveyBranches(github: GitHub): Promise<BranchSurvey> {
  const open = (await listPulls(github, "open")).filter(({ branch }) => branch.startsWith(BRANCH_PREFIX));
  const heads = await listBranches(github, BRANCH_PREFIX);

  async function readState(branch: string, history = false): Promise<BranchState> {
    const listed = open.find((pull) => pull.branch === branch);
    const pull = listed && (await readPull(github, listed.number));
    const current = pull?.state === "open" ? pull : undefined;
    const sha = heads.get(branch);
    const commit = sha === undefined ? undefined : await readCommit(github, sha);
    return {
      branch,
      head: commit && { sha: commit.sha, parent: commit.parents[0], edit: readOwnEdit(commit) },
      open: current,
      closed: current && !history ? [] : await listPulls(github, "closed", branch),
    };
  }
  return { branches: unique(heads.keys()), open, readState };
}
