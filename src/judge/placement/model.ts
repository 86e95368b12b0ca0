import type { Label } from "../../model/cluster/label-match";
import type { DescribedNodeSet, NodeTaint } from "../../model/cluster/node-set";
import type { Truth } from "../../model/cluster/truth";
import type { Device, Requirement } from "./pod";

/** One kind of node that a set can hold. */
export interface Node {
  /** The instance types that are alike in all that was asked about. Empty when the repository does not tell. */
  types: readonly string[];
  /** Where the types differ in a label, this is the first one's. */
  label(key: string): Label;
  devices: Record<Device, Truth>;
  /** False when a requirement that we cannot evaluate may rule this kind out. */
  certain: boolean;
}

/** A node set with the kinds of node that it can hold. */
export type ExpandedSet = DescribedNodeSet & {
  startupTaints: NodeTaint[];
  /** A pool may allow a thousand types, so they are told apart only by their devices and by these requirements. */
  listNodes(requirements: Requirement[]): Node[];
  /** The values of a label that differs between nodes of one kind, such as the zone. `asked` are those that pods name. */
  listChoices(key: string, asked: string[]): Label[] | undefined;
};

export const describeTaint = ({ key, value, effect }: NodeTaint): string =>
  `${key}${value ? `=${value}` : ""}:${effect}`;
