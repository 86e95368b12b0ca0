// The labels that the kubelet, EKS and Karpenter give a node by themselves.
import { familyOf, familyTraits, instanceType } from "../../model/facts/instance-types";
import { ARCHITECTURE_LABEL, DEVICE_LABELS, INSTANCE_TYPE_LABEL, OS_LABEL, ZONE_LABEL } from "../../model/facts/labels";
import { SOME_VALUE, UNDECIDED, type Label, type Node, type Truth } from "./model";
import { HOSTNAME_LABEL, NODE_NAME } from "./pod";
import { isBefore } from "../../base/versions";

export type Labels = Map<string, Label>;

const present = (...keys: string[]): [string, Label][] => keys.map((key) => [key, SOME_VALUE]);

export interface Image {
  /** Undefined for a custom image, or one that could not be read. */
  family: "al2" | "al2023" | "bottlerocket" | "windows" | undefined;
  /** The release, when it is pinned. */
  release: string | undefined;
  kubernetes: string | undefined;
}

/** From an AMI type (`AL2023_x86_64_NVIDIA`), or an EC2NodeClass's family or alias (`al2023@v20260724`). */
export function imageOf(name: string | undefined, release: string | undefined, kubernetes: string | undefined): Image {
  const family = /^(al2023|al2|bottlerocket|windows)/.exec(name?.toLowerCase() ?? "")?.[1];
  return { family: family as Image["family"], release, kubernetes };
}

export const bringsNvidiaPlugin = ({ family }: Image): Truth => family && family === "bottlerocket";

/** From here on, AL2023's nodeadm labels a node that has an NVIDIA GPU. */
const LABELS_GPUS_SINCE = { release: "20260209", kubernetes: "1.35" };

function gpuLabel({ family, release, kubernetes }: Image): Label {
  if (family !== "al2023") return family ? undefined : UNDECIDED;
  const day = /\d{8}/.exec(release ?? "")?.[0];
  if (day && day < LABELS_GPUS_SINCE.release) return undefined;
  return !kubernetes ? UNDECIDED : isBefore(kubernetes, LABELS_GPUS_SINCE.kubernetes) ? undefined : "true";
}

export function kubeletLabels(type: string | undefined, image: Image): Labels {
  const traits = type === undefined ? undefined : familyTraits(type);
  const os = image.family === "windows" ? "windows" : "linux";
  return new Map<string, Label>([
    ...present(NODE_NAME, HOSTNAME_LABEL, ZONE_LABEL, "topology.kubernetes.io/region", "topology.k8s.aws/zone-id"),
    ...present("failure-domain.beta.kubernetes.io/zone", "failure-domain.beta.kubernetes.io/region"),
    ...present("k8s.io/cloud-provider-aws"),
    [OS_LABEL, os],
    ["beta.kubernetes.io/os", os],
    [ARCHITECTURE_LABEL, traits?.architecture ?? SOME_VALUE],
    ["beta.kubernetes.io/arch", traits?.architecture ?? SOME_VALUE],
    [INSTANCE_TYPE_LABEL, type ?? SOME_VALUE],
    ["beta.kubernetes.io/instance-type", type ?? SOME_VALUE],
    [DEVICE_LABELS.nvidia, !traits ? UNDECIDED : traits.device === "nvidia" ? gpuLabel(image) : undefined],
  ]);
}

export const KARPENTER_PREFIX = "karpenter.k8s.aws/";

/** Those of Karpenter's labels that follow from the instance type. */
export function karpenterLabels(type: string | undefined): Labels {
  if (type === undefined) return new Map();
  const family = familyOf(type);
  const [, category, generation] = /^([a-z]+)(?:-\d+tb)?(\d+)/.exec(family) ?? [];
  const { device } = familyTraits(type);
  const gpu = device === "neuron" ? undefined : device;
  const about = (part: string, maker: string | undefined, ...more: string[]): [string, Label][] => [
    [`${part}-manufacturer`, maker],
    ...["name", "count", ...more].map((fact): [string, Label] => [`${part}-${fact}`, maker && SOME_VALUE]),
  ];
  const labels: [string, Label][] = [
    ["family", family],
    ["size", type.slice(family.length + 1)],
    ["category", category ?? SOME_VALUE],
    ["generation", generation ?? SOME_VALUE],
    ["cpu", instanceType(type)?.vcpus.toString() ?? SOME_VALUE],
    ...present("memory", "cpu-manufacturer", "hypervisor", "encryption-in-transit-supported"),
    ...about("gpu", gpu, "memory"),
    ...about("accelerator", device === "neuron" ? "aws" : undefined),
  ];
  return new Map(labels.map(([name, value]) => [`${KARPENTER_PREFIX}instance-${name}`, value]));
}

/** Labels that agents on the node, which we do not model, may set. */
const FROM_AGENTS =
  /^(topology\.[\w.-]*(aws|amazon)[\w.-]*|(alpha\.)?eksctl\.io|bottlerocket\.aws)\/|\/has-trunk-attached$/;

/** `open` says which of the labels that are not listed a node may have all the same. */
export function nodeOf(type: string | undefined, labels: Labels, efa: Truth, open: (key: string) => boolean): Node {
  const has = (device: string): Truth => (type === undefined ? undefined : familyTraits(type).device === device);
  const capable = type === undefined || instanceType(type)?.efaInterfaces !== 0;
  return {
    instanceType: type,
    label: (key) => (labels.has(key) ? labels.get(key) : open(key) || FROM_AGENTS.test(key) ? UNDECIDED : undefined),
    devices: { efa: capable && efa, nvidia: has("nvidia"), neuron: has("neuron") },
    certain: true,
  };
}
