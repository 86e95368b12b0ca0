import { isEmpty } from "../diff/document";
import type { Update } from "../bump/plan";
import { computeDigest } from "./identity";
import type { UpdateReview } from "./review";

/** What follows from a review. */
export interface MergeVerdict {
  /** Changes when the body would say something else. */
  digest: string;
  newErrors: boolean;
  /** The diff is complete and empty, so the pin decides nothing that runs. */
  hasNoEffect: boolean;
  mayMerge: boolean;
  /** Why it may not merge itself, although a rule allows that. */
  obstacle: string | undefined;
  /** A download or a tool failed, so another run may see more. */
  impaired: boolean;
}

export const OBJECTION = "a review requests changes";
export const NO_EFFECT = "it changes no object that Flux applies";

const showsNoChange = ({ diff }: UpdateReview): boolean => diff !== undefined && !diff.failed && isEmpty(diff);

function findObstacle({ findings, checked, diff, risks, doubts }: UpdateReview): string | undefined {
  if (findings.length > 0) return "`check` has new findings";
  if (checked === "partial" || checked === "no") return "`check` did not run in full";
  if (!diff || diff.failed) return "the diff is incomplete";
  if (doubts.length > 0) return "a chart differs from what its repository's index lists";
  if (risks.placement.length > 0) return "a workload loses placement";
  if (risks.privileges.length > 0) return "it grants new privileges";
  if (risks.immutable.length > 0) return "an immutable field changes";
  return risks.breakingCrds.length > 0 ? "a CRD change can break existing objects" : undefined;
}

/** `rejection` says how a person objects to it, or has rejected one of its versions before. */
export function judgeUpdate(update: Update, review: UpdateReview, rejection?: string): MergeVerdict {
  const { findings, risks, checked, diff } = review;
  // The diff does not follow lock files.
  const unchanged = showsNoChange(review) && update.changes.every(({ type }) => type !== "provider");
  const obstacle = update.automerge ? (rejection ?? (unchanged ? NO_EFFECT : findObstacle(review))) : undefined;
  const mayMerge = update.automerge && obstacle === undefined;
  // Neither lines nor rendered text count: unrelated edits move the first, and charts put random keys in the second.
  const said = findings.map(({ rule, severity, file, message }) => [rule, severity, file, message]);
  // An outage of a registry that the update does not use must not rewrite the body.
  const coverage = checked === "touched" ? "full" : checked;
  const changed = diff?.releases.map(({ objects, defaults }) => [objects.map(({ id }) => id), defaults]);
  return {
    digest: computeDigest([said, risks, coverage, changed, update.notes, mayMerge, obstacle]),
    newErrors: findings.some(({ severity }) => severity === "error"),
    hasNoEffect: unchanged && diff?.skipped.every(({ code }) => code === "not-reached") === true,
    mayMerge,
    obstacle,
    impaired: review.downloadFailed || review.faults.length > 0,
  };
}
