// The most that node sets can hold. Each figure is an upper bound, so that passing it is a proof.
import { groupBy, unique } from "../../base/data";
import { meets } from "../../model/cluster/label-match";
import { describeNodeSet } from "../../model/cluster/node-set";
import { formatAmount } from "../../model/cluster/quantity";
import { ZONE_LABEL } from "../../model/facts/labels";
import type { Home } from "./fit";
import type { Pod } from "./pod";
import { listNeeds, type Room, type TypeName } from "./room";
import type { SizedSet } from "./sizing";

/** Which of a group's sizes counts. */
export type GroupSize = "maxSize" | "desiredSize";

export interface Share {
  set: SizedSet;
  most: number;
  /** What bounds it, such as `maxSize: 2`. */
  bound: string;
}

/** How much of something one node of a type gives. */
export type Measure = (room: Room, type: TypeName) => number;

function measureSet(set: SizedSet, homes: Home[], measure: Measure, size: GroupSize): Share {
  const nodes = homes.flatMap(({ node, types }) => {
    const room = set.findRoom(node, "running");
    return types.map((type) => ({ room, type, gives: measure(room, type) }));
  });
  const findMost = (weigh: (node: (typeof nodes)[number]) => number): number =>
    nodes.reduce((most, node) => Math.max(most, weigh(node)), 0);
  const count = (set.kind === "nodeGroup" ? set[size] : set.replicas) ?? Infinity;
  const name = set.kind === "nodePool" ? "its replicas" : size === "maxSize" ? "its maximum size" : "its desired size";
  const byCount = { most: count === 0 ? 0 : count * findMost(({ gives }) => gives), bound: `${name} of ${count}` };
  const byLimits = Object.entries(nodes[0]?.room.facts.limits ?? {}).map(([resource, limit]) => {
    const weights = unique(nodes.map(({ room, type }) => room.weigh(type, resource)));
    const [weight = 0] = weights;
    // Nodes of one size may leave a part of the limit unused.
    const usable = weights.length === 1 ? limit - (limit % weight) : limit;
    const most = weights.includes(0)
      ? Infinity
      : findMost(({ room, type, gives }) => (gives * usable) / room.weigh(type, resource));
    return { most: Math.floor(most), bound: `its limit of ${formatAmount(resource, limit)} ${resource}` };
  });
  return { set, ...byLimits.reduce((least, one) => (one.most < least.most ? one : least), byCount) };
}

export function measureHomes(homes: Home[], measure: Measure, size: GroupSize): Share[] {
  return [...groupBy(homes, ({ set }) => set)].map(([set, own]) => measureSet(set, own, measure, size));
}

export const sumShares = (shares: Share[]): number => shares.reduce((sum, { most }) => sum + most, 0);

/** Counts the pods of one kind that a node holds. */
export function measurePods({ requests, onePerNode }: Pick<Pod, "requests" | "onePerNode">): Measure {
  const needs = listNeeds(requests).filter(([, { least }]) => least > 0);
  return (room, type) =>
    Math.min(
      onePerNode ? 1 : Infinity,
      ...needs.map(([resource, { least }]) => Math.floor(room.findFree(type, resource).most / least)),
    );
}

export const describeShare = ({ set, most, bound }: Share): string =>
  `${describeNodeSet(set)} holds ${most} at ${bound}`;

/** The zones that a pod can be in. Undefined when the repository does not tell them all. */
export function listZones(pod: Pod, homes: Home[]): string[] | undefined {
  const wanted = pod.selector.filter(({ key }) => key === ZONE_LABEL);
  const selected = wanted.find(({ operator }) => operator === "In")?.values;
  const lists = homes.map(({ set, node }) => {
    const zone = node.label(ZONE_LABEL);
    return typeof zone === "string" ? [zone] : (set.zones ?? selected);
  });
  if (!lists.every((zones) => zones !== undefined)) return undefined;
  return unique(lists.flat()).filter((zone) => wanted.every((one) => meets(one, zone) !== false));
}
