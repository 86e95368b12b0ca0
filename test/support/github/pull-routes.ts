import { invalid, notFound, Refusal, REPO, type Call, type Comment, type Pull, type Route } from "./state";

export const NO_DRAFTS = "Draft pull requests are not supported in this repository.";

function pullOf({ state, web }: Call, pull: Pull) {
  const home = `${state.owner}/${state.repo}`;
  return {
    number: pull.number,
    node_id: `PR_${pull.number}`,
    html_url: `${web}/${home}/pull/${pull.number}`,
    user: state.settings.user,
    title: pull.title,
    body: pull.body || null,
    state: pull.state,
    draft: pull.draft,
    merged_at: pull.merged ? "2026-01-01T00:00:00Z" : null,
    auto_merge: pull.autoMerge && { merge_method: pull.autoMerge },
    head: { ref: pull.branch, sha: pull.head, repo: { full_name: pull.fork ?? home } },
    base: { ref: pull.base },
  };
}

const commentOf = ({ state, web }: Call, { id, issue, body, user }: Comment) => ({
  id,
  body,
  user,
  html_url: `${web}/${state.owner}/${state.repo}/pull/${issue}#issuecomment-${id}`,
});

function named({ state, params }: Call) {
  const pull = state.pulls.find(({ number }) => number === Number(params.pull_number ?? params.issue_number));
  if (!pull) throw notFound();
  return pull;
}

function checkLengths({ title = "", body = "" }) {
  if ([...title].length > 256) throw invalid("title is too long (maximum is 256 characters)");
  if ([...body].length > 65_536) throw invalid("body is too long (maximum is 65536 characters)");
}

function openPull(call: Call) {
  const { state, body: asked } = call;
  const { settings, pulls } = state;
  if (!settings.actionsMayOpenPulls) {
    throw new Refusal(403, "GitHub Actions is not permitted to create or approve pull requests.");
  }
  const { title, body = "", head: branch, base, draft = false } = asked;
  const heads = state.branches();
  const wrong = !title ? "title" : !heads.has(branch) ? "head" : !heads.has(base) ? "base" : undefined;
  if (wrong) throw new Refusal(422, "Validation Failed", [{ resource: "PullRequest", field: wrong, code: "invalid" }]);
  checkLengths(asked);
  if (draft && !settings.allowDrafts) throw invalid(NO_DRAFTS);
  if (pulls.some((pull) => pull.state === "open" && !pull.fork && pull.branch === branch && pull.base === base)) {
    throw invalid(`A pull request already exists for ${state.owner}:${branch}.`);
  }
  if (state.contains(base, branch)) throw invalid(`No commits between ${base} and ${branch}`);
  const fresh = { state: "open" as const, merged: false, autoMerge: null, labels: [], reviewers: [] };
  pulls.push({ ...fresh, number: pulls.length + 1, title, body, branch, base, draft, head: heads.get(branch)! });
  return pullOf(call, pulls.at(-1)!);
}

const needs = "pull-requests";

export const PULL_ROUTES: Route[] = [
  {
    name: `GET ${REPO}/pulls`,
    needs,
    paged: true,
    answer(call) {
      const { state, query } = call;
      const head = query.get("head");
      const labelOf = ({ fork, branch }: Pull) => `${fork?.split("/")[0] ?? state.owner}:${branch}`;
      return (
        state.pulls
          .filter((pull) => [pull.state, "all"].includes(query.get("state") ?? "open"))
          // Without its owner, the filter is ignored.
          .filter((pull) => !head?.includes(":") || labelOf(pull) === head)
          .map((pull) => pullOf(call, pull))
          .reverse()
      );
    },
  },
  { name: `POST ${REPO}/pulls`, needs, status: 201, answer: openPull },
  {
    name: `GET ${REPO}/pulls/{pull_number}`,
    needs,
    answer(call) {
      const pull = named(call);
      // The first read after a change only starts the test merge.
      const commits = `${pull.head} ${call.state.branches().get(pull.base)}`;
      const state = pull.tested === commits && pull.state === "open" ? call.state.mergeState(pull) : "unknown";
      pull.tested = commits;
      return {
        ...pullOf(call, pull),
        mergeable: state === "unknown" ? null : state !== "dirty",
        mergeable_state: state,
      };
    },
  },
  {
    name: `PATCH ${REPO}/pulls/{pull_number}`,
    needs,
    answer(call) {
      const pull = named(call);
      const { title = pull.title, body = pull.body, state = pull.state } = call.body;
      checkLengths(call.body);
      if (pull.merged && state === "open") throw invalid("state cannot be changed. The pull request has been merged.");
      return pullOf(call, Object.assign(pull, { title, body, state }));
    },
  },
  {
    name: `PUT ${REPO}/pulls/{pull_number}/merge`,
    needs: "contents",
    answer(call) {
      const { state, body } = call;
      const pull = named(call);
      if (pull.state !== "open") throw new Refusal(405, "Pull Request is not mergeable");
      if (body.sha && body.sha !== pull.head)
        throw new Refusal(409, "Head branch was modified. Review and try the merge again.");
      if (pull.draft) throw new Refusal(405, "Pull Request is still a draft");
      if (state.settings.checks === "blocked") throw new Refusal(405, 'Required status check "check" is expected.');
      if (body.merge_method === "squash" && !state.settings.allowSquash) {
        throw new Refusal(405, "Squash merges are not allowed on this repository.");
      }
      const { mergeQueue, rulesetMethods, refusedMethods } = state.settings;
      if (mergeQueue) throw new Refusal(405, "Changes must be made through the merge queue");
      if (!rulesetMethods.includes(body.merge_method) || refusedMethods.includes(body.merge_method)) {
        throw new Refusal(405, "Repository rule violations found");
      }
      return {
        sha: state.merge(pull, body.merge_method ?? "merge"),
        merged: true,
        message: "Pull Request successfully merged",
      };
    },
  },
  {
    name: `GET ${REPO}/pulls/{pull_number}/reviews`,
    needs,
    paged: true,
    answer: (call) => (named(call).reviews ?? []).map(([login, state]) => ({ user: { login }, state })),
  },
  {
    name: `POST ${REPO}/pulls/{pull_number}/requested_reviewers`,
    needs,
    status: 201,
    answer(call) {
      const { collaborators, teams, user } = call.state.settings;
      const { reviewers = [], team_reviewers = [] }: Record<string, string[]> = call.body;
      const pull = named(call);
      if (reviewers.includes(user.login))
        throw new Refusal(422, "Review cannot be requested from pull request author.");
      if (
        !reviewers.every((name) => collaborators.includes(name)) ||
        !team_reviewers.every((name) => teams.includes(name))
      ) {
        throw new Refusal(422, "Reviews may only be requested from collaborators.");
      }
      pull.reviewers = [...new Set([...pull.reviewers, ...reviewers, ...team_reviewers])];
      return pullOf(call, pull);
    },
  },
  {
    name: `POST ${REPO}/issues/{issue_number}/labels`,
    needs,
    answer(call) {
      const pull = named(call);
      const { labels }: Record<string, string[]> = call.body;
      if (!labels?.length || labels.some(({ length }) => length > 50)) {
        throw new Refusal(422, "Validation Failed", [{ resource: "Label", field: "name", code: "invalid" }]);
      }
      pull.labels = [...new Set([...pull.labels, ...labels])];
      return pull.labels.map((name) => ({ name }));
    },
  },
  {
    name: `GET ${REPO}/issues/{issue_number}/comments`,
    needs,
    paged: true,
    answer(call) {
      const { number } = named(call);
      return call.state.comments.filter(({ issue }) => issue === number).map((comment) => commentOf(call, comment));
    },
  },
  {
    name: `POST ${REPO}/issues/{issue_number}/comments`,
    needs,
    status: 201,
    answer(call) {
      const { comments, settings } = call.state;
      checkLengths(call.body);
      comments.push({ id: comments.length + 1, issue: named(call).number, body: call.body.body, user: settings.user });
      return commentOf(call, comments.at(-1)!);
    },
  },
  {
    name: `PATCH ${REPO}/issues/comments/{comment_id}`,
    needs,
    answer(call) {
      const comment = call.state.comments.find(({ id }) => id === Number(call.params.comment_id));
      if (!comment) throw notFound();
      checkLengths(call.body);
      return commentOf(call, Object.assign(comment, { body: call.body.body }));
    },
  },
];
