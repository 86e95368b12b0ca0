// Runs `check` and `diff` on an update, and judges it.
import { editsFor, type Update } from "../bump";
import { check, type CheckResult, type Finding, type RuleId } from "../check";
import { reviewChange, UNJUDGED, type ChangeReview } from "../../judge/review";
import type { RepositoryDiff } from "../../repository/change/model";
import { oncePerKey } from "../../base/once";
import { editedTree } from "../../base/tree";
import { InputError, type Located } from "../../base/located";
import { unique } from "../../base/data";
import { findNewFindings } from "../../judge/step/findings";
import { groupRisks, withEachCrdOnce, type Risks } from "../../judge/step/risks";
import { offlineRun, runOn, type Run } from "../../model/run";

export interface UpdateReview {
  /** What `check` reports with the update and not without it, and the ways in which the step itself fails. */
  findings: Finding[];
  /** With `touched`, only releases that the update does not touch were left out. With `partial`, more was. */
  checked: "full" | "touched" | "partial" | "no";
  /** Undefined when it could not run. */
  diff: ChangeReview | undefined;
  risks: Risks;
  /** What is missing from this review, and why, as plain text. */
  gaps: string[];
  /** Why `check` or `diff` could not run, such as a missing `helm`. */
  faults: Located[];
  /** A chart that the update touches could not be downloaded, so another run may see more. */
  downloadFailed: boolean;
  otherDownloadFailed: boolean;
  /** Why a downloaded chart may not be what its publisher listed, as plain text. */
  doubts: string[];
}

async function attempt<T>(work: Promise<T>): Promise<T | InputError> {
  try {
    return await work;
  } catch (error) {
    if (error instanceof InputError) return error;
    throw error;
  }
}

interface CheckAttempt {
  result: CheckResult | undefined;
  fault: InputError | undefined;
}

/** Without `helm`, the rules that need no chart can still run. */
async function checkWhatCan(run: Run): Promise<CheckAttempt> {
  const full = await attempt(check(run));
  if (!(full instanceof InputError)) return { result: full, fault: undefined };
  const offline = await attempt(check(offlineRun(run)));
  return { result: offline instanceof InputError ? undefined : offline, fault: full };
}

const UNBUILT: RuleId[] = ["build-failed", "path-missing"];

/** These findings mean that a part of the cluster went unchecked. */
const UNREAD: RuleId[] = [...UNBUILT, "chart-missing", "render-failed", "source-missing"];

function listCheckGaps(before: CheckAttempt, after: CheckAttempt): string[] {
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

/** `diff` renders exactly the releases that a change touches, and names each one that it could not compare. */
function comparesAllTouched({ failed, skipped, releases }: RepositoryDiff): boolean {
  const compared = releases.map(({ cluster, namespace, name }) => `${cluster}: HelmRelease/${namespace}/${name}`);
  return !failed && skipped.every(({ name }) => !name.includes(": HelmRelease/") || compared.includes(name));
}

function judgeCoverage(sides: CheckAttempt[], diff: RepositoryDiff | undefined): UpdateReview["checked"] {
  if (sides.some(({ result }) => !result)) return "no";
  if (sides.every(({ result }) => result?.complete)) return "full";
  // What a failed build holds is unknown, so the update may well touch it.
  const isBlind = sides.some(
    ({ result, fault }) => fault ?? result?.findings.some(({ rule }) => UNBUILT.includes(rule)),
  );
  return !isBlind && diff && comparesAllTouched(diff) ? "touched" : "partial";
}

/** Only an HTTP repository has an index. The registry client already holds each archive that `check` rendered. */
async function listDoubts({ remotes }: Run, { changes }: Update): Promise<string[]> {
  const charts = changes.filter(({ type, repository }) => type === "chart" && /^https?:/i.test(repository));
  const archives = await Promise.all(
    charts.map(({ repository, name, to }) => attempt(remotes.registry().archive({ repository, name }, to))),
  );
  return unique(archives.flatMap((archive) => (archive instanceof InputError ? [] : (archive.warning ?? []))));
}

/** The body has a list of its own for each of these, or the update's notes say it already. */
const LISTED_APART: RuleId[] = [
  "placement-lost",
  "privilege-new",
  "immutable-field",
  "crd-breaking",
  "values-removed",
  "karpenter-upgrade",
  "pool-nodes-replaced",
];

/** Reviews updates of one tree, which is itself checked once for each cluster. */
export function createReviewer(run: Run): (update: Update) => Promise<UpdateReview> {
  const baselines = oncePerKey<Promise<CheckAttempt>>();
  return async (update) => {
    const edited = runOn(run, editedTree(run.tree, editsFor(run.tree, update)));
    const scope = { clusters: update.cluster === null ? [] : [update.cluster] };
    const before = await baselines(update.cluster ?? "", () => checkWhatCan({ ...run, ...scope }));
    const after = await checkWhatCan({ ...edited, ...scope });
    const both = before.result && after.result && ([before.result, after.result] as const);
    const compared = await attempt(reviewChange(run, edited, { judged: both ?? UNJUDGED }));
    const diff = compared instanceof InputError ? undefined : withEachCrdOnce(compared);
    const risks = diff?.risks ?? (both ? findNewFindings(both[0].findings, both[1].findings) : []);
    const downloadFailed = both?.some((result) => result.downloadFailed) ?? false;
    return {
      findings: risks.filter(({ rule }) => !LISTED_APART.includes(rule)),
      checked: judgeCoverage([before, after], diff),
      diff,
      risks: groupRisks(risks, diff),
      gaps: unique([...listCheckGaps(before, after), ...listDiffGaps(compared)]),
      faults: [before.fault, after.fault, compared].flatMap((fault) =>
        fault instanceof InputError ? fault.errors : [],
      ),
      downloadFailed: downloadFailed && diff?.failed === true,
      otherDownloadFailed: downloadFailed && !diff?.failed,
      doubts: await listDoubts(run, update),
    };
  };
}
