import { readCluster, type ClusterReading } from "../../repository/cluster/cluster";
import { installsObjects, mayApplyPools, mayInstallChart } from "../../repository/cluster/terraform-installs";
import type { KubeObject } from "../../repository/flux/model";
import { addonWorkloads } from "../placement/addons";
import { openAdmission } from "../placement/admission";
import { fluxBeforeBootstrap } from "../placement/before-bootstrap";
import { expandNodeSet } from "../placement/expand";
import { readGroupSetup } from "../placement/group-setup";
import { withDiscoveredLabels } from "../placement/nfd";
import { indexObjects, type ObjectIndex, type Placed } from "../placement/objects";
import { placeWorkloads, type Placement } from "../placement/placing";
import { sizeNodeSet, type SizedSet } from "../placement/sizing";
import { readSupply } from "../placement/supply";
import { listTrainJobWorkloads, TRAIN_JOB } from "../placement/train-jobs";
import { manifestWorkloads, releaseWorkloads, type Workload } from "../placement/workloads";
import { byText, dig } from "../../base/data";
import { lazy, memoizeWeakly } from "../../base/once";
import { releasesOf } from "./karpenter";
import type { Report, Subject } from "./rule";
import { hasFailedBuild, hasOutsideObjects, unrendered } from "./unread";

/** A cluster's nodes, and what is to run on them. */
export interface Layout {
  sets: SizedSet[];
  /** The nodes outside Karpenter's pools that the cluster may have besides these. */
  unseenGroups: string[];
  /** A part that was not read may hold more pools. */
  unseenPools: boolean;
  /** The Cluster Autoscaler changes the sizes of groups. */
  scalesGroups: boolean;
  index: ObjectIndex;
  workloads: Workload[];
  /** One for each workload. */
  placements: Placement[];
}

export type { Placed };

/** The cluster's objects, from manifests and from charts. */
export const allObjects = memoizeWeakly(({ cluster, rendered }: Subject): Placed[] => {
  const fromCharts = rendered.flatMap(({ release, objects }) =>
    objects.map((object) => ({ ...object, at: () => release.object.at(["spec", "values"]) })),
  );
  return [...cluster.objects.filter(({ encrypted }) => !encrypted), ...fromCharts];
});

/** Several rules ask for the cluster's nodes, which are read once. */
export const describeCluster = memoizeWeakly((subject: Subject): Promise<ClusterReading> =>
  readCluster(subject.repository, subject.declared, allObjects(subject)),
);

const MAY_HOLD_POOLS = /karpenter(?!(-crd)?$)|pool|provisioner|node-?class/;

/** A part that was not read may hold more NodePools or EC2NodeClasses. */
export const mayHideKarpenterObjects = (subject: Subject): boolean =>
  hasFailedBuild(subject.cluster) ||
  hasOutsideObjects(subject.cluster) ||
  unrendered(subject).some(({ chartName }) => MAY_HOLD_POOLS.test(chartName)) ||
  (subject.terraform !== undefined && mayApplyPools(subject.terraform));

/** With `kubeConfig`, Flux applies to another cluster. */
export const staysHere = (...holders: (KubeObject | undefined)[]): boolean =>
  holders.every((holder) => dig(holder?.value, "spec", "kubeConfig") === undefined);

async function listWorkloads(
  subject: Subject,
  index: ObjectIndex,
  hasNodes: boolean,
  report: Report,
): Promise<Workload[]> {
  const { repository, cluster, terraform, rendered } = subject;
  const flux = hasNodes ? await fluxBeforeBootstrap(repository, cluster) : [];
  if (!flux) report.skip("flux-unschedulable", "the patches in flux-system can only be judged after `flux bootstrap`");
  const workloads = [
    ...(flux ?? []),
    ...(terraform ? addonWorkloads(terraform) : []),
    ...cluster.objects.filter(({ owner }) => staysHere(owner.object)).flatMap(manifestWorkloads),
    ...rendered
      .filter(({ release }) => staysHere(release.object, release.object.owner.object))
      .flatMap(releaseWorkloads),
    ...index.list(TRAIN_JOB).flatMap((job) => listTrainJobWorkloads(job, index)),
  ];
  return workloads.map(openAdmission(index)).sort((a, b) => byText(a.id, b.id));
}

export async function layoutOf(subject: Subject, report: Report): Promise<Layout> {
  const { cluster, terraform } = subject;
  const { releases } = cluster;
  const objects = allObjects(subject);
  const elsewhere = new Set<KubeObject>(cluster.objects.filter(({ owner }) => !staysHere(owner.object)));
  const index = indexObjects(objects.filter((object) => !elsewhere.has(object)));
  const { nodeGroups, nodePools, kubernetesVersion, unseenGroups } = await describeCluster(subject);
  const expanded = [...nodeGroups, ...nodePools].map((set) => expandNodeSet(set, kubernetesVersion));
  const workloads = await listWorkloads(subject, index, expanded.length > 0, report);

  const hasUnreadPart = hasFailedBuild(cluster) || hasOutsideObjects(cluster);
  const otherLabeller =
    unrendered(subject).some(({ chartName }) => /feature-discovery/.test(chartName)) ||
    releases.some(({ chartName }) => chartName === "gpu-operator");
  const [karpenter] = releasesOf(subject, "karpenter");
  const hasUnreadChart = unrendered(subject).length > 0;
  const hasOtherInstaller = hasUnreadPart || (terraform !== undefined && installsObjects(terraform));
  const supply = lazy(() =>
    readSupply({ objects, releases, workloads, terraform, karpenter, hasOtherInstaller, hasUnreadChart }),
  );
  const sets = withDiscoveredLabels(expanded, workloads, objects, hasUnreadPart || otherLabeller).map((set) =>
    sizeNodeSet(set, set.kind === "nodePool" ? set.setup : readGroupSetup(terraform, set), supply()),
  );
  const names = [...releases.map(({ chartName }) => chartName), ...workloads.map(({ id }) => id)];
  const isInTerraform = (chart: string): boolean => terraform !== undefined && mayInstallChart(terraform, chart);
  // Where Flux has neither Karpenter nor a pool, both are applied in some other way.
  const hasPoolsElsewhere =
    !subject.declared.config && !karpenter && nodePools.length === 0 && isInTerraform("karpenter");
  return {
    sets,
    unseenGroups,
    unseenPools: sets.length > 0 && (hasPoolsElsewhere || mayHideKarpenterObjects(subject)),
    scalesGroups: names.some((name) => name.includes("cluster-autoscaler")) || isInTerraform("cluster-autoscaler"),
    index,
    workloads,
    placements: placeWorkloads(workloads, sets, index),
  };
}
