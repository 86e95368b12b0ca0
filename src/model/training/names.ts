import { fnv1a } from "../../base/hash";
import type { NodeSet } from "../cluster/model";

/** This leaves room for what the MPI operator adds to make its pods' host names. */
const LONGEST = 44;

/** A Kubernetes name for the set, such as `pool-train`. One that had to be changed ends in a hash, to stay unique. */
export function nameNodeSet({ kind, name }: Pick<NodeSet, "kind" | "name">): string {
  const whole = `${kind === "nodeGroup" ? "group" : "pool"}-${name}`;
  const allowed = whole.toLowerCase().replaceAll("_", "-");
  if (allowed === whole && whole.length <= LONGEST) return whole;
  return `${allowed.slice(0, LONGEST - 8)}-${fnv1a(whole).toString(36)}`;
}
