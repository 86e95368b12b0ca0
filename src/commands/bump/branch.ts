import { OWN_KINDS } from "./choose/datasources";
import type { Plan } from "./plan";

export const BRANCH_PREFIX = "gitops-init/";

const VERSION_PART = new RegExp(`^(-(\\d+\\.x|major|${OWN_KINDS.join("|")}))?$`);

/** Text that git takes as one part of a branch name. */
function slug(name: string): string {
  return name.replace(/[^\w.-]+|\.{2,}/g, "-").replace(/^[.-]+|(\.(lock)?)+$/g, "") || "chart";
}

/** A branch name without its version part. */
export function branchStem(cluster: string | null, name: string): string {
  return `${BRANCH_PREFIX}${cluster === null ? "" : `${cluster}/`}${slug(name)}`;
}

/** The plan cannot tell whether this branch is still wanted, so its pull request must be left as it is. */
export function isUndecided(plan: Pick<Plan, "undecided">, branch: string): boolean {
  return plan.undecided.some((stem) => branch.startsWith(stem) && VERSION_PART.test(branch.slice(stem.length)));
}
