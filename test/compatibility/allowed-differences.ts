// What today's build may generate differently from a release, for the same config.
// Review each entry against the promise: it may replace no node or resource, and unschedule no pod.
import { RELEASED_COMMITS } from "../support/released";
import { AWS_FIXES } from "./aws-fixes";
import { NEW_CLUSTER_DEFAULTS } from "./new-cluster-defaults";

export interface AllowedDifference {
  /** The releases that lack it. */
  commits: string[];
  path: RegExp;
  /** Why a running cluster takes it unharmed. */
  reason: string;
  /** Turns the release's text into today's. A file that does not exist is undefined. */
  apply(released: string | undefined, current: string | undefined): string | undefined;
}

const NCCL_TESTS: AllowedDifference = {
  commits: RELEASED_COMMITS.slice(0, 1),
  path: /^kubernetes\/[^/]+\/tests\/nccl-[^/]+\.yaml$/,
  reason: "The NCCL tests are new files that Flux never applies.",
  apply: (_released, current) => current,
};

/** An entry that changes no file of any sample fails the test. */
export const ALLOWED_DIFFERENCES: AllowedDifference[] = [...NEW_CLUSTER_DEFAULTS, ...AWS_FIXES, NCCL_TESTS];
