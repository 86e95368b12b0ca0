// The two-node NCCL test of each node set that has NVIDIA GPUs and EFA.
import { tolerationsFor } from "../cluster/labels";
import type { Infrastructure, NodeSet, Toleration } from "../cluster/model";
import { findHugePages } from "../cluster/node-pools";
import { instanceType } from "../facts/instance-types";
import { DEVICE_RESOURCES, INSTANCE_TYPE_LABEL, NODE_GROUP_LABEL, NODE_POOL_LABEL, ZONE_LABEL } from "../facts/labels";
import { countNodes, measureNode } from "./capacity";
import { nameNodeSet } from "./names";

export const MPI_OPERATOR = "mpi-operator";

export interface NcclTest {
  name: string;
  set: NodeSet;
  instanceType: string;
  /** These two are counted on one node. */
  gpus: number;
  efaInterfaces: number;
  hasHugePages: boolean;
  /** The set's size or limits allow two such nodes. */
  fits: boolean;
  nodeSelector: Record<string, string>;
  /** The nodes must have this label, with any value. It keeps a group's test off a pool with the same labels. */
  requiredLabel: string | undefined;
  tolerations: Toleration[];
}

function selectNodes(set: NodeSet): Pick<NcclTest, "nodeSelector" | "requiredLabel"> {
  if (set.kind === "nodePool") return { nodeSelector: { [NODE_POOL_LABEL]: set.name }, requiredLabel: undefined };
  if (!set.owned) return { nodeSelector: { [NODE_GROUP_LABEL]: set.name }, requiredLabel: undefined };
  // The value of EKS's label has a random ending.
  return { nodeSelector: { ...set.labels, [ZONE_LABEL]: set.zones.join() }, requiredLabel: NODE_GROUP_LABEL };
}

export const listNcclSets = ({ nodeGroups, nodePools }: Infrastructure): NodeSet[] =>
  [...nodeGroups, ...nodePools].filter(({ efa, accelerator }) => efa && accelerator === "nvidia");

/** Undefined when our table has the counts of none of the set's types. */
export function planNcclTest(set: NodeSet): NcclTest | undefined {
  const types = set.instanceTypes
    .flatMap((name) => instanceType(name) ?? [])
    .filter((one) => one.gpus && one.efaInterfaces);
  const type = types.find((one) => countNodes(set, one) >= 2) ?? types[0];
  if (!type) return undefined;
  const { nodeSelector, requiredLabel } = selectNodes(set);
  return {
    name: `nccl-${nameNodeSet(set)}`,
    set,
    instanceType: type.name,
    gpus: measureNode(set, type, DEVICE_RESOURCES.nvidia),
    efaInterfaces: measureNode(set, type, DEVICE_RESOURCES.efa),
    // The image of a group that we did not set up may have none.
    hasHugePages: findHugePages(set) !== undefined && (set.kind === "nodePool" || (set.owned && !set.launchTemplate)),
    fits: countNodes(set, type) >= 2,
    nodeSelector: { ...nodeSelector, [INSTANCE_TYPE_LABEL]: type.name },
    requiredLabel,
    tolerations: tolerationsFor([set]),
  };
}

export const listNcclTests = (cluster: Infrastructure): NcclTest[] =>
  listNcclSets(cluster).flatMap((set) => planNcclTest(set) ?? []);
