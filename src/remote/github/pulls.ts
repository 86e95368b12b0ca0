import type { RestEndpointMethodTypes } from "@octokit/rest";
import { everyItem, mutate, type GitHub } from "./client";
import { ALLOW_PULLS, asking, GitHubError, refusedWith } from "./errors";

export interface PullRequest {
  number: number;
  nodeId: string;
  url: string;
  author: string | undefined;
  title: string;
  body: string;
  state: "open" | "closed" | "merged";
  draft: boolean;
  autoMerge: boolean;
  branch: string;
  head: string;
  base: string;
}

/** GitHub's `mergeable_state`, such as `clean`, `dirty` (conflicted), `blocked`, `behind`, `unstable` or `unknown`. */
export type MergeState = string;

type Pulls = RestEndpointMethodTypes["pulls"];
type Published = Pulls["list"]["response"]["data"][number] | Pulls["get"]["response"]["data"];

const WRITE = "pull-requests: write";

function pullRequestOf(pull: Published): PullRequest {
  return {
    number: pull.number,
    nodeId: pull.node_id,
    url: pull.html_url,
    author: pull.user?.login,
    title: pull.title,
    body: pull.body ?? "",
    state: pull.state === "open" ? "open" : pull.merged_at ? "merged" : "closed",
    draft: pull.draft === true,
    autoMerge: Boolean(pull.auto_merge),
    branch: pull.head.ref,
    head: pull.head.sha,
    base: pull.base.ref,
  };
}

/** Newest first. Those from forks are left out: anyone can give a branch there one of our names. */
export async function listPulls(github: GitHub, state: "open" | "closed", branch?: string): Promise<PullRequest[]> {
  const { api, name } = github;
  const filter = { ...name, state, per_page: 100, ...(branch && { head: `${name.owner}:${branch}` }) };
  const pulls = await asking("list the pull requests", "pull-requests: read", () =>
    everyItem(api.paginate.iterator(api.rest.pulls.list, filter)),
  );
  return pulls
    .filter(({ head }) => head.repo?.full_name.toLowerCase() === `${name.owner}/${name.repo}`.toLowerCase())
    .map(pullRequestOf)
    .sort((a, b) => b.number - a.number);
}

/** GitHub takes a moment to see a new `head`, and to work out whether it can merge, so this asks a few times. */
export async function readPull(
  github: GitHub,
  number: number,
  head?: string,
): Promise<PullRequest & { mergeState: MergeState }> {
  for (let tries = 1; ; tries++) {
    const { data } = await asking(`read #${number}`, "pull-requests: read", () =>
      github.api.rest.pulls.get({ ...github.name, pull_number: number }),
    );
    const settled = data.mergeable !== null && data.head.sha === (head ?? data.head.sha);
    if (settled || data.state !== "open" || tries === 4) {
      return { ...pullRequestOf(data), mergeState: data.mergeable === false ? "dirty" : data.mergeable_state };
    }
    await github.pause(tries);
  }
}

export interface NewPull {
  head: string;
  base: string;
  title: string;
  body: string;
  draft: boolean;
}

/** A 403 here has two causes, which only GitHub's wording tells apart. */
function withBothCauses({ message, errors, status, said, fatal }: GitHubError): GitHubError {
  const fix = errors[0]?.fix ?? "";
  const both = fix.includes(WRITE) ? `${fix} If it has that already: ${ALLOW_PULLS}` : fix;
  return new GitHubError(message, both, status, said, fatal);
}

/** Where the repository's plan has no drafts, the result is not one. */
export async function createPull(github: GitHub, pull: NewPull): Promise<PullRequest> {
  try {
    const { data } = await asking(`open a pull request for ${pull.head}`, WRITE, () =>
      github.api.rest.pulls.create({ ...github.name, ...pull }),
    );
    return pullRequestOf(data);
  } catch (error) {
    if (error instanceof GitHubError && error.status === 403) throw withBothCauses(error);
    if (!refusedWith(error, 422)) throw error;
    // A retry meets the pull request that its first try made.
    const [made] = (await listPulls(github, "open", pull.head)).filter(
      ({ branch, base }) => branch === pull.head && base === pull.base,
    );
    if (made) return made;
    if (pull.draft) return createPull(github, { ...pull, draft: false });
    throw error;
  }
}

export async function editPull(
  { api, name }: GitHub,
  number: number,
  changes: { title?: string; body: string; state?: "closed" },
): Promise<void> {
  await asking(`update #${number}`, WRITE, () => api.rest.pulls.update({ ...name, pull_number: number, ...changes }));
}

/** Returns whether it is now a draft. */
export async function setDraft(github: GitHub, pull: PullRequest, draft: boolean): Promise<boolean> {
  const [doing, mutation] = draft
    ? [`make #${pull.number} a draft`, "convertPullRequestToDraft"]
    : [`mark #${pull.number} as ready`, "markPullRequestReadyForReview"];
  try {
    await mutate(github, doing, mutation, { pullRequestId: pull.nodeId });
    return draft;
  } catch (error) {
    if (!refusedWith(error, 200) || error.fatal) throw error;
    // The repository's plan has no drafts, or a retry meets what its first try did.
    const isDraft = (await readPull(github, pull.number)).draft;
    if (isDraft && !draft) throw error;
    return isDraft;
  }
}

export async function addLabels({ api, name }: GitHub, number: number, labels: string[]): Promise<void> {
  await asking(`label #${number}`, WRITE, () => api.rest.issues.addLabels({ ...name, issue_number: number, labels }));
}

/** Takes users and `ORG/TEAM`. Returns those that GitHub refused, each with its reason. */
export async function requestReviews(github: GitHub, number: number, names: string[]): Promise<string[]> {
  const plain = names.map((name) => name.replace(/^@/, ""));
  const reviewers = plain.filter((name) => !name.includes("/"));
  const team_reviewers = plain.flatMap((name) => name.split("/").slice(1));
  try {
    await asking(`request reviews of #${number}`, WRITE, () =>
      github.api.rest.pulls.requestReviewers({ ...github.name, pull_number: number, reviewers, team_reviewers }),
    );
    return [];
  } catch (error) {
    if (!refusedWith(error, 422)) throw error;
    if (names.length === 1) return [`${plain.join()}: ${error.said}`];
    // One bad name fails the whole request.
    const refused = [];
    for (const name of names) refused.push(...(await requestReviews(github, number, [name])));
    return refused;
  }
}
