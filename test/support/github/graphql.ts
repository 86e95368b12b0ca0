import { NO_DRAFTS } from "./pull-routes";
import type { Call, Pull, State } from "./state";

/** Each returns GitHub's reason for refusing, or nothing. */
export const MUTATIONS: Record<string, (state: State, pull: Pull, input: Record<string, string>) => string | void> = {
  convertPullRequestToDraft({ settings }, pull) {
    if (!settings.allowDrafts) return NO_DRAFTS;
    Object.assign(pull, { draft: true, autoMerge: null });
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
  disablePullRequestAutoMerge(_state, pull) {
    if (!pull.autoMerge) return "Can't disable auto-merge for this pull request.";
    pull.autoMerge = null;
  },
};

export const MUTATION = /^mutation \(\$input: (\w+)!\) \{ (\w+)\(input: \$input\) \{ (\w+) \} \}$/;

/** GraphQL refuses with the status 200. */
export function answerGraphql({ state, body }: Call) {
  const name = MUTATION.exec(body.query)?.[2] ?? "";
  const refusal = (type: string, message: string) => ({ data: { [name]: null }, errors: [{ type, message }] });
  const mutation = MUTATIONS[name];
  if (!mutation) return { errors: [{ message: `Field '${name}' doesn't exist on type 'Mutation'` }] };
  if (state.settings.permissions["pull-requests"] !== "write") {
    return refusal("FORBIDDEN", "Resource not accessible by integration");
  }
  const { input } = body.variables;
  const pull = state.pulls.find(({ number }) => `PR_${number}` === input.pullRequestId);
  if (!pull) return refusal("NOT_FOUND", `Could not resolve to a node with the global id of '${input.pullRequestId}'`);
  const reason = pull.state === "open" ? mutation(state, pull, input) : "Pull request is closed";
  return reason ? refusal("UNPROCESSABLE", reason) : { data: { [name]: { clientMutationId: null } } };
}
