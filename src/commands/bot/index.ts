// `bump --pr`: brings the pull requests on GitHub in line with the plan for the base branch's head.
import { reportUpdate, type Update } from "../bump";
import { connect, type GitHub } from "../../remote/github/client";
import { readRepository } from "../../remote/github/repository";
import { repositoryName } from "../../remote/github/settings";
import { commitTree } from "../../base/tree";
import { located, NOWHERE } from "../../base/located";
import { bodyOf, type Description } from "./body";
import { belongsTo, decide, refusalFor, rejectionOf, type BranchState } from "./decide";
import { memoFor, memoOf } from "./memory";
import { releaseNotes } from "./release-notes";
import { outcomeOf, type BotReport, type Outcome } from "./result";
import { guarded, placeOf, startRound, warn, type BotOptions, type Round } from "./round";
import { readBase, survey, type Survey } from "./survey";
import { tidyAll } from "./tidy";
import { verdictOn } from "./verdict";
import { carryOut, type Target } from "./write";
import { startRun, type Run, type RunOptions } from "../../model/run";

export type { BotOptions } from "./round";
export type { Action, BotReport, KeptUpdate, Obsolete, Outcome } from "./result";

const MAX_OPEN = 10;

function preview(description: Description, folder: string, commit = ""): Partial<Outcome> {
  const draft = description.verdict.newErrors;
  const body = bodyOf(description, { ...memoFor(description), commit, folder, draft, unannounced: false });
  return { draft, autoMerge: description.verdict.mayMerge, body };
}

async function keep(round: Round, target: Target, update: Update, state: BranchState, room: number): Promise<Outcome> {
  const { base, labels, reviewers } = target;
  const { dryRun } = round.report;
  const refused = refusalFor(update, state, base, room);
  if (refused) return outcomeOf(refused.action, refused.pull, { reason: refused.reason });

  const review = await round.review(update);
  const verdict = verdictOn(update, review, rejectionOf(update, state, base));
  const retryNotes = memoOf(state.open?.body ?? "")?.lacksNotes === true;
  const retried = retryNotes ? await releaseNotes(update.changes, round.readReleases) : undefined;
  const newNotes = retried?.every(({ failure }) => !failure) ?? false;
  const decision = decide(update, state, base, verdict, { announce: labels.length + reviewers.length > 0, newNotes });
  const needsNotes = dryRun || decision.action !== "unchanged";
  const notes = retried ?? (needsNotes ? await releaseNotes(update.changes, round.readReleases) : []);
  const description = { update, review, verdict, notes };
  if (!dryRun) return carryOut(target, state, decision, description);
  return outcomeOf(decision.action, state.open, preview(description, base.folder, state.head?.sha));
}

/** Stops at a merge and returns true: the base has moved, so the rest must be planned and checked against it. */
async function keepAll(round: Round, target: Target, found: Survey): Promise<boolean> {
  const { plan, report } = round;
  const closed = report.obsolete.filter(({ pullRequest }) => pullRequest.action === "closed");
  const open = found.open.filter(
    (pull) => belongsTo(target.base, pull) && !closed.some(({ branch }) => branch === pull.branch),
  );
  let room = (plan.config?.settings.updates?.maxOpen ?? MAX_OPEN) - open.length;
  const left = plan.updates.filter(({ branch }) => !report.updates.some((done) => done.branch === branch));
  for (const update of left) {
    const { branch, automerge, pins, name } = update;
    const pullRequest = await guarded(report, pins[0] ?? placeOf(name), async () =>
      keep(round, target, update, await found.stateOf(branch, automerge), room),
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
    const notes = await releaseNotes(update.changes, round.readReleases);
    const details = preview({ update, review, notes, verdict: verdictOn(update, review) }, "");
    report.updates.push({ ...reportUpdate(update), pullRequest: outcomeOf("created", undefined, details) });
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
    const target: Target = {
      github,
      repository,
      root,
      base,
      tree,
      labels,
      reviewers,
      warn: (message, fix) => warn(report, located(NOWHERE, message, fix)),
    };
    const found = await survey(github);
    if (!earlier) await tidyAll(round, target, found);
    if (!(await keepAll(round, target, found))) return report;
    earlier = report;
  }
}
