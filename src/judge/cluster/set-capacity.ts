// Traps in how many nodes a set has, and in how they are bought.
import { byPosition } from "../../base/located";
import { describeNodeSet, UNTOLD, type DescribedGroup, type DescribedPool } from "../../model/cluster/node-set";
import { bindVerdicts, type Gravity, type Verdict } from "./verdict";

type Size = "minSize" | "desiredSize" | "maxSize";

/** The Terraform module ignores the desired size once the group exists, so a stale one may do no harm. */
const SIZE_ORDER: [low: Size, high: Size, severity: Gravity][] = [
  ["minSize", "maxSize", "failure"],
  ["desiredSize", "maxSize", "hazard"],
  ["minSize", "desiredSize", "hazard"],
];

export function* judgeSizes(group: DescribedGroup): Generator<Verdict> {
  const broken = SIZE_ORDER.find(([low, high]) => (group[low] ?? 0) > (group[high] ?? Infinity));
  if (!broken) return;
  const [low, high, severity] = broken;
  // A default has no place of its own.
  const isWritten = byPosition(group.at([low]), group.at([])) !== 0;
  yield {
    rule: "node-size",
    severity,
    at: group.at([isWritten ? low : high]),
    message: `${describeNodeSet(group)} has ${low} ${group[low]}, which is above its ${high} of ${group[high]}`,
    fix: "Keep minSize <= desiredSize <= maxSize.",
  };
}

export function* judgeGroupCapacity(group: DescribedGroup): Generator<Verdict> {
  const { capacityType, capacityReservation, launchTemplate, instanceTypes = [], zones = [] } = group;
  const say = bindVerdicts("node-capacity", group);
  if (!group.owned || capacityReservation === UNTOLD) return;
  if (capacityType === "capacity-block" && !capacityReservation && !launchTemplate) {
    yield say("failure", "capacityType", "a capacity block needs its reservation", "Add `capacityReservation: cr-…`.");
  }
  if (!capacityReservation) return;
  if (capacityType === "spot") {
    yield say("hazard", "capacityType", "spot instances cannot use a reservation", "Use on-demand or capacity-block.");
  }
  if (instanceTypes.length > 1) {
    yield say("hazard", "instanceTypes", "a reservation holds one instance type", "List only that one.");
  }
  if (zones.length > 1 && !group.efa) {
    yield say("hazard", "capacityReservation", "a reservation is in one zone", "Set availabilityZones to that zone.");
  }
}

export function* judgePoolCapacity(pool: DescribedPool): Generator<Verdict> {
  const { capacityTypes = [], capacityReservation } = pool;
  if (capacityTypes.length === 0 || capacityReservation === UNTOLD) return;
  if (capacityTypes.includes("reserved") === (capacityReservation !== undefined)) return;
  yield {
    rule: "node-capacity",
    // A pool that can only launch reserved nodes starts none. Any other launches another kind, and may share its class.
    severity: capacityTypes.every((type) => type === "reserved") ? "hazard" : "convention",
    at: pool.at(["capacityTypes"]),
    message: "Karpenter uses a reservation only with both capacityReservation and the capacity type reserved",
    fix: "Set both, or neither.",
  };
}
