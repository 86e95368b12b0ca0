// How much a node group or pool can hold, from the config alone. Infinity stands for what the config does not bound.
import { estimateAllocatable, estimateCapacity } from "../cluster/allocatable";
import type { NodeSet } from "../cluster/model";
import { findHugePages } from "../cluster/node-pools";
import type { NodeSetup } from "../cluster/node-set";
import { listAllowedTypes } from "../cluster/pool-types";
import { GIB, parseAmount } from "../cluster/quantity";
import { instanceType, type InstanceType } from "../facts/instance-types";

export const HUGE_PAGES = "hugepages-2Mi";

function describeSetup(set: NodeSet): NodeSetup {
  const efa = set.networkInterfaces.filter(({ type }) => type !== "interface");
  return {
    amiFamily: set.amiFamily,
    kubelet: set.kind === "nodePool" ? set.kubelet : undefined,
    disk: set.kind === "nodeGroup" && (set.launchTemplate || !set.owned) ? undefined : set.volume.size * GIB,
    usesLocalDisks: set.localStorage,
    efaInterfaces: efa.length > 0 ? efa.length : undefined,
    efaOnFirstCard: efa.filter(({ card, type }) => card === 0 && type === "efa-only").length,
    startup: set.preBootstrapCommands.join("\n"),
  };
}

/** What one node of this type gives to pods. */
export function measureNode(set: NodeSet, type: InstanceType, resource: string): number {
  if (resource !== HUGE_PAGES) return estimateAllocatable(type, describeSetup(set), resource).most;
  const mayHaveSome = set.efa || set.preBootstrapCommands.length > 0;
  return parseAmount(resource, findHugePages(set)) ?? (mayHaveSome ? Infinity : 0);
}

/** The most nodes that the set may have, if all are of this type. */
export function countNodes(set: NodeSet, type: InstanceType): number {
  if (set.kind === "nodeGroup") return set.maxSize;
  const counts = Object.entries(set.limits).map(([resource, limit]) => {
    const each = resource === "nodes" ? 1 : estimateCapacity(type, describeSetup(set), resource).least;
    return each > 0 ? Math.floor((parseAmount(resource, limit) ?? Infinity) / each) : Infinity;
  });
  return Math.min(...counts);
}

/** Undefined when the set has a type that is newer than our table, or does not name its types. */
export function listNodeTypes(set: NodeSet): InstanceType[] | undefined {
  const names =
    set.kind === "nodePool" ? listAllowedTypes(set.requirements).map(({ name }) => name) : set.instanceTypes;
  const types = names.flatMap((name) => instanceType(name) ?? []);
  return types.length > 0 && types.length === names.length ? types : undefined;
}

/** A pool may choose the type that gives the most. A group may get the one that gives the least. */
export function measureNodeSet(set: NodeSet, resource: string): number {
  const types = listNodeTypes(set);
  if (!types) return parseAmount(resource, set.kind === "nodePool" ? set.limits[resource] : undefined) ?? Infinity;
  const totals = types.map((type) => {
    const [nodes, each] = [countNodes(set, type), measureNode(set, type, resource)];
    return nodes > 0 && each > 0 ? nodes * each : 0;
  });
  return set.kind === "nodePool" ? Math.max(...totals) : Math.min(...totals);
}
