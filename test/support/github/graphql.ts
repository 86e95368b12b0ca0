import { NO_DRAFTS } from "./pull-routes";
import type { Call, Pull, State } from "./state";

/** Each returns GitHub's reason for refusing, or nothing. */
export const MUTATIONS: Record<string, (state: State, pull: Pull, input: Record<string, string>) => string | void> = {
  convertPullRequestToDraft({ settings }, pull) {
    if (!settings.allowDrafts) return NO_DRAFTS;
    Object.assign(pull, { draft: true, autoMerge: null, queued: false });
  },
  markPullRequestReadyForReview(_state, pull) {
    pull.draft = false;
  },
  enablePullRequestAutoMerge(state, pull, { expectedHeadOid = pull.head, mergeMethod = "MERGE" }) {
    if (!state.settings.allowAutoMerge) return "Pull request Auto merge is not allowed for this repository";
    if (expectedHeadOid !== pull.head) return "Pull request Head sha didn't match expected head sha";
    const status = state.mergeState(pull);
    if (status !== "blocked") return `Pull request Pull request is in ${status} status`;
    pull.autoMerge = mergeMethod.toLowerCase();
  },
  enqueuePullRequest(state, pull, { expectedHeadOid = pull.head }) {
    if (!state.settings.mergeQueue) return "No merge queue found for branch";
    if (expectedHeadOid !== pull.head) return "Head sha didn't match expected head sha";
    if (pull.queued) return "Pull request is already in the queue";
    if (state.mergeState(pull) !== "clean") return "Pull request is not ready for the merge queue";
    pull.queued = true;
  },
  dequeuePullRequest(_state, pull) {
    if (!pull.queued) return "Pull request is not in the queue";
    pull.queued = false;
  },
  disablePullRequestAutoMerge(_state, pull) {
    if (!pull.autoMerge) return "Can't disable auto-merge for this pull request.";
    pull.autoMerge = null;
  },
};

export const MUTATION = /^mutation \(\$input: (\w+)!\) \{ (\w+)\(input: \$input\) \{ (\w+) \} \}$/;

export const QUERY = /^query \(\$id: ID!\) \{ node\(id: \$id\) \{ \.\.\. on PullRequest \{ ([\w ]+) \} \} \}$/;

const findPull = ({ pulls }: State, id: string) => pulls.find(({ number }) => `PR_${number}` === id);

/** GraphQL refuses with the status 200. */
export function answerGraphql({ state, body }: Call) {
  if (QUERY.test(body.query)) {
    const isInMergeQueue = findPull(state, body.variables.id)?.queued === true;
    return { data: { node: { isMergeQueueEnabled: state.settings.mergeQueue, isInMergeQueue } } };
  }
  const name = MUTATION.exec(body.query)?.[2] ?? "";
  const refusal = (type: string, message: string) => ({ data: { [name]: null }, errors: [{ type, message }] });
  const mutation = MUTATIONS[name];
  if (!mutation) return { errors: [{ message: `Field '${name}' doesn't exist on type 'Mutation'` }] };
  if (state.settings.permissions["pull-requests"] !== "write") {
    return refusal("FORBIDDEN", "Resource not accessible by integration");
  }
  const { input } = body.variables;
  const pull = findPull(state, input.pullRequestId ?? input.id);
  if (!pull) return refusal("NOT_FOUND", `Could not resolve to a node with the global id of '${input.pullRequestId}'`);
  const reason = pull.state === "open" ? mutation(state, pull, input) : "Pull request is closed";
  return reason ? refusal("UNPROCESSABLE", reason) : { data: { [name]: { clientMutationId: null } } };
}
