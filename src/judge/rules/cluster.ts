// Shows the verdicts of the cluster's judges as findings.
import { dig } from "../../base/data";
import { memoizeWeakly } from "../../base/once";
import { compareReleases } from "../../base/versions";
import type { DescribedCluster } from "../../model/cluster/node-set";
import { listNodeClasses } from "../../repository/cluster/node-classes";
import { isNodeClass, isNodePool } from "../../repository/cluster/node-pools";
import { findEfaReleases } from "../../repository/cluster/releases";
import type { KubeObject } from "../../repository/flux/model";
import { textOf } from "../../repository/terraform";
import { judgeEfaChart } from "../cluster/efa-chart";
import { judgeKarpenterVersion } from "../cluster/karpenter-version";
import { judgeKubernetesVersion } from "../cluster/kubernetes-version";
import { judgeNodeSets } from "../cluster/node-sets";
import { WEIGHTS, type Verdict } from "../cluster/verdict";
import type { Violation } from "../crd/violation";
import { findChartVersion, releasesOf } from "../subject/karpenter";
import { allObjects, describeCluster, staysHere } from "../subject/layout";
import type { Report, Rules, Subject } from "../subject/rule";
import { hasFailedBuild, hasOutsideObjects } from "../subject/unread";
import { judgeTerraform } from "../terraform";
import { judgeNodeClasses } from "../terraform/images";

const INSTALLS_DRIVERS = /gpu-operator|nvidia-driver|neuron-operator/;

function installsDrivers({ cluster, terraform }: Subject): boolean {
  const byTerraform = terraform?.root.instances.some(
    (one) => one.type === "helm_release" && INSTALLS_DRIVERS.test(textOf(one.get("chart")) ?? ""),
  );
  const byFlux = cluster.releases.some(
    ({ chartName, values }) => INSTALLS_DRIVERS.test(chartName) && dig(values, "driver", "enabled") !== false,
  );
  return byFlux || byTerraform === true;
}

async function judgeOwnTerraform(subject: Subject, cluster: DescribedCluster): Promise<Verdict[]> {
  const { terraform, repository, rendered, cluster: flux } = subject;
  if (!terraform) return [];
  const [folder] = await repository.terraform.foldersIn((path) => path === terraform.root.folder);
  return judgeTerraform(terraform, folder, cluster, {
    objects: allObjects(subject),
    releases: flux.releases.filter(({ object }) => staysHere(object, object.owner.object)),
    rendered,
    isPartial: hasFailedBuild(flux) || hasOutsideObjects(flux),
  });
}

async function listVerdicts(subject: Subject): Promise<Verdict[]> {
  const cluster = { ...(await describeCluster(subject)), installsDrivers: installsDrivers(subject) };
  const karpenters = releasesOf(subject, "karpenter").flatMap((release) => findChartVersion(subject, release) ?? []);
  // Where there are several, the older ones may serve only the older types.
  const efaChart = findEfaReleases(subject.cluster.releases)
    .flatMap((release) => findChartVersion(subject, release) ?? [])
    .sort((a, b) => compareReleases(a.version, b.version))
    .at(-1);
  return [
    ...judgeKubernetesVersion(cluster, subject.repository.run.now),
    ...judgeNodeSets(cluster),
    ...judgeNodeClasses(cluster, listNodeClasses(allObjects(subject))),
    ...(await judgeOwnTerraform(subject, cluster)),
    ...karpenters.flatMap((chart) => [...judgeKarpenterVersion(cluster, chart)]),
    ...(efaChart ? judgeEfaChart(cluster, efaChart) : []),
  ];
}

const judgeSubject = memoizeWeakly(listVerdicts);

type Author = "generated" | "foreign";

const findAuthor = ({ declared }: Subject): Author => (declared.config ? "generated" : "foreign");

export function reportVerdicts(verdicts: Verdict[], author: Author, report: Report): void {
  for (const { rule, severity, at, message, fix } of verdicts) {
    const weight = WEIGHTS[severity][author];
    if (weight === "unchecked") report.skip(rule, message);
    else if (weight !== "accepted") report.find(rule, at, message, fix, weight);
  }
}

/** Whether one of these rules reports an error for a field already, so that its CRD's refusal would repeat it. */
export async function isReported(subject: Subject, object: KubeObject, { path, problem }: Violation): Promise<boolean> {
  if (!isNodePool(object) && !isNodeClass(object)) return false;
  const ignored = subject.repository.run.config?.settings.check?.ignore ?? [];
  // A CEL rule over several fields sits on the spec, and names them only in its message.
  const isAbout = (name: string): boolean => path.includes(name) || (path.join() === "spec" && problem.includes(name));
  return (await judgeSubject(subject)).some((verdict) => {
    const { pool = object.name, names = [] } = verdict.fields ?? {};
    const concerned = pool === object.name && names.some(isAbout);
    return concerned && WEIGHTS[verdict.severity][findAuthor(subject)] === "error" && !ignored.includes(verdict.rule);
  });
}

export const clusterRules: Rules = async (subject, report) => {
  reportVerdicts(await judgeSubject(subject), findAuthor(subject), report);
  for (const release of releasesOf(subject, "karpenter")) {
    if (!findChartVersion(subject, release)) {
      report.skip(release.object.id, "its version is not exact, so Karpenter's version rules did not run");
    } else if (!subject.cluster.kubernetesVersion) {
      report.skip("karpenter-kubernetes", "the Kubernetes version is unknown");
    }
  }
};
