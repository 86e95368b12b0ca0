import type { Position } from "../../base/located";

/** The node has this label, with a value that the repository does not tell. */
export const SOME_VALUE = Symbol("some value");
/** The repository does not tell whether the node has this label. */
export const UNDECIDED = Symbol("undecided");

/** Undefined when the node lacks the label; a list when it has one of those values. */
export type Label = string | readonly string[] | undefined | typeof SOME_VALUE | typeof UNDECIDED;

/** Undefined when the repository does not tell. */
export type Truth = boolean | undefined;

export interface Taint {
  key: string;
  value: string;
  effect: string;
}

export type Device = "efa" | "nvidia" | "neuron";

/** One kind of node that a set can hold. */
export interface Node {
  instanceType: string | undefined;
  label(key: string): Label;
  devices: Record<Device, Truth>;
  /** False when a requirement that we cannot evaluate may rule this kind out. */
  certain: boolean;
}

/** A node group, or a Karpenter NodePool. */
export interface NodeSet {
  kind: "nodeGroup" | "nodePool";
  name: string;
  at: Position;
  nodes: Node[];
  /** Labels that differ between nodes of one kind, such as the zone. */
  choices: ReadonlyMap<string, string[]>;
  /** Undefined when they could not be read. */
  taints: Taint[] | undefined;
  /** Its image may bring NVIDIA's device plugin, as Bottlerocket's does. */
  builtInNvidiaPlugin: Truth;
  /** A pool that asks for no accelerator, and only fails to rule them out. */
  incidentalAccelerators: boolean;
  /** The nodes that a group is created with. Undefined for a pool, and when it is not known. */
  desiredSize: number | undefined;
  maxSize: number | undefined;
}

export const nodeSetId = ({ kind, name }: NodeSet): string => `${kind}/${name}`;

export const describeNodeSet = ({ kind, name }: NodeSet): string =>
  `${kind === "nodeGroup" ? "node group" : "node pool"} "${name}"`;

export const describeTaint = ({ key, value, effect }: Taint): string => `${key}${value && `=${value}`}:${effect}`;

export const all = (truths: Truth[]): Truth =>
  truths.includes(false) ? false : truths.includes(undefined) ? undefined : true;

/** The answer that all cases share, if they do. */
export const agreed = (truths: Truth[]): Truth => all(truths) || (any(truths) === false ? false : undefined);

export const any = (truths: Truth[]): Truth =>
  truths.includes(true) ? true : truths.includes(undefined) ? undefined : false;
