// The labels that the kubelet, EKS and Karpenter give a node by themselves.
import { isBefore } from "../../base/versions";
import { SOME_VALUE, UNDECIDED, type Label } from "../../model/cluster/label-match";
import type { DescribedGroup, DescribedNodeSet, DescribedPool } from "../../model/cluster/node-set";
import {
  CAPACITY_TYPE_LABEL,
  HOSTNAME_LABEL,
  KARPENTER_PREFIX,
  NODE_GROUP_LABEL,
  NODE_POOL_LABEL,
  OS_LABEL,
  ZONE_LABEL,
} from "../../model/facts/labels";
import { NODE_NAME } from "./pod";
import { isTypeTrait } from "./type-labels";

type Entries = [string, Label][];

const ON_EVERY_NODE = [
  NODE_NAME,
  HOSTNAME_LABEL,
  ZONE_LABEL,
  "topology.kubernetes.io/region",
  "topology.k8s.aws/zone-id",
  "failure-domain.beta.kubernetes.io/zone",
  "failure-domain.beta.kubernetes.io/region",
  "k8s.io/cloud-provider-aws",
];

const listGroupLabels = ({ eksName, capacityType }: DescribedGroup): Entries => [
  [NODE_GROUP_LABEL, eksName ?? SOME_VALUE],
  ["eks.amazonaws.com/capacityType", capacityType?.toUpperCase().replace("-", "_") ?? SOME_VALUE],
  ["eks.amazonaws.com/nodegroup-image", SOME_VALUE],
];

const listPoolLabels = ({ name, nodeClass }: DescribedPool): Entries => [
  [NODE_POOL_LABEL, name],
  [CAPACITY_TYPE_LABEL, ["on-demand", "spot", "reserved"]],
  ["karpenter.sh/registered", "true"],
  ["karpenter.sh/initialized", "true"],
  [`${KARPENTER_PREFIX}ec2nodeclass`, nodeClass ?? SOME_VALUE],
];

/** Those that are the same for every instance type of a set. */
export function listGivenLabels(set: DescribedNodeSet): Entries {
  const os = set.amiFamily === "windows" ? "windows" : "linux";
  return [
    ...ON_EVERY_NODE.map((key): Entries[number] => [key, SOME_VALUE]),
    [OS_LABEL, os],
    ["beta.kubernetes.io/os", os],
    ...(set.kind === "nodeGroup" ? listGroupLabels(set) : listPoolLabels(set)),
  ];
}

/** From here on, AL2023's nodeadm labels a node that has an NVIDIA GPU. */
const LABELS_GPUS_SINCE = { release: "20260209", kubernetes: "1.35" };

/** What a set's image makes of `nvidia.com/gpu.present` on a node with such a GPU. */
export function deriveGpuLabel({ amiFamily, amiVersion }: DescribedNodeSet, kubernetes: string | undefined): Label {
  if (amiFamily !== "al2023") return amiFamily ? undefined : UNDECIDED;
  const day = /\d{8}/.exec(amiVersion ?? "")?.[0];
  if (day && day < LABELS_GPUS_SINCE.release) return undefined;
  return !kubernetes ? UNDECIDED : isBefore(kubernetes, LABELS_GPUS_SINCE.kubernetes) ? undefined : "true";
}

/** Labels that agents on the node, which we do not model, may set. */
const FROM_AGENTS =
  /^(topology\.[\w.-]*(aws|amazon)[\w.-]*|(alpha\.)?eksctl\.io|bottlerocket\.aws)\/|\/has-trunk-attached$/;

/** Whether a set's nodes may have a label although nothing that we read gives it to them. */
export function mayHaveLabel({ kind, moreLabels }: DescribedNodeSet, key: string): boolean {
  if (FROM_AGENTS.test(key)) return true;
  if (kind === "nodePool") return moreLabels || /^(karpenter\.k8s\.aws|node\.k8s\.aws)\//.test(key);
  // EKS refuses a group's own label under these names, and Karpenter labels only its own nodes.
  const reserved = /^(eks\.amazonaws\.com|karpenter\.(sh|k8s\.aws))\//.test(key);
  return key.startsWith("eks.amazonaws.com/sourceLaunchTemplate") || (moreLabels && !reserved);
}

/** Karpenter knows these of any node before it exists. */
const WELL_KNOWN = [
  /^(beta\.)?kubernetes\.io\/(arch|os)$/,
  /^(node|beta)\.kubernetes\.io\/(instance-type|windows-build)$/,
  /^(topology|failure-domain\.beta)\.kubernetes\.io\/(zone|region)$/,
  /^topology\.(k8s\.aws\/zone-id|ebs\.csi\.aws\.com\/zone)$/,
  /^karpenter\.sh\/(nodepool|capacity-type)$/,
  /^karpenter\.k8s\.aws\/(capacity-reservation|placement-group)-/,
];

const isWellKnown = (key: string): boolean => isTypeTrait(key) || WELL_KNOWN.some((pattern) => pattern.test(key));

/** Karpenter passes over a pod that so much as mentions one of these. */
export const isRestrictedLabel = (key: string): boolean =>
  key === NODE_NAME || key === HOSTNAME_LABEL || (/(^|\.)karpenter\.(sh|k8s\.aws)\//.test(key) && !isWellKnown(key));

/** Whether Karpenter can tell a label of a node that it has yet to start. It takes any other to be absent. */
export const isKnownAtLaunch = (pool: DescribedPool, key: string): boolean =>
  Object.hasOwn(pool.labels, key) ||
  pool.requirements.some((one) => one.key === key) ||
  isWellKnown(key) ||
  /^karpenter\.(sh\/(registered|initialized)|k8s\.aws\/ec2nodeclass)$/.test(key);
