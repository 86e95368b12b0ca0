// Traps in a node set's instance types.
import { nearest } from "../../base/nearest";
import { acceleratorOf, listAccelerators } from "../../model/cluster/hardware";
import {
  describeNodeSet,
  type DescribedGroup,
  type DescribedNodeSet,
  type DescribedPool,
} from "../../model/cluster/node-set";
import { choosesTypes, listAllowedTypes } from "../../model/cluster/pool-types";
import {
  allInstanceTypes,
  familyOf,
  familyTraits,
  instanceType,
  isAddedLater,
  isMac,
  typesOfFamily,
} from "../../model/facts/instance-types";
import { DEVICE_RESOURCES } from "../../model/facts/labels";
import { listNamedTypes, locateType } from "./named-types";
import { bindVerdicts, type Gravity, type Verdict } from "./verdict";

const MOST_GROUP_TYPES = 20;

function* judgeType(set: DescribedNodeSet, type: string, index: number): Generator<Verdict> {
  const rule = "node-hardware";
  const locate = (): Verdict["at"] => set.at(["instanceTypes", index]);
  const { architecture, device } = familyTraits(type);
  if (!instanceType(type)) {
    const names = allInstanceTypes().map(({ name }) => name);
    const near = nearest(type, names);
    const guess = `${architecture}, ${device ?? "no"} accelerator`;
    const message = `${type} is not in our table of instance types; going by its name: ${guess}`;
    const fix = near ? `Did you mean ${near}?` : "If it is new, there is nothing to do.";
    yield { rule, severity: "unknown", at: locate(), message, fix };
  }
  if (isMac(type)) {
    const message = `${type} is a Mac, which EKS cannot run as a node`;
    const severity = set.kind === "nodeGroup" && set.amiFamily ? "failure" : "hazard";
    yield { rule, severity, at: locate(), message, fix: "Choose a Linux instance type." };
  } else if (device && !acceleratorOf(device)) {
    const message = `EKS's images have no driver for the ${device} accelerator of ${type}`;
    yield { rule, severity: "unknown", at: locate(), message, fix: "Add its driver and device plugin under apps." };
  }
}

/** Reports the first type that differs from the first one. Karpenter picks an image for each node, and EKS does not. */
function* judgeMix(
  set: DescribedNodeSet,
  what: string,
  inGroup: Gravity,
  readTrait: (type: string) => string | undefined,
): Generator<Verdict> {
  const types = set.instanceTypes ?? [];
  const [first = "", ...rest] = types.filter((type) => readTrait(type) !== undefined);
  const other = rest.find((type) => readTrait(type) !== readTrait(first));
  if (!other) return;
  yield {
    rule: "node-hardware",
    severity: set.kind === "nodeGroup" ? inGroup : "convention",
    at: set.at(["instanceTypes", types.indexOf(other)]),
    message: `${describeNodeSet(set)} mixes ${what}: ${first} has ${readTrait(first)}, ${other} has ${readTrait(other)}`,
    fix: "Split it in two.",
  };
}

function* judgeAllowedTypes(pool: DescribedPool): Generator<Verdict> {
  const rule = "node-hardware";
  const types = listAllowedTypes(pool.requirements).map(({ name }) => name);
  if (!types.some(instanceType)) {
    const message = `no instance type in our table meets the requirements of ${describeNodeSet(pool)}`;
    const fix = "Check their values. For a new type, use instanceTypes.";
    yield { rule, severity: "unknown", at: pool.at(["requirements"]), message, fix };
  } else if (pool.requirements.some(choosesTypes) && listAccelerators(types).length > 1) {
    const message = `${describeNodeSet(pool)} allows types with different accelerators or none, so it gets no device plugin`;
    const fix = "Make one pool for each kind of accelerator.";
    yield { rule, severity: "advice", at: pool.at(["requirements"]), message, fix };
  }
}

export function* judgeHardware(set: DescribedNodeSet): Generator<Verdict> {
  for (const [index, type] of (set.instanceTypes ?? []).entries()) yield* judgeType(set, type, index);
  // The architecture of a type that is newer than our table is only a guess from its name.
  const proven = set.amiFamily !== undefined && set.instanceTypes?.every(instanceType);
  yield* judgeMix(set, "architectures", proven ? "failure" : "hazard", (type) => familyTraits(type).architecture);
  yield* judgeMix(set, "accelerators", "hazard", (type) => acceleratorOf(familyTraits(type).device) ?? "none");
  if (set.kind === "nodePool" && set.instanceTypes?.length === 0) yield* judgeAllowedTypes(set);
}

export function* judgeTypeCount(group: DescribedGroup): Generator<Verdict> {
  const count = group.instanceTypes?.length ?? 0;
  if (!group.owned || count <= MOST_GROUP_TYPES) return;
  const message = `${describeNodeSet(group)} has ${count} instance types, and EKS allows ${MOST_GROUP_TYPES}`;
  yield bindVerdicts("node-hardware", group)(
    "failure",
    "instanceTypes",
    message,
    "List fewer, or make it a node pool.",
  );
}

/** Such a pool still serves pods that ask for no GPU, and a NodeOverlay that we do not read may give it a count. */
export function* judgeFractionalGpus(pool: DescribedPool): Generator<Verdict> {
  const types = listNamedTypes(pool);
  const fractional = types.filter((name) => instanceType(name)?.fractionalGpu);
  const [type] = fractional;
  if (!type) return;
  const isForGpuPods =
    fractional.length === types.length && pool.taints?.some(({ key }) => key === DEVICE_RESOURCES.nvidia);
  yield {
    rule: "node-hardware",
    severity: pool.isNew && isForGpuPods ? "convention" : "advice",
    at: locateType(pool, type),
    message: `EC2 reports no GPU for ${type}, which has a share of one, so Karpenter never starts it for a pod that asks for a GPU`,
    fix: "Put it in a node group, or use a type with a whole GPU, such as g6.xlarge. For pods that ask for no GPU, set `taints: []`.",
  };
}

/** A group's own launch template may attach no interface after all, and Karpenter passes over a type that cannot. */
function weighMissingEfa(set: DescribedNodeSet, noneHasIt: boolean): Gravity {
  if (set.kind === "nodePool") return noneHasIt ? "hazard" : "convention";
  return noneHasIt && set.owned && !set.launchTemplate ? "failure" : "hazard";
}

/** A list that was accepted while one of its types was unknown may be running, so its files can still be written. */
function soften(set: DescribedNodeSet, verdict: Verdict): Verdict {
  if (!set.instanceTypes?.some(isAddedLater)) return verdict;
  return { ...verdict, severity: verdict.severity === "convention" ? "advice" : "doubt" };
}

function* judgeUnusedCards(pool: DescribedPool): Generator<Verdict> {
  const type = instanceType(pool.instanceTypes?.[0] ?? "");
  const attached = pool.networkInterfaces?.filter((one) => one.type === "efa-only").length;
  if (!type?.addedLater || attached !== 1 || type.efaInterfaces < 2) return;
  yield {
    rule: "node-efa",
    severity: "advice",
    at: pool.at(["efa"]),
    message: `${describeNodeSet(pool)} gets one of the ${type.efaInterfaces} EFA interfaces of ${type.name}`,
    fix: `Add an efa-only interface at device 0 of cards 1 to ${type.efaCards.at(-1)} to networkInterfaces in its EC2NodeClass, or give the pool a new name. Either replaces its nodes.`,
  };
}

export function* judgeEfa(set: DescribedNodeSet): Generator<Verdict> {
  if (!set.efa) return;
  const { instanceTypes = [], zones = [] } = set;
  const lacksEfa = (type: string): boolean => instanceType(type)?.efaInterfaces === 0;
  const noneHasIt = instanceTypes.every(lacksEfa);
  for (const type of instanceTypes.filter(lacksEfa)) {
    const family = familyOf(type);
    const smallest = typesOfFamily(family).find(({ efaInterfaces }) => efaInterfaces > 0);
    const verdict: Verdict = {
      rule: "node-efa",
      severity: weighMissingEfa(set, noneHasIt),
      at: set.at(["instanceTypes", instanceTypes.indexOf(type)]),
      message: `${type} has no EFA interface, but ${describeNodeSet(set)} sets efa: true`,
      fix: smallest
        ? `The smallest ${family} with EFA is ${smallest.name}.`
        : `No ${family} has EFA. Choose another family.`,
    };
    yield noneHasIt ? verdict : soften(set, verdict);
  }
  const countCards = (type: string): string | undefined => {
    const last = instanceType(type)?.efaCards.at(-1);
    return last === undefined ? undefined : String(last + 1);
  };
  for (const verdict of judgeMix(set, "network card counts", "hazard", countCards)) yield soften(set, verdict);
  if (set.kind === "nodePool") yield* judgeUnusedCards(set);
  if (zones.length < 2 || (set.kind === "nodeGroup" && !set.owned)) return;
  yield {
    rule: "node-efa",
    severity: "hazard",
    at: set.at(["availabilityZones"]),
    message: `EFA traffic cannot cross zones, but ${describeNodeSet(set)} spans ${zones.length}`,
    fix: "Keep one zone, or make one group or pool for each.",
  };
}
