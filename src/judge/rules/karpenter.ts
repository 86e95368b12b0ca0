import { badRelease, firstKarpenterFor, supportedKubernetes, supportsKubernetes } from "../../model/facts/karpenter";
import { exactVersion, releasesOf } from "../subject/karpenter";
import type { Rules } from "../subject/rule";
import { isBefore } from "../../base/versions";

/** What the charts do not say about their own versions. */
export const karpenterRules: Rules = (subject, report) => {
  const { kubernetesVersion: kubernetes } = subject.cluster;
  for (const release of releasesOf(subject, "karpenter")) {
    const version = exactVersion(subject, release);
    if (!version) {
      report.skip(release.object.id, "its version is not exact, so Karpenter's version rules did not run");
      continue;
    }
    const bad = badRelease(version);
    if (bad) {
      const message = `Karpenter ${version} is a bad release: ${bad.why}`;
      report.find("karpenter-bad-release", release.versionAt(), message, `Use a later release. See ${bad.url}`);
    }
    const range = supportedKubernetes(version);
    if (!kubernetes || !range) {
      const reason = kubernetes ? `this build does not know Karpenter ${version}` : "the Kubernetes version is unknown";
      report.skip("karpenter-kubernetes", reason);
    } else if (!supportsKubernetes(version, kubernetes)) {
      const first = isBefore(range.max, kubernetes) ? firstKarpenterFor(kubernetes) : undefined;
      report.find(
        "karpenter-kubernetes",
        release.versionAt(),
        `Karpenter ${version} supports Kubernetes ${range.min} to ${range.max}, but the cluster runs ${kubernetes}`,
        first
          ? `Upgrade both Karpenter charts to ${first} or later first.`
          : "Use a pair that Karpenter's compatibility matrix lists.",
      );
    }
  }
};
