import { isBefore } from "../../base/versions";
import type { DescribedCluster } from "../../model/cluster/node-set";
import {
  DEFAULT_KUBERNETES,
  NEWEST_KUBERNETES,
  OLDEST_KUBERNETES,
  outOfStandardSupport,
  standardSupportEnds,
} from "../../model/facts/kubernetes";
import type { Verdict } from "./verdict";

/** Without `now`, the verdict is one that holds on any day, so that `generate` says the same of the same config. */
export function judgeKubernetesVersion(
  { kubernetesVersion: version, at }: Pick<DescribedCluster, "kubernetesVersion" | "at">,
  now?: Date,
): Verdict[] {
  const say = (rule: Verdict["rule"], message: string, fix: string): Verdict[] => [
    { rule, severity: "doubt", at: at(["kubernetesVersion"]), message, fix },
  ];
  if (version === undefined) return [];
  if (isBefore(NEWEST_KUBERNETES, version)) {
    const fix = "Check that EKS offers it, and that Karpenter and the AMI release support it.";
    return say("kubernetes-unknown", `Kubernetes ${version} is newer than our tables`, fix);
  }
  if (now && outOfStandardSupport(version, now)) {
    const ended = standardSupportEnds(version);
    const fix = "Upgrade one minor version at a time. Extended support costs more, and ends in a forced upgrade.";
    const message = `Kubernetes ${version} left EKS standard support${ended ? ` on ${ended}` : ""}`;
    return say("kubernetes-support", message, fix);
  }
  if (!isBefore(version, OLDEST_KUBERNETES)) return [];
  const fix = `Use ${DEFAULT_KUBERNETES} for a new cluster. Upgrade one that runs by one minor version at a time.`;
  return say("kubernetes-support", `EKS no longer offers Kubernetes ${version}`, fix);
}
