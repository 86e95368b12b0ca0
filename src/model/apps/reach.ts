// The nodes that an app can say it must reach.
import type { DataMap } from "../../base/data";
import { hasBuiltInNvidiaPlugin, tolerationsFor } from "../cluster/labels";
import type { Infrastructure, NodePool, NodeSet, Toleration } from "../cluster/model";
import { DEVICE_LABELS, KARPENTER_TYPE_PREFIX, NODE_POOL_LABEL } from "../facts/labels";

export const DEVICE_NODES = ["efa", "nvidia", "nvidiaWithoutPlugin", "neuron"] as const;

export type DeviceNodes = (typeof DEVICE_NODES)[number];

export type ClusterNodes = Pick<Infrastructure, "nodeGroups" | "nodePools">;

export const EVERY_TAINT: Toleration[] = [{ operator: "Exists" }];

const MEMBERSHIP: Record<DeviceNodes, (set: NodeSet) => boolean> = {
  efa: (set) => set.efa,
  nvidia: (set) => set.accelerator === "nvidia",
  nvidiaWithoutPlugin: (set) => set.accelerator === "nvidia" && !hasBuiltInNvidiaPlugin(set),
  neuron: (set) => set.accelerator === "neuron",
};

export const selectNodeSets = ({ nodeGroups, nodePools }: ClusterNodes, nodes: DeviceNodes): NodeSet[] =>
  [...nodeGroups, ...nodePools].filter(MEMBERSHIP[nodes]);

/** Such a pool never got our label for its accelerator, and giving it one now would make Karpenter replace its nodes. */
export const isUnlabelledPool = (set: NodeSet): set is NodePool =>
  set.kind === "nodePool" && set.accelerator !== undefined && !(DEVICE_LABELS[set.accelerator] in set.labels);

/** Gives the affinity term, if one is needed, for the GPU nodes of such pools. */
export function matchUnlabelledGpus(cluster: ClusterNodes, nodes: "nvidia" | "nvidiaWithoutPlugin"): DataMap[] {
  const values = selectNodeSets(cluster, nodes)
    .filter(isUnlabelledPool)
    .map(({ name }) => name);
  const matchExpressions = [
    { key: NODE_POOL_LABEL, operator: "In", values },
    { key: `${KARPENTER_TYPE_PREFIX}gpu-manufacturer`, operator: "In", values: ["nvidia"] },
  ];
  return values.length > 0 ? [{ matchExpressions }] : [];
}

export const requireNodes = (nodeSelectorTerms: DataMap[]): DataMap => ({
  nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } },
});

/** What removes a startup taint may wait for a device, and so for its plugin. */
const listAllTaints = (set: NodeSet): Pick<NodeSet, "taints"> => ({
  taints: set.kind === "nodePool" ? [...set.taints, ...set.startupTaints] : set.taints,
});

/** Nodes that we did not create may have taints that the config does not tell. */
export const tolerateNodes = (cluster: Infrastructure, nodes: DeviceNodes): Toleration[] =>
  cluster.terraform ? tolerationsFor(selectNodeSets(cluster, nodes).map(listAllTaints)) : EVERY_TAINT;
