import type { Label } from "../../model/cluster/label-match";
import type { DescribedNodeSet, NodeTaint } from "../../model/cluster/node-set";
import type { Truth } from "../../model/cluster/truth";

export type Device = "efa" | "nvidia" | "neuron";

/** One kind of node that a set can hold. */
export interface Node {
  instanceType: string | undefined;
  label(key: string): Label;
  devices: Record<Device, Truth>;
  /** False when a requirement that we cannot evaluate may rule this kind out. */
  certain: boolean;
}

/** A node set with the kinds of node that it can hold. */
export type ExpandedSet = DescribedNodeSet & {
  nodes: Node[];
  /** Labels that differ between nodes of one kind, such as the zone. */
  choices: ReadonlyMap<string, string[]>;
};

export const describeTaint = ({ key, value, effect }: NodeTaint): string =>
  `${key}${value ? `=${value}` : ""}:${effect}`;
