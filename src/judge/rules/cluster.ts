// Shows the verdicts of the cluster's judges as findings.
import type { KeyPath } from "../../base/data";
import { compareReleases } from "../../base/versions";
import { isNodeClass, isNodePool } from "../../repository/cluster/node-pools";
import { findEfaReleases } from "../../repository/cluster/releases";
import type { KubeObject } from "../../repository/flux/model";
import { judgeEfaChart } from "../cluster/efa-chart";
import { judgeKarpenterVersion } from "../cluster/karpenter-version";
import { judgeKubernetesVersion } from "../cluster/kubernetes-version";
import { judgeNodeSets } from "../cluster/node-sets";
import { WEIGHTS, type Verdict } from "../cluster/verdict";
import { findChartVersion, releasesOf } from "../subject/karpenter";
import { describeCluster } from "../subject/layout";
import type { Rules, Subject } from "../subject/rule";

async function judgeSubject(subject: Subject): Promise<Verdict[]> {
  const cluster = await describeCluster(subject);
  const karpenters = releasesOf(subject, "karpenter").flatMap((release) => findChartVersion(subject, release) ?? []);
  // Where there are several, the older ones may serve only the older types.
  const efaChart = findEfaReleases(subject.cluster.releases)
    .flatMap((release) => findChartVersion(subject, release) ?? [])
    .sort((a, b) => compareReleases(a.version, b.version))
    .at(-1);
  return [
    ...judgeKubernetesVersion(cluster, subject.repository.run.now),
    ...judgeNodeSets(cluster),
    ...karpenters.flatMap((chart) => [...judgeKarpenterVersion(cluster, chart)]),
    ...(efaChart ? judgeEfaChart(cluster, efaChart) : []),
  ];
}

const weigh = ({ declared }: Subject, { severity }: Verdict): (typeof WEIGHTS)[Verdict["severity"]]["foreign"] =>
  WEIGHTS[severity][declared.config ? "generated" : "foreign"];

/** Whether one of these rules reports an error for a field already, so that its CRD's refusal would repeat it. */
export async function isReported(subject: Subject, object: KubeObject, path: KeyPath): Promise<boolean> {
  if (!isNodePool(object) && !isNodeClass(object)) return false;
  const ignored = subject.repository.run.config?.settings.check?.ignore ?? [];
  return (await judgeSubject(subject)).some((verdict) => {
    const { pool = object.name, names = [] } = verdict.fields ?? {};
    const concerned = pool === object.name && names.some((name) => path.includes(name));
    return concerned && weigh(subject, verdict) === "error" && !ignored.includes(verdict.rule);
  });
}

export const clusterRules: Rules = async (subject, report) => {
  for (const verdict of await judgeSubject(subject)) {
    const { rule, at, message, fix } = verdict;
    const weight = weigh(subject, verdict);
    if (weight === "unchecked") report.skip(rule, message);
    else if (weight !== "accepted") report.find(rule, at, message, fix, weight);
  }
  for (const release of releasesOf(subject, "karpenter")) {
    if (!findChartVersion(subject, release)) {
      report.skip(release.object.id, "its version is not exact, so Karpenter's version rules did not run");
    } else if (!subject.cluster.kubernetesVersion) {
      report.skip("karpenter-kubernetes", "the Kubernetes version is unknown");
    }
  }
};
