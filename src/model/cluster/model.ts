// A cluster with every default applied and every derived value worked out. Blueprints only lay this out.
// Lists are sorted by name, so the order of the config never shows in the output.
import type { Taint } from "../config/fields";
import type { Budget, KubeletSettings, Requirement } from "../config/schema";
import type { App } from "./app";
import type { DescribedCluster, DescribedGroup, DescribedPool } from "./node-set";
import type { Queue } from "./queue";
import type { Storage } from "./storage";
import type { KarpenterNames, Terraform } from "./terraform-model";

export type { Taint };
export type Architecture = "amd64" | "arm64";
export type Accelerator = "nvidia" | "neuron";

export interface Toleration {
  key?: string;
  operator: "Equal" | "Exists";
  value?: string;
  effect?: Taint["effect"];
}

export interface NetworkInterface {
  card: number;
  device: number;
  type: "interface" | "efa" | "efa-only";
}

/** What node groups and node pools share: the described fields with nothing unknown, and what templates need. */
export interface ResolvedNodes {
  instanceTypes: string[];
  zones: string[];
  /** Undefined for a pool that may launch either. */
  architecture: Architecture | undefined;
  accelerator: Accelerator | undefined;
  efa: boolean;
  /** Written out in the launch template or EC2NodeClass; empty when that is not ours to do, or the type is unknown. */
  networkInterfaces: NetworkInterface[];
  amiFamily: "al2023" | "bottlerocket";
  volume: { size: number; type: string; iops: number | undefined; throughput: number | undefined };
  localStorage: boolean;
  /** Of a pool with several, this is the first. */
  capacityReservation: string | undefined;
  /** `owned` when our Terraform creates it. */
  placementGroup: { name: string; owned: boolean } | undefined;
  /** The user's and the derived ones. Groups of a cluster without Terraform have only the user's. */
  labels: Record<string, string>;
  taints: Taint[];
  tags: Record<string, string>;
  preBootstrapCommands: string[];
}

export interface NodeGroup extends Omit<DescribedGroup, keyof ResolvedNodes>, ResolvedNodes {
  amiType: string;
  minSize: number;
  desiredSize: number;
  maxSize: number;
  capacityType: "on-demand" | "spot" | "capacity-block";
  launchTemplate: { id: string; version: number | undefined } | undefined;
  roleName: string;
  iamPolicies: string[];
  /** The version that the group is held on. Without one, it follows the control plane. */
  heldVersion: string | undefined;
  update: { maxUnavailable?: number; maxUnavailablePercentage?: number; strategy?: "default" | "minimal" } | undefined;
  repair: boolean;
}

export interface NodePool extends Omit<DescribedPool, keyof ResolvedNodes>, ResolvedNodes {
  amiVersion: string;
  requirements: Requirement[];
  capacityTypes: string[];
  capacityReservations: string[];
  spot: boolean;
  startupTaints: Taint[];
  terminationGracePeriod: string | undefined;
  kubelet: KubeletSettings;
  limits: Record<string, string>;
  expireAfter: string;
  disruption: { consolidationPolicy: string; consolidateAfter: string; budgets: Budget[] | undefined };
  weight: number | undefined;
  /** The amount of 2 MiB pages that its nodes are known to start with. */
  hugePages: string | undefined;
  subnetSelector: SelectorTerm[];
  securityGroupSelector: SelectorTerm[];
  /** The name of the security group that our Terraform creates for the pool's EFA traffic. */
  efaSecurityGroup: string | undefined;
}

export type NodeSet = NodeGroup | NodePool;

/** One term of an EC2NodeClass selector. */
export type SelectorTerm = { id: string } | { name: string } | { tags: Record<string, string> };

/** Where Flux, Karpenter and the other controllers run. */
export interface Controllers {
  nodeGroups: string[];
  tolerations: Toleration[];
  /** They have two nodes and two zones, which two replicas of Karpenter need. */
  redundant: boolean;
}

/** A cluster before its apps, whose values are derived from this. */
export interface Infrastructure extends DescribedCluster {
  /** Names its folders and branches. */
  key: string;
  /** The EKS name. */
  name: string;
  region: string;
  kubernetesVersion: string;
  zones: string[];
  tags: Record<string, string>;
  /** Undefined with `terraform: false`. */
  terraform: Terraform | undefined;
  /** Undefined when the app is turned off. */
  karpenter: KarpenterNames | undefined;
  controllers: Controllers;
  nodeGroups: NodeGroup[];
  nodePools: NodePool[];
}

export interface Cluster extends Infrastructure {
  apps: App[];
  storage: Storage[];
  queues: Queue[];
  /** These hold the claims and the local queues. */
  jobNamespaces: string[];
}

/** What a cluster's generated files have placed, and what must stay there. */
export interface RunningPlaces {
  /** The range of the nodes' subnet in a node-only zone. */
  subnet(zone: string): string | undefined;
  /** The placement group that the pool uses, with the pool's zone. */
  placementGroup(pool: string): { name: string; zone: string } | undefined;
  /** How many EFA interfaces the pool has. Undefined for a pool that has no file yet. */
  efaInterfaces(pool: string): number | undefined;
}

/** The versions in a cluster's generated files. One that cannot be read there is undefined. */
export interface RunningVersions {
  /** A cluster without files has none. */
  places?: RunningPlaces | undefined;
  kubernetes(): string | undefined;
  module(name: "eks" | "vpc"): string | undefined;
  /** The chart version of the HelmRelease with this name, in whichever namespace it is. */
  app(name: string): string | undefined;
  /** The tag of this app's GitRepository. */
  gitTag(app: string): string | undefined;
  /** The version in the pool's AMI alias, if the alias is of this family. */
  ami(pool: string, family: string): string | undefined;
}

export const NOTHING_RUNNING: RunningVersions = {
  kubernetes: () => undefined,
  module: () => undefined,
  app: () => undefined,
  gitTag: () => undefined,
  ami: () => undefined,
};
