// Runs `check` and `diff` on an update, and judges it.
import { editsFor, type Update } from "../bump";
import { check, newFindings, type CheckOptions, type CheckResult, type Finding, type RuleId } from "../check";
import { compareRuns } from "../../repository/change";
import type { RepositoryDiff } from "../../repository/change/model";
import { oncePerKey } from "../../base/once";
import { editedTree } from "../../base/tree";
import { InputError, type Located } from "../../base/located";
import { unique } from "../../base/data";
import { risksOf, withEachCrdOnce, type Risks } from "../../judge/step/risks";
import { offlineRun, runOn, type Run } from "../../model/run";

export interface UpdateReview {
  /** What `check` reports with the update, and not without it. */
  findings: Finding[];
  /** `partial` left rules or releases out. */
  checked: "full" | "partial" | "no";
  /** Undefined when it could not run. */
  diff: RepositoryDiff | undefined;
  risks: Risks;
  /** What is missing from this review, and why, as plain text. */
  gaps: string[];
  /** Why `check` or `diff` could not run, such as a missing `helm`. */
  faults: Located[];
  /** A chart could not be downloaded, so another run may see more. */
  downloadFailed: boolean;
}

async function attempt<T>(work: Promise<T>): Promise<T | InputError> {
  try {
    return await work;
  } catch (error) {
    if (error instanceof InputError) return error;
    throw error;
  }
}

interface Checked {
  result: CheckResult | undefined;
  fault: InputError | undefined;
}

/** Without `helm`, the rules that need no chart can still run. */
async function checkWhatCan(run: Run, options: CheckOptions): Promise<Checked> {
  const full = await attempt(check(run, options));
  if (!(full instanceof InputError)) return { result: full, fault: undefined };
  const offline = await attempt(check(offlineRun(run), options));
  return { result: offline instanceof InputError ? undefined : offline, fault: full };
}

/** The findings that mean a part of the cluster went unchecked. */
const UNREAD: RuleId[] = ["build-failed", "chart-missing", "path-missing", "render-failed", "source-missing"];

function listCheckGaps(before: Checked, after: Checked): string[] {
  const fault = after.fault ?? before.fault;
  if (fault) return [`\`check\` ${before.result && after.result ? "read no chart" : "did not run"}: ${fault.message}`];
  const short = [after.result, before.result].find((result) => !result?.complete);
  if (!short) return [];
  const unread = short.findings.filter(({ rule }) => UNREAD.includes(rule)).map(({ message }) => message);
  const skipped = short.skipped.map(({ name, reason }) => `\`${name}\`: ${reason}`);
  return ["`check` could not build or render everything in the cluster", ...unread, ...skipped];
}

function listDiffGaps(diff: RepositoryDiff | InputError): string[] {
  if (diff instanceof InputError) return [`There is no default-values diff or rendered diff: ${diff.message}`];
  return diff.skipped.map(({ name, reason }) => `\`${name}\`: ${reason}`);
}

/** Reviews updates of one tree, which is itself checked once for each cluster. */
export function createReviewer(run: Run): (update: Update) => Promise<UpdateReview> {
  const baselines = oncePerKey<Promise<Checked>>();
  return async (update) => {
    const edited = runOn(run, editedTree(run.tree, editsFor(run.tree, update)));
    const scope = { clusters: update.cluster === null ? undefined : [update.cluster] };
    const before = await baselines(update.cluster ?? "", () => checkWhatCan(run, scope));
    const after = await checkWhatCan(edited, scope);
    const compared = await attempt(compareRuns(run, edited));
    const diff = compared instanceof InputError ? undefined : withEachCrdOnce(compared);
    const both = before.result && after.result && ([before.result, after.result] as const);
    return {
      findings: both ? newFindings(...both) : [],
      checked: !both ? "no" : both.every(({ complete }) => complete) ? "full" : "partial",
      diff,
      risks: risksOf(diff, { before: both?.[0].placement ?? [], after: both?.[1].placement ?? [] }),
      gaps: unique([...listCheckGaps(before, after), ...listDiffGaps(compared)]),
      faults: [before.fault, after.fault, compared].flatMap((fault) =>
        fault instanceof InputError ? fault.errors : [],
      ),
      downloadFailed: both?.some(({ downloadFailed }) => downloadFailed) ?? false,
    };
  };
}
