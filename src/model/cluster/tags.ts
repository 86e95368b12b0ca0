import { DISCOVERY_TAG } from "../facts/labels";
import { sortedEntries } from "../../base/data";
import type { ConfigLocation } from "./config-location";

/** On everything that our Terraform creates, with the cluster's name as its value. */
export const CLUSTER_TAG = "gitops-init.dev/cluster";

// AWS allows 50, and EKS and Karpenter add about ten of their own.
const MOST_TAGS = 40;

const RESERVED: [RegExp, string][] = [
  [/^aws:/i, "AWS reserves it"],
  [new RegExp(`^${DISCOVERY_TAG}$`), "Karpenter would select every subnet and security group that has it"],
  [
    /^(kubernetes\.io\/cluster|eks:|karpenter\.sh\/node(pool|claim)$|karpenter\.k8s\.aws\/)/,
    "EKS or Karpenter sets it",
  ],
];

/** `own` over `inherited`, sorted. */
export function resolveTags(
  scope: ConfigLocation,
  inherited: Record<string, string>,
  own: Record<string, string> = {},
): Record<string, string> {
  for (const key of Object.keys(own)) {
    const [, why] = RESERVED.find(([pattern]) => pattern.test(key)) ?? [];
    if (why) scope.error(["tags", key], `the tag ${key} cannot be set here: ${why}`, "Remove it.");
  }
  const all = sortedEntries({ ...inherited, ...own });
  if (all.length > MOST_TAGS && Object.keys(own).length > 0) {
    const message = `${scope.subject} has ${all.length} tags, which leaves EKS and Karpenter no room for theirs`;
    scope.error(["tags"], message, `Keep at most ${MOST_TAGS}.`);
  }
  return Object.fromEntries(all);
}
