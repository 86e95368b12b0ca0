// What today's build may generate differently from a release, for the same config.
// Review each entry against the promise: it may replace no node or resource, and unschedule no pod.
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

const CHECK_BASE: AllowedDifference = {
  commits: ["38e6c95a25f40058f6eb4503ee5d7abff58bc83a"],
  path: /gitops-check\.yaml$/,
  reason: "The workflow also judges the step from the base. It applies nothing.",
  apply: (released) =>
    released?.replace(
      /^( +)(- name: Check\n.*\n.* check)$/m,
      "$1# --base also finds the steps that fail although both states are valid, such as a changed selector.\n$1$2 --base HEAD^1",
    ),
};

/** An entry that changes no file of any sample fails the test. */
export const ALLOWED_DIFFERENCES: AllowedDifference[] = [...NEW_CLUSTER_DEFAULTS, ...AWS_FIXES, CHECK_BASE];
