// A pool's kubelet settings, held to the rules that Karpenter's CRD states across fields.
import { sortedEntries } from "../../base/data";
import type { KubeletSettings } from "../config/schema";
import type { ConfigLocation } from "./config-location";

const SOFT_EVICTION = [
  ["evictionSoft", "evictionSoftGracePeriod"],
  ["evictionSoftGracePeriod", "evictionSoft"],
] as const;

export function resolveKubelet(scope: ConfigLocation, kubelet: KubeletSettings = {}): KubeletSettings {
  for (const [key, partner] of SOFT_EVICTION) {
    for (const signal of Object.keys(kubelet[key] ?? {})) {
      if (signal in (kubelet[partner] ?? {})) continue;
      scope.error(
        ["kubelet", key, signal],
        `${signal} is under ${key}, but not under ${partner}`,
        "Set both, or neither.",
      );
    }
  }
  // These are the kubelet's defaults, and it does not start when the two cross.
  const { imageGCHighThresholdPercent: high = 85, imageGCLowThresholdPercent: low = 80 } = kubelet;
  if (high <= low) {
    const message = `imageGCHighThresholdPercent (${high}) must be above imageGCLowThresholdPercent (${low})`;
    scope.error(["kubelet"], message, "Set both, in that order.");
  }
  return Object.fromEntries(sortedEntries(kubelet));
}
