import { planBump, reportOf, type FailedPin, type Plan, type Update } from "../bump";
import { connectPublic } from "../../remote/github/client";
import { GitHubError } from "../../remote/github/errors";
import { releaseReader, type ReadReleases } from "../../remote/github/releases";
import { InputError, located, NOWHERE, type Located } from "../../base/located";
import { makeOutcome, type BotReport, type Outcome } from "./result";
import { createReviewer, type UpdateReview } from "./review";
import { addUpgrades } from "./upgrades";
import type { Run } from "../../model/run";

export interface BotOptions {
  only?: string[];
  /** Writes nothing, and puts each body in the report. Without a token or a repository, it reads the work tree. */
  dryRun?: boolean;
  /** The length of a second of waiting for GitHub, in milliseconds. */
  second?: number;
}

/** The work on one tree. */
export interface Round {
  plan: Plan;
  /** `--only` left updates out of the plan. */
  isNarrowed: boolean;
  report: BotReport;
  review(update: Update): Promise<UpdateReview>;
  readReleases: ReadReleases;
}

type FailurePlace = Omit<FailedPin, "message">;

export function warn({ warnings }: BotReport, warning: Located): void {
  if (!warnings.some(({ message }) => message === warning.message)) warnings.push(warning);
}

function recordFailure(
  { errors }: BotReport,
  { type, name, cluster, file, line }: FailurePlace,
  message: string,
): void {
  errors.push({ type, name, cluster, file, line, message });
}

export const makePlace = (name: string): FailurePlace => ({ name, cluster: null, file: "", line: 0 });

export async function startRound(run: Run, options: BotOptions, base?: string, earlier?: BotReport): Promise<Round> {
  const { only, second, dryRun = false } = options;
  const { progress, remotes } = run;
  const plan = await planBump(run, { base, only, forPullRequests: true });
  await addUpgrades(run, plan, Boolean(only?.length), base);
  const report = earlier ?? { ...reportOf(plan), updates: [], obsolete: [], dryRun };
  const known = new Set(report.errors.map(({ message }) => message));
  report.errors.push(...plan.errors.filter(({ message }) => !known.has(message)));
  const reviewer = createReviewer(run);

  async function review(update: Update): Promise<UpdateReview> {
    progress(`Checking ${update.branch}`);
    const found = await reviewer(update);
    for (const fault of found.faults) warn(report, fault);
    for (const doubt of found.doubts) warn(report, located(NOWHERE, doubt, ""));
    const incomplete = `the review of ${update.branch} is incomplete: ${found.gaps.join("; ")}`;
    // Another chart's download is not this update's failure. It may be a private one that a rule ignores.
    if (found.downloadFailed) recordFailure(report, update.pins[0] ?? makePlace(update.name), incomplete);
    else if (found.otherDownloadFailed) warn(report, located(NOWHERE, incomplete, ""));
    return found;
  }
  return {
    plan,
    isNarrowed: Boolean(only?.length),
    report,
    review,
    readReleases: releaseReader(connectPublic({ ...remotes.publicGitHub, progress, second })),
  };
}

/** One pull request's failure stops the run only when the next would meet the same. */
export async function guardPullRequest(
  report: BotReport,
  place: FailurePlace,
  work: () => Promise<Outcome | undefined>,
): Promise<Outcome | undefined> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof InputError) || (error instanceof GitHubError && error.fatal)) throw error;
    recordFailure(report, place, `${error.message}. ${error.errors[0]?.fix}`);
    return makeOutcome("failed", undefined, { reason: error.message });
  }
}
