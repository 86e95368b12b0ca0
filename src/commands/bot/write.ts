// Carries out a decision on GitHub.
import { editsFor } from "../bump/edit";
import type { Update } from "../bump/plan";
import { createBranch, createCommit, deleteBranch, moveBranch } from "../../remote/github/branches";
import type { GitHub } from "../../remote/github/client";
import { GitHubError, refusedWith } from "../../remote/github/errors";
import { addLabels, createPull, editPull, requestReviews, setDraft } from "../../remote/github/pulls";
import { cancelMerge } from "../../remote/github/merging";
import type { PullRequest } from "../../remote/github/pulls";
import type { GitHubRepository } from "../../remote/github/repository";
import { gitOutput } from "../../base/git";
import type { Tree } from "../../base/tree";
import { composeBody, composeMemo, type UpdateDescription } from "./body";
import { mustWithdraw, type BaseBranch, type BranchState, type Decision, type Write } from "./decide";
import { composeCommitMessage } from "./commit";
import { amendMemo, readMemo } from "./memo";
import { mergeWhenReady } from "./merge";
import { BASE_MOVED, makeOutcome, type Outcome } from "./result";
import { OBJECTION } from "./verdict";

/** Where the writes go. `tree` is the base's. */
export interface WriteTarget {
  github: GitHub;
  repository: GitHubRepository;
  root: string;
  base: BaseBranch;
  tree: Tree;
  labels: string[];
  reviewers: string[];
  warn: (message: string, fix: string) => void;
}

/** Returns the new head, or undefined when someone else moved the branch meanwhile. */
async function pushUpdate(
  { github, root, base, tree }: WriteTarget,
  update: Update,
  { head }: BranchState,
): Promise<string | undefined> {
  const files = [...editsFor(tree, update)].map(([path, bytes]) => {
    const entry = gitOutput(root, ["--literal-pathspecs", "ls-tree", base.commit, "--", path]);
    return { path: base.folder + path, bytes, executable: entry?.startsWith("100755") ?? false };
  });
  const parent = { commit: base.commit, tree: gitOutput(root, ["rev-parse", `${base.commit}^{tree}`]) ?? "" };
  const commit = await createCommit(github, parent, files, (made) => composeCommitMessage(update, base.commit, made));
  if (head) return (await moveBranch(github, update.branch, head.sha, commit)) ? commit : undefined;
  await createBranch(github, update.branch, commit);
  return commit;
}

async function announcePull({ github, labels, reviewers, warn }: WriteTarget, { number }: PullRequest): Promise<void> {
  try {
    if (labels.length > 0) await addLabels(github, number, labels);
  } catch (error) {
    if (!(error instanceof GitHubError) || ![403, 422].includes(error.status)) throw error;
    warn(error.message, 'Correct updates.labels in gitops.yaml. Create the label, or give the token "issues: write".');
  }
  for (const refused of reviewers.length > 0 ? await requestReviews(github, number, reviewers) : []) {
    const fix =
      "Correct updates.reviewers in gitops.yaml. A team needs a token that can read the organization's members.";
    warn(`could not request a review of #${number} from ${refused}`, fix);
  }
}

/** Calls off the bot's merge of a pull request that this run does not review, where it is no longer what was checked. */
export async function withdrawUncheckedMerge(
  target: WriteTarget,
  state: BranchState,
  judgesBase = true,
): Promise<void> {
  const { github, base, warn } = target;
  const { open } = state;
  if (!open || !mustWithdraw(state, base, judgesBase)) return;
  await cancelMerge(github, open);
  // From here on, an auto-merge on this pull request is a person's own.
  await editPull(github, open.number, { body: amendMemo(open.body, { automerge: false, verdict: "" }) });
  const why = open.hasObjection ? OBJECTION : "its branch or its base has changed since it was checked";
  warn(`#${open.number} no longer merges itself: ${why}`, "");
}

/** This account opens the pull requests of Actions' own token. */
const ACTIONS_LOGIN = "github-actions[bot]";

async function mergeUpdate(target: WriteTarget, pull: PullRequest, head: string, outcome: Outcome): Promise<Outcome> {
  const { github, warn } = target;
  const result = await mergeWhenReady(target, pull.number, head);
  if (result.state === "base-moved") return { ...outcome, autoMerge: false, reason: BASE_MOVED };
  if (result.state === "open") warn(`#${pull.number} did not merge itself: ${result.reason}`, "");
  if (result.state !== "merged") {
    if (result.needsChecks && pull.author === ACTIONS_LOGIN) {
      warn(
        `a required check on #${pull.number} does not start by itself, since Actions' own token opened it`,
        "Approve its workflow runs by hand. To merge unattended, give the workflow a GitHub App or a personal token (GITOPS_BOT_TOKEN).",
      );
    }
    return { ...outcome, autoMerge: result.state === "waiting" };
  }
  // It is merged whatever becomes of the branch, and the other updates must be checked against the new base.
  await deleteBranch(github, pull.branch, head).catch((error: unknown) => {
    if (!refusedWith(error, 422)) throw error;
    warn(error.message, "Delete it yourself, or let the token do so under Settings > Rules.");
  });
  return makeOutcome("merged", pull);
}

/** The order is such that a run which stops after any write leaves nothing unsafe, and the next sees what is left. */
export async function carryOutDecision(
  target: WriteTarget,
  state: BranchState,
  decision: Decision,
  description: UpdateDescription,
): Promise<Outcome> {
  const { github, base } = target;
  const { update } = description;
  const { title, branch } = update;
  const { open } = state;
  const wants = (write: Write): boolean => decision.writes.includes(write);

  if (open && wants("stop-auto-merge")) await cancelMerge(github, open);
  // The draft is noted first. Afterwards, a run that died here could not be told from a person who holds the pull request.
  if (open && wants("make-draft") && readMemo(open.body)?.draft === false) {
    await editPull(github, open.number, { body: amendMemo(open.body, { draft: true }) });
  }
  const drafted = open && wants("make-draft") && (await setDraft(github, open, true));
  const head = wants("push") ? await pushUpdate(target, update, state) : state.head?.sha;
  const commit = wants("push") ? head : state.head?.own?.commit;
  if (!head || !commit)
    return makeOutcome("left-alone", open, { reason: "someone pushed to the branch during this run" });

  // A draft that a person asked for is not the bot's to make ready.
  const draft = decision.draft && (!open?.draft || readMemo(open.body)?.draft === true);
  const body = (unannounced: boolean): string =>
    composeBody(description, { ...composeMemo(description), commit, folder: base.folder, draft, unannounced });
  const fresh = { head: branch, base: base.branch, title, draft };
  const pull = open ?? (await createPull(github, { ...fresh, body: body(wants("announce")) }));
  if (wants("make-ready")) await setDraft(github, pull, false);
  if (wants("announce")) await announcePull(target, pull);
  if (wants("describe")) await editPull(github, pull.number, { title, body: body(false) });

  const details = { draft: drafted === true || (pull.draft && !wants("make-ready")) };
  const outcome = makeOutcome(decision.action, pull, details);
  return wants("merge") ? mergeUpdate(target, pull, head, outcome) : outcome;
}
