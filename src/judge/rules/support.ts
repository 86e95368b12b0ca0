import { outOfStandardSupport, standardSupportEnds } from "../../model/facts/kubernetes";
import type { Rules } from "../subject/rule";

export const supportRules: Rules = async ({ repository, declared }, report) => {
  const kubernetes = await declared.kubernetes();
  if (!kubernetes || !outOfStandardSupport(kubernetes.value, repository.run.now)) return;
  const version = kubernetes.value;
  // The place to edit is the config when that sets the version.
  const at =
    declared.config?.settings.kubernetesVersion === version ? declared.config.at(["kubernetesVersion"]) : kubernetes.at;
  const ended = standardSupportEnds(version);
  report.find(
    "kubernetes-support",
    at,
    `Kubernetes ${version} left EKS standard support${ended ? ` on ${ended}` : ""}`,
    "Upgrade one minor version at a time. Extended support costs more, and ends in a forced upgrade.",
  );
};
