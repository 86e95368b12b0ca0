// Traps in how many nodes a set has, and in how they are bought.
import { ceilingOf } from "../../base/versions";
import { findListedHardware } from "../../model/cluster/hardware";
import type { NodeGroup } from "../../model/cluster/model";
import { describeNodeSet, UNTOLD, type DescribedGroup, type DescribedPool } from "../../model/cluster/node-set";
import { existsIn, listInputNames } from "../../model/facts/eks-module";
import { bindVerdicts, isWritten, type Gravity, type Verdict } from "./verdict";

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
  yield {
    rule: "node-size",
    severity,
    at: group.at([isWritten(group, low) ? low : high]),
    message: `${describeNodeSet(group)} has ${low} ${group[low]}, which is above its ${high} of ${group[high]}`,
    fix: "Keep minSize <= desiredSize <= maxSize.",
  };
}

export function* judgeUpdate(group: DescribedGroup): Generator<Verdict> {
  if (!group.owned || !group.update?.maxUnavailable || !group.update.maxUnavailablePercentage) return;
  const message = "EKS takes maxUnavailable or maxUnavailablePercentage, not both";
  yield bindVerdicts("node-size", group)("failure", "update", message, "Remove one.");
}

/** Terraform drops an attribute that the module's type lacks. In the files, the judge of inputs finds the same. */
export function* judgeUpdateStrategy(group: NodeGroup, moduleVersion: string): Generator<Verdict> {
  const input = listInputNames("update_config")?.get("update_strategy");
  if (!group.update?.strategy || !input || existsIn(input, ceilingOf(moduleVersion) ?? moduleVersion)) return;
  const message = `the update strategy of ${describeNodeSet(group)} has no effect, because version ${moduleVersion} of the EKS module drops it`;
  yield bindVerdicts("terraform-input", group)(
    "doubt",
    "update",
    message,
    `Raise the module to ${input.since} or later.`,
  );
}

/** The module creates CoreDNS and the other late add-ons only once every group is up. */
export function* judgeFirstNodes(group: DescribedGroup): Generator<Verdict> {
  const { owned, desiredSize = 0, capacityReservation, instanceTypes = [] } = group;
  if (!owned || desiredSize === 0) return;
  if (!capacityReservation && !findListedHardware(instanceTypes).accelerator) return;
  const lack = capacityReservation
    ? "if its reservation is not active or is full"
    : "without quota or capacity for its type";
  yield bindVerdicts("node-capacity", group)(
    "caution",
    isWritten(group, "desiredSize") ? "desiredSize" : "minSize",
    `${describeNodeSet(group)} starts with ${desiredSize} ${desiredSize === 1 ? "node" : "nodes"}; ${lack}, the first apply fails before it installs CoreDNS`,
    "For a new cluster, start it at 0, and scale it once the cluster is up.",
  );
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
