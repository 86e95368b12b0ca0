// Where each workload of a cluster can run.
import { groupBy } from "../../base/data";
import { findFit, type Fit, type Home } from "./fit";
import { admitToQueue, type Admission } from "./kueue";
import { findDaemonReach, type Reach } from "./match";
import type { ObjectIndex } from "./objects";
import type { SizedSet } from "./sizing";
import type { Workload } from "./workloads";

export interface Placement extends Admission {
  workload: Workload;
  /** One for each of the cluster's node sets. */
  reaches: Reach[];
  /** Empty for a DaemonSet. */
  homes: Home[];
}

export function placeWorkloads(workloads: Workload[], sets: SizedSet[], index: ObjectIndex): Placement[] {
  const parts = groupBy(workloads, ({ object }) => object);
  return workloads.map((workload) => {
    const { pod, kind, object, isPartial } = workload;
    if (kind === "DaemonSet")
      return { workload, forms: [pod], reaches: sets.map((set) => findDaemonReach(pod, set)), homes: [] };
    const admission = admitToQueue(workload, parts.get(object) ?? [], index);
    const fits = sets.map((set) => findFit(admission.forms, set));
    const weaken = ({ reach }: Fit): Reach =>
      reach !== "none" && (isPartial || admission.refusal) ? "undecided" : reach;
    return { ...admission, workload, reaches: fits.map(weaken), homes: fits.flatMap(({ homes }) => homes) };
  });
}
