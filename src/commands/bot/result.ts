import type { BumpReport, PullRequestResult, ReportedUpdate } from "../bump/report";
import type { PullRequest } from "../../remote/github/pulls";

export type Action =
  | "created"
  | "updated"
  | "rebased"
  | "unchanged"
  | "merged"
  | "closed"
  | "left-alone"
  | "silenced"
  | "deferred"
  | "failed";

/** What became of one pull request. In a dry run, what would. */
export interface Outcome extends PullRequestResult {
  action: Action;
  reason?: string;
  draft?: boolean;
  /** GitHub merges it when its required checks pass. */
  autoMerge?: boolean;
  /** In a dry run. */
  body?: string;
}

export const BASE_MOVED = "its base moved while it was checked";

export function makeOutcome(action: Action, pull: PullRequest | undefined, details: Partial<Outcome> = {}): Outcome {
  return { number: pull?.number ?? null, url: pull?.url ?? null, action, ...details };
}

export interface KeptUpdate extends ReportedUpdate {
  pullRequest: Outcome;
}

/** An open pull request whose update is no longer on offer. */
export interface Obsolete {
  branch: string;
  title: string;
  pullRequest: Outcome;
}

/** The JSON document of `bump --pr`. */
export interface BotReport extends BumpReport {
  updates: KeptUpdate[];
  obsolete: Obsolete[];
  dryRun: boolean;
}
