// Node labels and taints: the derived ones, and the checks on the user's.
import { BUILT_IN_NVIDIA_PLUGIN_LABEL, DEVICE_LABELS, DEVICE_RESOURCES } from "../facts/labels";
import { byText, sortedEntries } from "../../base/data";
import type { Accelerator, NodeSet, Taint, Toleration } from "./model";
import type { ConfigLocation } from "./config-location";

type Devices = Pick<NodeSet, "efa" | "accelerator" | "amiFamily">;

const LONGEST_GROUP_KEY = 63;

export const hasBuiltInNvidiaPlugin = (set: Devices): boolean =>
  set.accelerator === "nvidia" && set.amiFamily === "bottlerocket";

function derivedLabels(set: Devices): Record<string, string> {
  return {
    ...(set.efa && { [DEVICE_LABELS.efa]: "true" }),
    ...(set.accelerator && { [DEVICE_LABELS[set.accelerator]]: "true" }),
    ...(hasBuiltInNvidiaPlugin(set) && { [BUILT_IN_NVIDIA_PLUGIN_LABEL]: "true" }),
  };
}

/** Why a label cannot be set on this kind of nodes, if it cannot. */
function reservedBecause(kind: NodeSet["kind"], key: string): string | undefined {
  const domain = key.includes("/") ? key.slice(0, key.indexOf("/")) : "";
  const under = (name: string): boolean => domain === name || domain.endsWith(`.${name}`);
  const open = under("node.kubernetes.io") || under("kubelet.kubernetes.io");
  if (key === "node.kubernetes.io/instance-type") return "the node sets it";
  if (kind === "nodePool" && under("node-restriction.kubernetes.io")) return undefined;
  if ((under("kubernetes.io") && !open) || under("k8s.io")) return "nodes that ask for it cannot join the cluster";
  if (domain === "eks.amazonaws.com") return "EKS sets the labels under eks.amazonaws.com";
  const karpenters = under("karpenter.sh") || under("karpenter.k8s.aws");
  return key === "karpenter.sh/nodepool" || (kind === "nodePool" && karpenters) ? "Karpenter sets it" : undefined;
}

export function resolveLabels(
  scope: ConfigLocation,
  kind: NodeSet["kind"],
  set: Devices,
  own: Record<string, string> = {},
): Record<string, string> {
  const derived = derivedLabels(set);
  const ours: string[] = [...Object.values(DEVICE_LABELS), BUILT_IN_NVIDIA_PLUGIN_LABEL];
  for (const [key, value] of Object.entries(own)) {
    const refuse = (message: string, fix: string): void => scope.error(["labels", key], message, fix);
    const why = reservedBecause(kind, key);
    if (why) refuse(`the label ${key} is reserved: ${why}`, "Use a name of your own, such as example.com/role.");
    else if (ours.includes(key) && (value === "true") !== key in derived) {
      refuse(`${key}=${value} is not true of ${scope.subject}`, "Remove it: it follows from efa and instanceTypes.");
    } else if (kind === "nodeGroup" && (key.length > LONGEST_GROUP_KEY || value === "")) {
      const message = `EKS needs a node group's label to have a value, and a key of at most ${LONGEST_GROUP_KEY} characters`;
      refuse(message, value === "" ? 'Give it a value such as "true".' : "Shorten the key.");
    }
  }
  return Object.fromEntries(sortedEntries({ ...own, ...derived }));
}

export const taintId = ({ key, effect }: Taint): string => `${key}:${effect}`;

export function resolveTaints(
  scope: ConfigLocation,
  kind: NodeSet["kind"],
  accelerator: Accelerator | undefined,
  written: Taint[] | undefined,
): Taint[] {
  if (!written) return accelerator ? [{ key: DEVICE_RESOURCES[accelerator], value: "true", effect: "NoSchedule" }] : [];
  for (const [index, taint] of written.entries()) {
    if (written.findIndex((other) => taintId(other) === taintId(taint)) < index) {
      scope.error(["taints", index], `${scope.subject} has the taint ${taintId(taint)} twice`, "Keep one of them.");
    } else if (kind === "nodeGroup" && taint.key.length > LONGEST_GROUP_KEY) {
      scope.error(["taints", index], `EKS allows a taint's key ${LONGEST_GROUP_KEY} characters`, "Shorten it.");
    }
  }
  return written.toSorted((a, b) => byText(taintId(a), taintId(b)));
}

export const keepsPodsOff = ({ effect }: Taint): boolean => effect !== "PreferNoSchedule";

/** What a pod needs to run on all of these sets. */
export function tolerationsFor(sets: Pick<NodeSet, "taints">[]): Toleration[] {
  const tolerations = new Map<string, Toleration>();
  for (const { key, value, effect } of sets.flatMap(({ taints }) => taints)) {
    const toleration: Toleration = value
      ? { key, operator: "Equal", value, effect }
      : { key, operator: "Exists", effect };
    tolerations.set(`${key} ${effect} ${value ?? ""}`, toleration);
  }
  return sortedEntries(Object.fromEntries(tolerations)).map(([, toleration]) => toleration);
}
