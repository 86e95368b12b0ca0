// `bump --pr`: brings the pull requests on GitHub in line with the plan for the base branch's head.
import { reportUpdate, type Update } from "../bump";
import { connect, type GitHub } from "../../remote/github/client";
import { readRepository } from "../../remote/github/repository";
import { repositoryName } from "../../remote/github/settings";
import { commitTree } from "../../base/tree";
import { located, NOWHERE } from "../../base/located";
import { composeBody, composeMemo, type UpdateDescription } from "./body";
import { belongsTo, decideWrites, findRefusal, findRejection, type BranchState } from "./decide";
import { readMemo } from "./memo";
import { readReleaseNotes } from "./release-notes";
import { makeOutcome, type BotReport, type Outcome } from "./result";
import { guardPullRequest, makePlace, startRound, warn, type BotOptions, type Round } from "./round";
import { readBase, surveyBranches, type BranchSurvey } from "./survey";
import { tidyBranches } from "./tidy";
import { judgeUpdate, NO_EFFECT } from "./verdict";
import { carryOutDecision, type WriteTarget } from "./write";
import { startRun, type Run, type RunOptions } from "../../model/run";

export type { BotOptions } from "./round";
export type { Action, BotReport, KeptUpdate, Obsolete, Outcome } from "./result";

const MAX_OPEN = 10;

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
  const refused = findRefusal(update, state, base, room);
  if (refused) return makeOutcome(refused.action, refused.pull, { reason: refused.reason });

  const review = await round.review(update);
  const verdict = judgeUpdate(update, review, findRejection(update, state, base));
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

/** Stops at a merge and returns true: the base has moved, so the rest must be planned and checked against it. */
async function keepUpdates(round: Round, target: WriteTarget, found: BranchSurvey): Promise<boolean> {
  const { plan, report } = round;
  const closed = report.obsolete.filter(({ pullRequest }) => pullRequest.action === "closed");
  const open = found.open.filter(
    (pull) => belongsTo(target.base, pull) && !closed.some(({ branch }) => branch === pull.branch),
  );
  let room = (plan.config?.settings.updates?.maxOpen ?? MAX_OPEN) - open.length;
  const left = plan.updates.filter(({ branch }) => !report.updates.some((done) => done.branch === branch));
  for (const update of left) {
    const { branch, automerge, pins, name } = update;
    const pullRequest = await guardPullRequest(report, pins[0] ?? makePlace(name), async () =>
      keepUpdate(round, target, update, await found.readState(branch, automerge), room),
    );
    if (!pullRequest) continue;
    report.updates.push({ ...reportUpdate(update), pullRequest });
    if (pullRequest.action === "merged") return update !== left.at(-1);
    // A request that failed may have opened one all the same.
    if (["created", "failed"].includes(pullRequest.action) && !open.some((pull) => pull.branch === branch)) room--;
  }
  return false;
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
    const found = await surveyBranches(github);
    if (!earlier) await tidyBranches(round, target, found);
    if (!(await keepUpdates(round, target, found))) return report;
    earlier = report;
  }
}
