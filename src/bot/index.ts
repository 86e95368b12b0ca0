// `bump --pr`: brings the pull requests on GitHub in line with the plan for the base branch's head.
import { planBump, reportOf, reportUpdate, type PinPlace, type Plan, type Update } from "../bump";
import { loadConfig } from "../config/load";
import { deleteBranch } from "../github/branches";
import { connect, connectPublic, type GitHub } from "../github/client";
import { GitHubError } from "../github/errors";
import { editPull } from "../github/pulls";
import { releaseReader, type ReadReleases } from "../github/releases";
import { readRepository } from "../github/repository";
import { repositoryName } from "../github/settings";
import { createRegistry } from "../registry";
import { commitTree, workTree, type Tree } from "../repo/tree";
import { InputError, located, NOWHERE, type Located } from "../report/located";
import { bodyOf, type Description } from "./body";
import { belongsTo, decide, isWanted, refusalFor, tidyingFor, wasReverted, type BranchState } from "./decide";
import { memoFor, memoOf, obsoleteBody } from "./memory";
import { releaseNotes } from "./release-notes";
import { outcomeOf, type BotReport, type Outcome } from "./result";
import { createReviewer, type Review } from "./review";
import { readBase, survey, type Survey } from "./survey";
import { verdictOn } from "./verdict";
import { carryOut, type Target } from "./write";

export type { Action, BotReport, KeptUpdate, Obsolete, Outcome } from "./result";

export interface BotOptions {
  root: string;
  env?: NodeJS.ProcessEnv;
  /** They win over the config's. */
  mirrors?: Record<string, string>;
  only?: string[];
  /** Writes nothing, and puts each body in the report. Without a token or a repository, it reads the work tree. */
  dryRun?: boolean;
  now?: Date;
  progress?: (text: string) => void;
  /** The length of a second of waiting for GitHub, in milliseconds. */
  second?: number;
}

const MAX_OPEN = 10;

/** The work on one tree. */
interface Round {
  plan: Plan;
  report: BotReport;
  review(update: Update): Promise<Review>;
  readReleases: ReadReleases;
}

function warn({ warnings }: BotReport, warning: Located): void {
  if (!warnings.some(({ message }) => message === warning.message)) warnings.push(warning);
}

function fail({ errors }: BotReport, { name, cluster, file, line }: PinPlace, message: string): void {
  errors.push({ name, cluster, file, line, message });
}

const placeOf = (name: string): PinPlace => ({ name, cluster: null, file: "", line: 0 });

async function startRound(options: BotOptions, tree: Tree, base?: string, earlier?: BotReport): Promise<Round> {
  const { root, env = process.env, only, now, progress, dryRun = false } = options;
  const mirrors = { ...loadConfig(tree)?.settings.mirrors, ...options.mirrors };
  const registry = createRegistry({ env, mirrors });
  const plan = await planBump({ root, tree, base, env, only, now, mirrors, registry, forPullRequests: true });
  const report = earlier ?? { ...reportOf(plan), updates: [], obsolete: [], dryRun };
  const known = new Set(report.errors.map(({ message }) => message));
  report.errors.push(...plan.errors.filter(({ message }) => !known.has(message)));
  const reviewer = createReviewer(tree, { env, mirrors, now, registry });

  async function review(update: Update): Promise<Review> {
    progress?.(`Checking ${update.branch}`);
    const found = await reviewer(update);
    for (const fault of found.faults) warn(report, fault);
    const incomplete = `the review of ${update.branch} is incomplete: ${found.gaps.join("; ")}`;
    // Another chart's download is not this update's failure. It may be a private one that a rule ignores.
    if (found.downloadFailed && found.diff?.failed) fail(report, update.pins[0] ?? placeOf(update.name), incomplete);
    else if (found.downloadFailed) warn(report, located(NOWHERE, incomplete, ""));
    return found;
  }
  return { plan, report, review, readReleases: releaseReader(connectPublic({ ...options, env, mirrors })) };
}

/** One pull request's failure stops the run only when the next would meet the same. */
async function guarded(
  report: BotReport,
  place: PinPlace,
  work: () => Promise<Outcome | undefined>,
): Promise<Outcome | undefined> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof InputError) || (error instanceof GitHubError && error.fatal)) throw error;
    fail(report, place, `${error.message}. ${error.errors[0]?.fix}`);
    return outcomeOf("failed", undefined, { reason: error.message });
  }
}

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
  const verdict = verdictOn(update, review, wasReverted(update, state));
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

async function tidy({ report }: Round, { github, base }: Target, state: BranchState): Promise<Outcome | undefined> {
  const { branch, open, head } = state;
  const tidying = tidyingFor(state, base);
  if (tidying === "left-alone") return outcomeOf(tidying, open, { reason: "the branch has someone else's commit" });
  if (tidying && !report.dryRun) {
    if (open) await editPull(github, open.number, { state: "closed", body: obsoleteBody(base.folder) });
    if (head) await deleteBranch(github, branch, head.sha);
  }
  return tidying === "close" ? outcomeOf("closed", open, { reason: "no longer on offer" }) : undefined;
}

/** Closes obsolete pull requests and removes the branches that a run left behind. */
async function tidyAll(round: Round, target: Target, found: Survey): Promise<void> {
  const { plan, report } = round;
  for (const branch of found.branches.filter((name) => !isWanted(plan, name))) {
    const pullRequest = await guarded(report, placeOf(branch), async () =>
      tidy(round, target, await found.stateOf(branch)),
    );
    const title = found.open.find((pull) => pull.branch === branch)?.title ?? branch;
    if (pullRequest) report.obsolete.push({ branch, title, pullRequest });
  }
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

async function previewWorkTree(options: BotOptions): Promise<BotReport> {
  const round = await startRound(options, workTree(options.root));
  const { plan, report } = round;
  const fix = "Set GITHUB_TOKEN and GITHUB_REPOSITORY to see what would become of the pull requests that exist.";
  warn(
    report,
    located(NOWHERE, "this is a preview of the work tree, made without reading the repository on GitHub", fix),
  );
  for (const update of plan.updates) {
    const review = await round.review(update);
    const notes = await releaseNotes(update.changes, round.readReleases);
    const details = preview({ update, review, notes, verdict: verdictOn(update, review, false) }, "");
    report.updates.push({ ...reportUpdate(update), pullRequest: outcomeOf("created", undefined, details) });
  }
  return report;
}

/** Opens, updates, merges and closes the version-bump pull requests. Throws an InputError when it cannot go on. */
export async function keepPullRequests(options: BotOptions): Promise<BotReport> {
  const { root, env = process.env } = options;
  const config = loadConfig(workTree(root));
  const surroundings = { ...options, env, config };
  if (options.dryRun && !(env.GITHUB_TOKEN?.trim() && repositoryName(surroundings))) return previewWorkTree(options);

  const named = connect(surroundings);
  const repository = await readRepository(named);
  const github: GitHub = { ...named, name: repository.name };
  for (let earlier: BotReport | undefined; ;) {
    const base = await readBase(github, repository, root, config);
    const tree = commitTree(root, base.commit);
    const round = await startRound(options, tree, base.commit, earlier);
    const { report } = round;
    const { labels = [], reviewers = [] } = round.plan.config?.settings.updates ?? {};
    const target: Target = {
      ...{ github, repository, root, base, tree, labels, reviewers },
      warn: (message, fix) => warn(report, located(NOWHERE, message, fix)),
    };
    const found = await survey(github);
    if (!earlier) await tidyAll(round, target, found);
    if (!(await keepAll(round, target, found))) return report;
    earlier = report;
  }
}
