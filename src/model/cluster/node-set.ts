// Clusters and their nodes, as the config and the files both give them. What a source does not tell is undefined,
// never guessed. The config's resolved forms, in model.ts, are these types with nothing unknown.
import type { KeyPath } from "../../base/data";
import type { Position } from "../../base/located";
import type { LabelRequirement } from "./label-match";
import type { Truth } from "./truth";

/** Stands for what the files do not tell, in a field where undefined means that there is none. */
export const UNTOLD = Symbol("untold");
export type Untold = typeof UNTOLD;

export type AmiFamily = "al2" | "al2023" | "bottlerocket" | "windows";

export interface NodeTaint {
  key: string;
  value?: string;
  effect: string;
}

/** The volume that holds images and pods. */
export interface Volume {
  /** In GiB. Undefined when it is the image's own. */
  size: number | undefined;
  type: string | undefined;
  iops: number | undefined;
  throughput: number | undefined;
}

interface DescribedNodes {
  name: string;
  /** Where a value is written, by its key in the config. An index counts in this set's own list. */
  at: (path: KeyPath) => Position;
  /** Empty for a pool that only has requirements. */
  instanceTypes: string[] | undefined;
  zones: string[] | undefined;
  efa: Truth;
  /** Undefined for a custom image too. */
  amiFamily: AmiFamily | undefined;
  /** Undefined when it is not pinned. */
  amiVersion: string | undefined;
  volume: Volume | undefined;
  /** Its id, or else how it is selected. */
  capacityReservation: string | Untold | undefined;
  labels: Record<string, string | undefined>;
  /** Its nodes may have labels besides these, such as those that a script sets at boot. */
  moreLabels: boolean;
  taints: NodeTaint[] | undefined;
}

/** A managed node group. */
export interface DescribedGroup extends DescribedNodes {
  kind: "nodeGroup";
  /** False for a group that the config only describes, because something else has created it. */
  owned: boolean;
  eksName: string | undefined;
  /** Its name in EKS is this, a dash and a random ending. */
  namePrefix?: string | undefined;
  /** As EKS names it, such as `AL2023_x86_64_NVIDIA`. Undefined for a custom image too. */
  amiType?: string | undefined;
  /** Its start-up scripts may install an accelerator's driver. */
  mayInstallDriver?: boolean;
  update?: { maxUnavailable?: number | undefined; maxUnavailablePercentage?: number | undefined } | undefined;
  kubernetesVersion: string | undefined;
  /** The Terraform module asks for the latest release, whatever `amiVersion` says. */
  followsLatestAmi: Truth;
  minSize: number | undefined;
  desiredSize: number | undefined;
  maxSize: number | undefined;
  /** Spelt as in the config, such as `on-demand`. */
  capacityType: string | undefined;
  /** A launch template of the user's own, which we do not read. */
  launchTemplate: { id: string | undefined } | undefined;
}

/** What decides, beside its instance type, how much a node can give to pods. */
export interface NodeSetup {
  amiFamily: AmiFamily | undefined;
  /** A pool's settings, as they are written. Undefined for a group, whose kubelet EKS sets up. */
  kubelet?: {
    maxPods?: number | string | undefined;
    podsPerCore?: number | undefined;
    kubeReserved?: Record<string, string> | undefined;
    systemReserved?: Record<string, string> | undefined;
    evictionHard?: Record<string, string> | undefined;
  };
  /** The bytes of the volume that holds pods. */
  disk: number | undefined;
  /** Pods are kept on the instance's own disks, where it has any. */
  usesLocalDisks?: boolean;
  /** Undefined for all that the type has. */
  efaInterfaces: number | undefined;
  /** The EFA-only interfaces on the card that pods get their addresses from. */
  efaOnFirstCard?: number;
  /** The text of its start-up scripts and settings. */
  startup: string | undefined;
  /** Karpenter's `vmMemoryOverheadPercent`. */
  memoryOverhead?: number | undefined;
  /** The VPC CNI may hand out prefixes, for which EKS raises a group's limit on pods. */
  mayDelegatePrefixes?: boolean;
}

/** A Karpenter NodePool, with its EC2NodeClass. */
export interface DescribedPool extends DescribedNodes {
  kind: "nodePool";
  /** The config asks for it, and no file has it yet. */
  isNew?: boolean;
  /** The name of its EC2NodeClass. */
  nodeClass: string | undefined;
  /** False when Auto Mode or another cloud's Karpenter launches its nodes, with labels and limits of their own. */
  usesAwsKarpenter: boolean;
  /** Complete: instance types, zones, capacity types and architecture included. */
  requirements: LabelRequirement[];
  capacityTypes: string[] | undefined;
  networkInterfaces: { type: string | undefined }[] | undefined;
  placementGroup: { name: string | undefined } | undefined;
  disruption: { consolidationPolicy: string | undefined };
  /** Something on the node is to remove these. */
  startupTaints: NodeTaint[];
  /** By resource, as they are written. */
  limits: Record<string, string>;
  /** A static pool keeps this many nodes, and starts none for a pod. */
  replicas?: number | undefined;
  /** Only the files give it, and only when they hold the pool's class. */
  setup?: NodeSetup | undefined;
}

export type DescribedNodeSet = DescribedGroup | DescribedPool;

export interface DescribedCluster {
  kubernetesVersion: string | undefined;
  nodeGroups: DescribedGroup[];
  nodePools: DescribedPool[];
  /** An operator installs GPU drivers, so that an image needs none. */
  installsDrivers?: boolean;
  /** Where a value is written, by its key in the config. */
  at: (path: KeyPath) => Position;
}

/** The version of a chart that a cluster runs, and where that is written. */
export interface ChartVersion {
  version: string;
  at: Position;
}

type Named = Pick<DescribedNodeSet, "kind" | "name">;

export const nodeSetId = ({ kind, name }: Named): string => `${kind}/${name}`;

export const describeNodeSet = ({ kind, name }: Named): string =>
  `${kind === "nodeGroup" ? "node group" : "node pool"} "${name}"`;
