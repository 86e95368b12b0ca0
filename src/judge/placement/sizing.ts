// Gives each node set the room on its nodes, after the DaemonSets that run there.
import { oncePerKey } from "../../base/once";
import { meets } from "../../model/cluster/label-match";
import type { NodeSetup } from "../../model/cluster/node-set";
import { followsFromType } from "../../model/cluster/pool-types";
import { parseAmount, type Amount } from "../../model/cluster/quantity";
import { all, type Truth } from "../../model/cluster/truth";
import type { GpuSharing } from "./gpu-sharing";
import { isKnownAtLaunch } from "./labels";
import { runsOn, selects } from "./match";
import type { ExpandedSet, Node } from "./model";
import type { Suppliers, View } from "./offers";
import { listRequirements, type Pod, type Requirement } from "./pod";
import { readRequest, type Requests } from "./requests";
import { listNeeds, openRoom, type Room } from "./room";
import type { Workload } from "./workloads";

/** A NodeOverlay, which tells Karpenter of resources that it cannot know by itself. */
export interface Overlay {
  requirements: Requirement[];
  capacity: Record<string, number>;
}

/** What bears on the room of every node in a cluster. */
export interface ClusterSupply {
  suppliers: Suppliers;
  findSharing(set: ExpandedSet): GpuSharing;
  /** Whether NFD may set a label. */
  mayDiscover: (key: string) => boolean;
  daemons: Workload[];
  /** What the daemons of EKS's add-ons may take. */
  addons: Requests;
  /** From the lightest to the heaviest. */
  overlays: Overlay[];
  /** Karpenter's `vmMemoryOverheadPercent`. */
  memoryOverhead: number | undefined;
  /** Karpenter holds pools to their `minValues`. */
  keepsMinValues: boolean;
}

export type SizedSet = ExpandedSet & {
  /** Karpenter starts its nodes, for the pods that it finds to fit them. */
  scalesForPods: boolean;
  /** The least number of values of each of these labels that a pod must leave Karpenter to choose from. */
  leastChoices: [key: string, count: number][];
  findRoom(node: Node, view: View): Room;
};

/** A node as Karpenter expects it to be. */
export function viewAtLaunch(set: ExpandedSet, node: Node): Node {
  if (set.kind === "nodeGroup") return node;
  return { ...node, label: (key) => (isKnownAtLaunch(set, key) ? node.label(key) : undefined) };
}

function addAmount(sums: Record<string, Amount>, resource: string, { least, most }: Amount, applies: Truth): void {
  const sum = readRequest(sums, resource);
  if (applies !== false) sums[resource] = { least: sum.least + (applies ? least : 0), most: sum.most + most };
}

/** Karpenter drops a daemon's affinity terms, all but the last, once they have failed on any pool. */
function isExpected(daemon: Pod, set: ExpandedSet, node: Node): Truth {
  const byLastTerm = { ...daemon, terms: daemon.terms?.slice(-1) };
  return selects(daemon, set, node) && (selects(byLastTerm, set, node) || undefined);
}

function sumDaemons({ daemons, addons }: ClusterSupply, set: ExpandedSet, node: Node, view: View): Requests {
  const sums = { ...addons };
  for (const { pod, doubtful } of daemons) {
    // Karpenter counts a daemon even where its devices are absent.
    const lands = view === "launch" ? isExpected(pod, set, viewAtLaunch(set, node)) : runsOn(pod, set, node);
    const applies = doubtful ? lands && undefined : lands;
    for (const [resource, amount] of listNeeds(pod.requests)) addAmount(sums, resource, amount, applies);
  }
  return sums;
}

/** An interface is of use only where EFA's plugin runs, which NFD may bring about once it has seen the device. */
function mayOfferEfa({ daemons, mayDiscover }: ClusterSupply, set: ExpandedSet, node: Node): boolean {
  const plugins = daemons.filter(({ role }) => role === "efa");
  const mayRun = ({ pod, doubtful }: Workload): boolean =>
    doubtful || selects(pod, set, node) !== false || listRequirements(pod).some(({ key }) => mayDiscover(key));
  return plugins.length === 0 || plugins.some(mayRun);
}

function applyOverlays(overlays: Overlay[], node: Node): Requests {
  const amounts: Record<string, Amount> = {};
  for (const { requirements, capacity } of overlays) {
    const applies = all(requirements.map((one) => meets(one, node.label(one.key))));
    for (const [resource, amount] of applies === false ? [] : Object.entries(capacity)) {
      if (applies) delete amounts[resource];
      addAmount(amounts, resource, { least: amount, most: amount }, applies);
    }
  }
  return amounts;
}

function parseLimits(written: Record<string, string>): Record<string, number> {
  const limits = Object.entries(written).map(([resource, text]) => [resource, parseAmount(resource, text)] as const);
  return Object.fromEntries(limits.filter((entry): entry is [string, number] => entry[1] !== undefined));
}

/** `setup` is undefined for a pool whose class we lack. */
export function sizeNodeSet(set: ExpandedSet, setup: NodeSetup | undefined, supply: ClusterSupply): SizedSet {
  const { suppliers, overlays, memoryOverhead } = supply;
  const pool = set.kind === "nodePool" ? set : undefined;
  const scalesForPods = pool !== undefined && pool.usesAwsKarpenter && pool.replicas === undefined;
  // Where a class lists no interfaces, Karpenter attaches EFA for a pod that requests it.
  const attachesOnRequest = pool !== undefined && setup?.efaInterfaces === undefined;
  const shared = {
    suppliers,
    sharing: supply.findSharing(set),
    setup: {
      amiFamily: undefined,
      disk: undefined,
      efaInterfaces: undefined,
      startup: undefined,
      ...setup,
      memoryOverhead,
    },
    limits: pool && parseLimits(pool.limits),
  };
  const distinctions = [
    ...supply.daemons.flatMap(({ pod }) => listRequirements(pod)),
    ...overlays.flatMap((one) => one.requirements),
  ];
  const nodes = oncePerKey<Node[]>();
  const rooms = { launch: new WeakMap<Node, Room>(), running: new WeakMap<Node, Room>() };

  function findRoom(node: Node, view: View): Room {
    const room =
      rooms[view].get(node) ??
      openRoom(node.types, {
        ...shared,
        view,
        efa: node.devices.efa || (attachesOnRequest && mayOfferEfa(supply, set, node) ? undefined : node.devices.efa),
        overlaid: pool ? applyOverlays(overlays, viewAtLaunch(set, node)) : {},
        daemons: sumDaemons(supply, set, node, view),
      });
    rooms[view].set(node, room);
    return room;
  }

  return {
    ...set,
    scalesForPods,
    leastChoices: (supply.keepsMinValues && pool ? pool.requirements : []).flatMap(({ key, minValues = 1 }) =>
      minValues > 1 && followsFromType(key) ? [[key, minValues] as [string, number]] : [],
    ),
    findRoom,
    listNodes(requirements) {
      const aboutType = requirements.filter(({ key }) => followsFromType(key));
      return nodes(JSON.stringify(aboutType), () => set.listNodes([...aboutType, ...distinctions]));
    },
  };
}
