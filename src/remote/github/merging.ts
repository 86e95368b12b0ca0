// The ways in which a pull request gets merged, and what stands in their way.
import { dig } from "../../base/data";
import { askGraphql, everyItem, mutate, type GitHub } from "./client";
import { asking, refusedWith } from "./errors";
import { readPull, type PullRequest } from "./pulls";
import type { MergeMethod, GitHubRepository } from "./repository";

/** Lists the people whose last decisive review requests changes. A comment decides nothing. */
export async function listObjectors({ api, name }: GitHub, number: number): Promise<string[]> {
  const reviews = await asking(`read the reviews of #${number}`, "pull-requests: read", () =>
    everyItem(api.paginate.iterator(api.rest.pulls.listReviews, { ...name, pull_number: number, per_page: 100 })),
  );
  const decisive = reviews.filter(({ state }) => ["APPROVED", "CHANGES_REQUESTED", "DISMISSED"].includes(state));
  const lastStates = new Map(decisive.map(({ user, state }) => [user?.login ?? "ghost", state]));
  return [...lastStates].flatMap(([login, state]) => (state === "CHANGES_REQUESTED" ? login : []));
}

/** Lists the methods that both the repository's settings and the branch's rulesets allow, the preferred one first. */
export async function listMergeMethods(
  { api, name }: GitHub,
  { mergeMethods }: GitHubRepository,
  branch: string,
): Promise<MergeMethod[]> {
  const rules = await asking(`read the rules of ${branch}`, "contents: read", () =>
    everyItem(api.paginate.iterator(api.rest.repos.getBranchRules, { ...name, branch, per_page: 100 })),
  ).catch((error: unknown) => {
    // GitHub refuses this request where the repository's plan has no rulesets.
    if (refusedWith(error, 403) || refusedWith(error, 404)) return [];
    throw error;
  });
  return mergeMethods.filter((method) =>
    rules.every((rule) => {
      if (rule.type === "pull_request") return rule.parameters?.allowed_merge_methods?.includes(method) ?? true;
      return rule.type !== "required_linear_history" || method !== "merge";
    }),
  );
}

export interface QueueState {
  /** The base branch takes merges only through a merge queue. */
  hasQueue: boolean;
  isQueued: boolean;
}

const QUEUE_QUERY = "query ($id: ID!) { node(id: $id) { ... on PullRequest { isMergeQueueEnabled isInMergeQueue } } }";

export async function readQueueState(github: GitHub, { number, nodeId }: PullRequest): Promise<QueueState> {
  const data = await asking(`read the merge queue of #${number}`, "pull-requests: read", () =>
    askGraphql(github, QUEUE_QUERY, { id: nodeId }),
  ).catch((error: unknown) => {
    // An Enterprise Server from before merge queues does not know these fields.
    if (!refusedWith(error, 200) || !/doesn't exist/.test(error.said)) throw error;
  });
  return {
    hasQueue: dig(data, "node", "isMergeQueueEnabled") === true,
    isQueued: dig(data, "node", "isInMergeQueue") === true,
  };
}

/** GitHub refuses when the branch is no longer at `commit`. */
export async function enqueuePull(github: GitHub, pull: PullRequest, commit: string): Promise<void> {
  const input = { pullRequestId: pull.nodeId, expectedHeadOid: commit };
  try {
    await mutate(github, `add #${pull.number} to the merge queue`, "enqueuePullRequest", input);
  } catch (error) {
    // A retry meets the entry that its first try made.
    if (!refusedWith(error, 200) || !(await readQueueState(github, pull)).isQueued) throw error;
  }
}

export function enableAutoMerge(github: GitHub, pull: PullRequest, commit: string, method: MergeMethod): Promise<void> {
  const input = { pullRequestId: pull.nodeId, expectedHeadOid: commit, mergeMethod: method.toUpperCase() };
  return mutate(github, `turn on auto-merge for #${pull.number}`, "enablePullRequestAutoMerge", input);
}

async function disableAutoMerge(github: GitHub, pull: PullRequest): Promise<void> {
  const doing = `turn off auto-merge for #${pull.number}`;
  try {
    await mutate(github, doing, "disablePullRequestAutoMerge", { pullRequestId: pull.nodeId });
  } catch (error) {
    if (!refusedWith(error, 200) || (await readPull(github, pull.number)).autoMerge) throw error;
  }
}

/** Keeps GitHub from merging a pull request later. Auto-merge goes first, since it would fill the queue again. */
export async function cancelMerge(github: GitHub, pull: PullRequest): Promise<void> {
  if (pull.autoMerge) await disableAutoMerge(github, pull);
  if (!(await readQueueState(github, pull)).isQueued) return;
  try {
    await mutate(github, `take #${pull.number} out of the merge queue`, "dequeuePullRequest", { id: pull.nodeId });
  } catch (error) {
    if (!refusedWith(error, 200) || (await readQueueState(github, pull)).isQueued) throw error;
  }
}

/** GitHub refuses when the branch is no longer at `commit`. */
export async function mergePull(github: GitHub, number: number, commit: string, method: MergeMethod): Promise<void> {
  try {
    await asking(`merge #${number}`, "contents: write", () =>
      github.api.rest.pulls.merge({ ...github.name, pull_number: number, sha: commit, merge_method: method }),
    );
  } catch (error) {
    if (!refusedWith(error, 405) || (await readPull(github, number)).state !== "merged") throw error;
  }
}
