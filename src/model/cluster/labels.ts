// Node labels and taints: the user's, and the derived ones.
import { BUILT_IN_NVIDIA_PLUGIN_LABEL, DEVICE_LABELS, DEVICE_RESOURCES } from "../facts/labels";
import { byText, sortedEntries } from "../../base/data";
import type { Accelerator, NodeSet, Taint, Toleration } from "./model";
import type { NodeTaint } from "./node-set";
import type { ConfigLocation } from "./config-location";

type Devices = Pick<NodeSet, "efa" | "accelerator" | "amiFamily">;

export const hasBuiltInNvidiaPlugin = (set: Devices): boolean =>
  set.accelerator === "nvidia" && set.amiFamily === "bottlerocket";

function derivedLabels(set: Devices): Record<string, string> {
  return {
    ...(set.efa && { [DEVICE_LABELS.efa]: "true" }),
    ...(set.accelerator && { [DEVICE_LABELS[set.accelerator]]: "true" }),
    ...(hasBuiltInNvidiaPlugin(set) && { [BUILT_IN_NVIDIA_PLUGIN_LABEL]: "true" }),
  };
}

export function resolveLabels(
  scope: ConfigLocation,
  set: Devices,
  own: Record<string, string> = {},
  listsTypes = false,
): Record<string, string> {
  const derived = derivedLabels(set);
  const ours: string[] = [...Object.values(DEVICE_LABELS), BUILT_IN_NVIDIA_PLUGIN_LABEL];
  for (const [key, value] of Object.entries(own)) {
    if (!ours.includes(key) || (value === "true") === key in derived) continue;
    // The judge of node sets refuses a device that is claimed and absent, wherever the set itself shows that.
    const isJudged = key === DEVICE_LABELS.efa || (listsTypes && key !== BUILT_IN_NVIDIA_PLUGIN_LABEL);
    if (value === "true" && isJudged) continue;
    const fix = "Remove it: it follows from efa and instanceTypes.";
    scope.error(["labels", key], `${key}=${value} is not true of ${scope.subject}`, fix);
  }
  return Object.fromEntries(sortedEntries({ ...own, ...derived }));
}

export const taintId = ({ key, effect }: NodeTaint): string => `${key}:${effect}`;

export function resolveTaints(accelerator: Accelerator | undefined, written: Taint[] | undefined): Taint[] {
  if (!written) return accelerator ? [{ key: DEVICE_RESOURCES[accelerator], value: "true", effect: "NoSchedule" }] : [];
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
