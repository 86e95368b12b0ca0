import { isBefore } from "../../base/versions";
import { describeNodeSet, type DescribedCluster, type DescribedGroup } from "../../model/cluster/node-set";
import {
  DEFAULT_KUBERNETES,
  NEWEST_KUBERNETES,
  OLDEST_KUBERNETES,
  outOfStandardSupport,
  standardSupportEnds,
} from "../../model/facts/kubernetes";
import { bindVerdicts, type Verdict } from "./verdict";

/** The kubelet may be this many minor versions older than the control plane. */
const MOST_SKEW = 3;

/** How nodes of one version lie outside what a control plane allows, if they do. */
function describeSkew(nodes: string, controlPlane: string): string | undefined {
  const [own = 0, newest = 0] = [nodes, controlPlane].map((version) => Number(version.split(".")[1]));
  if (own > newest) return "ahead of";
  return own < newest - MOST_SKEW ? `more than ${MOST_SKEW} minor versions behind` : undefined;
}

export function* judgeSkew(group: DescribedGroup, controlPlane: string | undefined): Generator<Verdict> {
  const { kubernetesVersion: held } = group;
  const gap = held && controlPlane && describeSkew(held, controlPlane);
  if (!gap) return;
  yield bindVerdicts("node-version", group)(
    "failure",
    "kubernetesVersion",
    `${describeNodeSet(group)} is on Kubernetes ${held}, ${gap} the control plane's ${controlPlane}`,
    `Use a version from 1.${Number(controlPlane.split(".")[1]) - MOST_SKEW} to ${controlPlane}.`,
  );
}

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
