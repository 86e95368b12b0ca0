// `bump --pr`: brings the pull requests on GitHub in line with the plan for the base branch's head.
import { reportUpdate, type Update } from "../bump";
import { connect, type GitHub } from "../../remote/github/client";
import { readRepository } from "../../remote/github/repository";
import { repositoryName } from "../../remote/github/settings";
import { commitTree } from "../../base/tree";
import { located, NOWHERE } from "../../base/located";
import { composeBody, composeMemo, type UpdateDescription } from "./body";
import { belongsTo, decideWrites, findRefusal, findRejection, type BranchState } from "./decide";
import { identifyEdit } from "./identity";
import { readMemo } from "./memo";
import { readReleaseNotes } from "./release-notes";
import { BASE_MOVED, makeOutcome, type Action, type BotReport, type Outcome } from "./result";
import { guardPullRequest, makePlace, startRound, warn, type BotOptions, type Round } from "./round";
import { readBase, surveyBranches, type BranchSurvey } from "./survey";
import { listUndecided, tidyBranches, watchUndecided } from "./tidy";
import { findUnreadableInput } from "./unreadable";
import { judgeUpdate, NO_EFFECT, OBJECTION } from "./verdict";
import { carryOutDecision, withdrawUncheckedMerge, type WriteTarget } from "./write";
import { startRun, type Run, type RunOptions } from "../../model/run";

export type { BotOptions } from "./round";
export type { Action, BotReport, KeptUpdate, Obsolete, Outcome } from "./result";

const MAX_OPEN = 10;

/** On a base that never rests, the merges wait for a later run. */
const MOST_RESTARTS = 2;

const REWRITES: Action[] = ["updated", "rebased"];

function previewOutcome(description: UpdateDescription, folder: string, commit = ""): Partial<Outcome> {
  const draft = description.verdict.newErrors;
  const body = composeBody(description, { ...composeMemo(description), commit, folder, draft, unannounced: false });
  return { draft, autoMerge: description.verdict.mayMerge, body };
}

async function keepUpdate(
  round: Round,
  target: WriteTarget,
  update: Update,
  state: BranchState,
  room: number,
): Promise<Outcome> {
  const { base, labels, reviewers } = target;
  const { dryRun } = round.report;
  const leave = async (outcome: Outcome): Promise<Outcome> => {
    if (!dryRun) await withdrawUncheckedMerge(target, state);
    return outcome;
  };
  const refused = findRefusal(update, state, base, room);
  if (refused) return leave(makeOutcome(refused.action, refused.pull, { reason: refused.reason }));
  // A group whose other member cannot be read looks like a smaller update.
  const isSameEdit = state.head?.own?.edit === identifyEdit(update);
  const unreadable = isSameEdit ? undefined : await findUnreadableInput(target, round.plan, state);
  if (unreadable) return leave(makeOutcome("left-alone", state.open, { reason: unreadable }));

  const review = await round.review(update);
  const verdict = judgeUpdate(
    update,
    review,
    state.open?.hasObjection ? OBJECTION : findRejection(update, state, base),
  );
  if (verdict.hasNoEffect && !state.open) return makeOutcome("left-alone", undefined, { reason: NO_EFFECT });
  const retryNotes = readMemo(state.open?.body ?? "")?.lacksNotes === true;
  const retried = retryNotes ? await readReleaseNotes(update.changes, round.readReleases) : undefined;
  const newNotes = retried?.every(({ failure }) => !failure) ?? false;
  const decision = decideWrites(update, state, base, verdict, {
    announce: labels.length + reviewers.length > 0,
    newNotes,
  });
  const needsNotes = dryRun || decision.action !== "unchanged";
  const notes = retried ?? (needsNotes ? await readReleaseNotes(update.changes, round.readReleases) : []);
  const description = { update, review, verdict, notes };
  if (!dryRun) return carryOutDecision(target, state, decision, description);
  return makeOutcome(decision.action, state.open, previewOutcome(description, base.folder, state.head?.sha));
}

/** These were checked on an earlier head of the base, and may still merge onto the present one. */
function needsRecheck({ autoMerge, reason }: Outcome): boolean {
  return autoMerge === true || reason === BASE_MOVED;
}

/** When an update is handled twice in a run, the report keeps what the first round did to its pull request. */
function recordOutcome(report: BotReport, update: Update, outcome: Outcome): void {
  const earlier = report.updates.find(({ branch }) => branch === update.branch);
  const first = earlier?.pullRequest.action;
  const keepsFirst = outcome.action === "unchanged" || (first === "created" && REWRITES.includes(outcome.action));
  const entry = { ...reportUpdate(update), pullRequest: first && keepsFirst ? { ...outcome, action: first } : outcome };
  if (earlier) Object.assign(earlier, entry);
  else report.updates.push(entry);
}

/** Stops when the base has moved, and says who moved it. The rest must be planned and checked against the new head. */
async function keepUpdates(
  round: Round,
  target: WriteTarget,
  found: BranchSurvey,
  mayRestart: boolean,
): Promise<"bot" | "other" | undefined> {
  const { plan, report } = round;
  const closed = report.obsolete.filter(({ pullRequest }) => pullRequest.action === "closed");
  const open = found.open.filter(
    (pull) => belongsTo(target.base, pull) && !closed.some(({ branch }) => branch === pull.branch),
  );
  let room = (plan.config?.settings.updates?.maxOpen ?? MAX_OPEN) - open.length;
  const isDone = ({ branch }: Update): boolean =>
    report.updates.some((done) => done.branch === branch && !needsRecheck(done.pullRequest));
  for (const update of plan.updates.filter((each) => !isDone(each))) {
    const { branch, automerge, pins, name } = update;
    const outcome = await guardPullRequest(report, pins[0] ?? makePlace(name), async () =>
      keepUpdate(round, target, update, await found.readState(branch, automerge), room),
    );
    if (!outcome) continue;
    recordOutcome(report, update, outcome);
    if (outcome.reason === BASE_MOVED && mayRestart) return "other";
    if (outcome.reason === BASE_MOVED) target.warn(`#${outcome.number} did not merge itself: ${BASE_MOVED}`, "");
    if (outcome.action === "merged") {
      return plan.updates.every(isDone) && listUndecided(round, found).length === 0 ? undefined : "bot";
    }
    // A request that failed may have opened one all the same.
    if (["created", "failed"].includes(outcome.action) && !open.some((pull) => pull.branch === branch)) room--;
  }
  return undefined;
}

async function previewWorkTree(run: Run, options: BotOptions): Promise<BotReport> {
  const round = await startRound(run, options);
  const { plan, report } = round;
  const fix = "Set GITHUB_TOKEN and GITHUB_REPOSITORY to see what would become of the pull requests that exist.";
  warn(
    report,
    located(NOWHERE, "this is a preview of the work tree, made without reading the repository on GitHub", fix),
  );
  for (const update of plan.updates) {
    const review = await round.review(update);
    const notes = await readReleaseNotes(update.changes, round.readReleases);
    const verdict = judgeUpdate(update, review);
    const pullRequest = verdict.hasNoEffect
      ? makeOutcome("left-alone", undefined, { reason: NO_EFFECT })
      : makeOutcome("created", undefined, previewOutcome({ update, review, notes, verdict }, ""));
    report.updates.push({ ...reportUpdate(update), pullRequest });
  }
  return report;
}

/**
 * Opens, updates, merges and closes the version-bump pull requests. Each head of the base branch gets a run of its own,
 * since the config there decides. Throws an InputError when it cannot go on.
 */
export async function keepPullRequests(given: RunOptions, options: BotOptions = {}): Promise<BotReport> {
  const checkout = startRun(given);
  const { root, env, config, remotes, progress } = checkout;
  if (options.dryRun && !(env.GITHUB_TOKEN?.trim() && repositoryName(remotes.github)))
    return previewWorkTree(checkout, options);

  const named = connect({ ...remotes.github, progress, second: options.second });
  const repository = await readRepository(named);
  const github: GitHub = { ...named, name: repository.name };
  let restarts = 0;
  for (let earlier: BotReport | undefined; ;) {
    const base = await readBase(github, repository, root, config);
    const tree = commitTree(root, base.commit);
    const round = await startRound(startRun({ ...given, tree }), options, base.commit, earlier);
    const { report } = round;
    const { labels = [], reviewers = [] } = round.plan.config?.settings.updates ?? {};
    const target: WriteTarget = {
      github,
      repository,
      root,
      base,
      tree,
      labels,
      reviewers,
      warn: (message, fix) => warn(report, located(NOWHERE, message, fix)),
    };
    const found = await surveyBranches(target);
    if (!earlier || restarts > 0) await tidyBranches(round, target, found);
    await watchUndecided(round, target, found);
    const movedBy = await keepUpdates(round, target, found, restarts < MOST_RESTARTS);
    if (!movedBy) return report;
    if (movedBy === "other") restarts++;
    earlier = report;
  }
}
