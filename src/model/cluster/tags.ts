import { sortedEntries } from "../../base/data";

/** On everything that our Terraform creates, with the cluster's name as its value. */
export const CLUSTER_TAG = "gitops-init.dev/cluster";

/** `own` over `inherited`, sorted. */
export function resolveTags(
  inherited: Record<string, string>,
  own: Record<string, string> = {},
): Record<string, string> {
  return Object.fromEntries(sortedEntries({ ...inherited, ...own }));
}
