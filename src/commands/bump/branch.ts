import { OWN_KINDS } from "./choose/datasources";
import { isGroupRelease } from "../../repository/pins/ami";
import type { PinPlace, PinSource } from "../../repository/pins/pin";
import type { Plan } from "./plan";

export const BRANCH_PREFIX = "gitops-init/";

const VERSION_PART = new RegExp(`^(-(\\d+\\.x|major|range|digest|${OWN_KINDS.join("|")}))?$`);

/** Text that git takes as one part of a branch name. */
function slug(name: string): string {
  return name.replace(/[^\w.-]+|\.{2,}/g, "-").replace(/^[.-]+|(\.(lock)?)+$/g, "") || "chart";
}

/** Pins of different types may share a name, and must not share a branch. */
export function nameBranch(name: string, { type, source }: PinPlace & { source?: PinSource }): string {
  if (source && isGroupRelease({ source })) return `${name}-node-groups`;
  return type === "image" || type === "addon" ? `${type}-${name}` : name;
}

/** A branch name without its version part. */
export function branchStem(cluster: string | null, name: string): string {
  return `${BRANCH_PREFIX}${cluster === null ? "" : `${cluster}/`}${slug(name)}`;
}

/** The plan cannot tell whether this branch is still wanted, so its pull request must be left as it is. */
export function isUndecided(plan: Pick<Plan, "undecided">, branch: string): boolean {
  return plan.undecided.some((stem) => branch.startsWith(stem) && VERSION_PART.test(branch.slice(stem.length)));
}
