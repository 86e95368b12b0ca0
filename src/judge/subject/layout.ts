import { readCluster, type ClusterReading } from "../../repository/cluster/cluster";
import type { PlacedObject } from "../../repository/cluster/node-pools";
import type { KubeObject } from "../../repository/flux/model";
import { addonWorkloads } from "../placement/addons";
import { fluxBeforeBootstrap } from "../placement/before-bootstrap";
import { expandNodeSet } from "../placement/expand";
import type { ExpandedSet } from "../placement/model";
import { withDiscoveredLabels } from "../placement/nfd";
import { manifestWorkloads, releaseWorkloads, type Workload } from "../placement/workloads";
import { byText, dig } from "../../base/data";
import type { Report, Subject } from "./rule";
import { hasFailedBuild, hasOutsideObjects, unrendered } from "./unread";

/** A cluster's nodes, and what is to run on them. */
export interface Layout {
  sets: ExpandedSet[];
  /** The nodes outside Karpenter's pools that the cluster may have besides these. */
  unseenGroups: string[];
  /** A part that was not read may hold more pools. */
  unseenPools: boolean;
  workloads: Workload[];
}

export type Placed = KubeObject & PlacedObject;

/** The cluster's objects, from manifests and from charts. */
export function allObjects({ cluster, rendered }: Subject): Placed[] {
  const fromCharts = rendered.flatMap(({ release, objects }) =>
    objects.map((object) => ({ ...object, at: () => release.object.at(["spec", "values"]) })),
  );
  return [...cluster.objects.filter(({ encrypted }) => !encrypted), ...fromCharts];
}

const readings = new WeakMap<Subject, Promise<ClusterReading>>();

/** Several rules ask for the cluster's nodes, which are read once. */
export function describeCluster(subject: Subject): Promise<ClusterReading> {
  const reading = readings.get(subject) ?? readCluster(subject.repository, subject.declared, allObjects(subject));
  readings.set(subject, reading);
  return reading;
}

const MAY_HOLD_POOLS = /karpenter(?!(-crd)?$)|pool|provisioner|node-?class/;

/** A part that was not read may hold more NodePools or EC2NodeClasses. */
export const mayHideKarpenterObjects = (subject: Subject): boolean =>
  hasFailedBuild(subject.cluster) ||
  hasOutsideObjects(subject.cluster) ||
  unrendered(subject).some(({ chartName }) => MAY_HOLD_POOLS.test(chartName));

/** With `kubeConfig`, Flux applies to another cluster. */
export const staysHere = (...holders: (KubeObject | undefined)[]): boolean =>
  holders.every((holder) => dig(holder?.value, "spec", "kubeConfig") === undefined);

export async function layoutOf(subject: Subject, report: Report): Promise<Layout> {
  const { repository, cluster, terraform, rendered } = subject;
  const objects = allObjects(subject);
  const { nodeGroups, nodePools, kubernetesVersion, unseenGroups } = await describeCluster(subject);
  const sets = [...nodeGroups, ...nodePools].map((set) => expandNodeSet(set, kubernetesVersion));
  if (sets.length === 0) return { sets, unseenGroups, unseenPools: false, workloads: [] };

  const flux = await fluxBeforeBootstrap(repository, cluster);
  if (!flux) report.skip("flux-unschedulable", "the patches in flux-system can only be judged after `flux bootstrap`");
  const workloads = [
    ...(flux ?? []),
    ...(terraform ? addonWorkloads(terraform.eks) : []),
    ...cluster.objects.filter(({ owner }) => staysHere(owner.object)).flatMap(manifestWorkloads),
    ...rendered
      .filter(({ release }) => staysHere(release.object, release.object.owner.object))
      .flatMap(releaseWorkloads),
  ].sort((a, b) => byText(a.id, b.id));

  const unread = hasFailedBuild(cluster) || hasOutsideObjects(cluster);
  const otherLabeller =
    unrendered(subject).some(({ chartName }) => /feature-discovery/.test(chartName)) ||
    cluster.releases.some(({ chartName }) => chartName === "gpu-operator");
  return {
    sets: withDiscoveredLabels(sets, workloads, objects, unread || otherLabeller),
    unseenGroups,
    unseenPools: mayHideKarpenterObjects(subject),
    workloads,
  };
}
