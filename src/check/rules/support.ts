import { outOfStandardSupport, standardSupportEnds } from "../../facts/kubernetes";
import { startOf, type Position } from "../../report/located";
import { dig } from "../../text/data";
import type { Rules, Subject } from "../rule";

/** The place to edit: the config when it sets the version, else the file that holds the running one. */
function versionAt({ declared, terraform, cluster }: Subject): Position {
  const path = ["kubernetesVersion"];
  if (declared?.isWritten(path) && declared.settings.kubernetesVersion === cluster.kubernetesVersion)
    return declared.at(path);
  const map = cluster.objects.find(({ value }) => dig(value, "data", ...path) === cluster.kubernetesVersion);
  if (map) return map.at(["data", ...path]);
  const eks = terraform?.eks;
  if (eks) return eks.at(eks.get("kubernetes_version") === undefined ? "cluster_version" : "kubernetes_version");
  return declared?.at(path) ?? startOf(cluster.kustomizations[0]?.files[0] ?? cluster.root);
}

export const supportRules: Rules = (subject, report) => {
  const version = subject.cluster.kubernetesVersion;
  if (!version || !outOfStandardSupport(version, subject.now)) return;
  const ended = standardSupportEnds(version);
  report.find(
    "kubernetes-support",
    versionAt(subject),
    `Kubernetes ${version} left EKS standard support${ended ? ` on ${ended}` : ""}`,
    "Upgrade one minor version at a time. Extended support costs more, and ends in a forced upgrade.",
  );
};
