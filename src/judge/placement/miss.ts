// Finds the node set that a pod comes nearest to running on, and all that keeps it off.
import { nearest } from "../../base/nearest";
import { meets } from "../../model/cluster/label-match";
import { followsFromType } from "../../model/cluster/pool-types";
import { formatAmount, isHugePages, type Amount } from "../../model/cluster/quantity";
import { DEVICE_RESOURCES, NODE_POOL_LABEL } from "../../model/facts/labels";
import {
  attributeObstacle,
  COSTS,
  describeRequirement,
  listLabelObstacles,
  listTaintObstacles,
  suggestSelector,
  sumCosts,
  type Obstacle,
} from "./explain";
import { chooseView, findShortChoice, matchNodes } from "./fit";
import { isKnownAtLaunch, isRestrictedLabel } from "./labels";
import { variantsFor } from "./match";
import type { Node } from "./model";
import { findOffer, isMisspelt, KNOWN_RESOURCES } from "./offers";
import { listRequirements, type Pod, type Requirement } from "./pod";
import { listNeeds, type Barrier, type Room, type TypeName } from "./room";
import { viewAtLaunch, type SizedSet } from "./sizing";
import { deriveExactLabel } from "./type-labels";

export interface Miss {
  set: SizedSet;
  obstacles: Obstacle[];
}

export const nameType = (type: TypeName): string => type ?? "a node";

const locateResource =
  (resource: string): Obstacle["locate"] =>
  (setting) =>
    setting("resources", resource);

/** Why a node offers none of a resource, and how it could come to. */
function explainAbsence(resource: string, { facts }: Room, type: TypeName): { why: string; how: string; cost: number } {
  const { view, sharing } = facts;
  const isOffered = (name: string): boolean => findOffer(type, { ...facts, view: "running" }, name).most > 0;
  if (view === "launch" && isOffered(resource)) {
    const how = `Declare ${resource} in a NodeOverlay, with Karpenter's nodeOverlay feature gate on`;
    return { why: "Karpenter does not know that a node will have it", how, cost: COSTS.shortage };
  }
  if (resource.startsWith("nvidia.com/") && sharing !== "unknown" && isOffered(sharing.resource)) {
    const why = `NVIDIA's plugin offers its GPUs as ${sharing.resource}`;
    return { why, how: `Configure the plugin to offer ${resource}`, cost: COSTS.shortage };
  }
  const absent = { why: `${nameType(type)} has none`, cost: COSTS.absent };
  if (resource === DEVICE_RESOURCES.efa) {
    return { ...absent, why: "these nodes offer none", how: "Use nodes that have EFA turned on" };
  }
  const overlay = view === "launch" ? " and declare them in a NodeOverlay" : "";
  const how = isHugePages(resource)
    ? `Set huge pages aside in the nodes' user data${overlay}`
    : "Add nodes that have it";
  return { ...absent, how };
}

function explainShortage(written: string, { least }: Amount, room: Room, type: TypeName): Obstacle[] {
  const meant = isMisspelt(written) ? nearest(written, KNOWN_RESOURCES) : undefined;
  const resource = meant ?? written;
  const locate = locateResource(written);
  const slip: Obstacle = {
    text: `it requests ${written}, which no node has`,
    cost: 0,
    locate,
    fix: (setting) => `In ${setting}, change ${written} to ${meant}.`,
  };
  const slips = meant ? [slip] : [];
  const free = room.findFree(type, resource);
  if (least <= free.most) return slips;
  if (resource === "pods") {
    const text = `the DaemonSets take all the pods that ${nameType(type)} allows`;
    return [{ text, cost: COSTS.otherValue, locate, fix: () => "Use a larger instance type." }];
  }
  const asked = `it requests ${formatAmount(resource, least)} ${resource}`;
  if (findOffer(type, room.facts, resource).most === 0) {
    const { why, how, cost } = explainAbsence(resource, room, type);
    return [
      ...slips,
      {
        text: `${asked}, but ${why}`,
        cost,
        locate,
        fix: (setting) => `${how}, or remove ${resource} from ${setting}.`,
      },
    ];
  }
  const left = resource.includes("/") ? "" : " left after the kubelet and the DaemonSets";
  const has = `${free.least < free.most ? "at most " : ""}${formatAmount(resource, free.most)}${left}`;
  const larger = resource === "ephemeral-storage" ? "a larger volume" : "a larger instance type";
  const fix: Obstacle["fix"] = (setting) =>
    free.least > 0
      ? `Lower ${resource} to ${formatAmount(resource, free.least)} in ${setting}, or use ${larger}.`
      : `Use ${larger}.`;
  return [
    ...slips,
    { text: `${asked}, but ${nameType(type)} has ${has}`, cost: COSTS.shortage + 1 - free.most / least, locate, fix },
  ];
}

/** Why Karpenter never starts a type, as a clause and a fix. */
export function explainBarrier(
  { cause, resource }: Barrier,
  room: Room,
  type: TypeName,
): { text: string; fix: string } {
  const name = nameType(type);
  if (cause === "interfaces") {
    return {
      text: `its class lists more EFA interfaces than ${name} has`,
      fix: "List fewer `networkInterfaces`, or allow another type.",
    };
  }
  if (cause === "daemons") {
    return {
      text: `the DaemonSets alone need more ${resource} than ${name} has`,
      fix: "Allow a larger type, or keep a DaemonSet off the pool.",
    };
  }
  const [limit, weight] = [room.facts.limits?.[resource] ?? 0, room.weigh(type, resource)].map((one) =>
    formatAmount(resource, one),
  );
  return {
    text: `one ${type ?? "node"} passes the pool's limit of ${limit} ${resource}`,
    fix: `Raise the pool's limit on ${resource} to ${resource === "memory" ? "above" : "at least"} ${weight}.`,
  };
}

function listTypeObstacles(pod: Pod, set: SizedSet, node: Node, type: TypeName): Obstacle[] {
  const explain = (room: Room, needs: [string, Amount][]): Obstacle[] =>
    needs.flatMap(([resource, amount]) => explainShortage(resource, amount, room, type));
  const room = set.findRoom(node, chooseView(set));
  const expected = explain(room, listNeeds(pod.requests));
  const devices = Object.entries(pod.requests).filter(([resource]) => resource.includes("/"));
  // Karpenter may expect more of a device than a running node offers.
  const actual = explain(set.findRoom(node, "running"), devices);
  const shortages = sumCosts(actual) > sumCosts(expected) ? actual : expected;
  const barrier = room.findBarrier(type);
  if (!barrier) return shortages;
  const { text, fix } = explainBarrier(barrier, room, type);
  const at = set.at(barrier.cause === "limit" ? ["limits", barrier.resource] : ["requirements"]);
  return [...shortages, { text, cost: COSTS.slip, locate: () => ({ at, name: "" }), fix: () => fix }];
}

/** A label that a running node may have, and that Karpenter cannot foresee. */
function explainUndeclared(wanted: Requirement, pod: Pod, set: SizedSet, node: Node): Obstacle | undefined {
  const met = meets(wanted, node.label(wanted.key));
  if (set.kind === "nodeGroup" || met === false || isKnownAtLaunch(set, wanted.key)) return undefined;
  const { subject, locate } = attributeObstacle(wanted, pod);
  const label = `\`${wanted.key}: ${JSON.stringify(wanted.values[0] ?? "true")}\``;
  return {
    text: `${subject} needs ${describeRequirement(wanted)}, which the pool does not declare, so Karpenter starts no node for it`,
    cost: met ? COSTS.taint : COSTS.shortage,
    locate,
    fix: (setting) => `Add ${label} to the pool's labels, or replace it by ${suggestSelector(set)} in ${setting}.`,
  };
}

/** What makes Karpenter pass over a pod that the pool's nodes would suit. */
function listLaunchObstacles(pod: Pod, set: SizedSet): Obstacle[] {
  const restricted = listRequirements(pod).find(({ key }) => isRestrictedLabel(key));
  if (restricted) {
    const { subject, locate } = attributeObstacle(restricted, pod);
    const text = `Karpenter passes over it, because ${subject} names ${restricted.key}`;
    return [{ text, cost: COSTS.shortage, locate, fix: (setting) => `Remove ${restricted.key} from ${setting}.` }];
  }
  const types = set.leastChoices.length > 0 ? matchNodes(pod, set, "launch").homes.flatMap((home) => home.types) : [];
  const short = types.length > 0 ? findShortChoice(set, types) : undefined;
  if (!short) return [];
  const text = `it leaves ${short.found} of the ${short.least} values of ${short.key} that the pool's minValues asks for`;
  const locate = (): ReturnType<Obstacle["locate"]> => ({ at: set.at(["requirements"]), name: "" });
  return [{ text, cost: COSTS.shortage, locate, fix: () => `Lower that minValues to ${short.found}.` }];
}

const findCheapest = <T>(items: T[], weigh: (item: T) => number): T | undefined =>
  items.map((item) => ({ item, cost: weigh(item) })).sort((a, b) => a.cost - b.cost)[0]?.item;

/** How unlikely a node is to be the one that was meant, apart from its obstacles. */
function weighNode(pod: Pod, set: SizedSet, node: Node): number {
  const isWasted =
    Object.keys(pod.requests).every((resource) => !resource.includes("/")) &&
    Object.values(node.devices).includes(true);
  const isEmpty = set.kind === "nodeGroup" && set.desiredSize === 0;
  // A pod that names one of the set's own taints or labels was likely written for it.
  const named = (set.taints ?? []).filter((taint) => pod.tolerations.some(({ key }) => key === taint.key));
  const matched = pod.selector.filter(
    (one) => (Object.hasOwn(set.labels, one.key) || one.key === NODE_POOL_LABEL) && meets(one, node.label(one.key)),
  );
  return Number(isWasted) * COSTS.slip + Number(isEmpty) / 10 - named.length / 4 - matched.length;
}

function listMisses(pod: Pod, set: SizedSet): (Miss & { cost: number })[] {
  const shared = [...listTaintObstacles(pod, set), ...(set.scalesForPods ? listLaunchObstacles(pod, set) : [])];
  return variantsFor([pod], set).map((variant) => {
    const types = variant.types.length > 0 ? variant.types : [undefined];
    const type = findCheapest([...types], (one) => sumCosts(listTypeObstacles(pod, set, variant, one)));
    const isOfType = (key: string): boolean => set.kind === "nodePool" && followsFromType(key);
    const node: Node = {
      ...variant,
      label: (key) => (type && isOfType(key) ? deriveExactLabel(type, key) : variant.label(key)),
    };
    const labels = set.scalesForPods
      ? listLabelObstacles(pod, set, viewAtLaunch(set, node), (wanted) => explainUndeclared(wanted, pod, set, node))
      : listLabelObstacles(pod, set, node);
    const obstacles = [...shared, ...labels, ...listTypeObstacles(pod, set, variant, type)];
    return { set, obstacles, cost: sumCosts(obstacles) + weighNode(pod, set, node) };
  });
}

/** `pods` are the forms that one pod may take. */
export function findNearestMiss(pods: Pod[], sets: SizedSet[]): Miss | undefined {
  const misses = pods.flatMap((pod) => sets.flatMap((set) => listMisses(pod, set)));
  return findCheapest(
    misses.filter(({ obstacles }) => obstacles.length > 0),
    ({ cost }) => cost,
  );
}
