import { NOTHING_RUNNING } from "../../model/cluster/model";
import type { KubeObject } from "../../repository/flux/model";
import { addonWorkloads } from "../placement/addons";
import { fluxBeforeBootstrap } from "../placement/before-bootstrap";
import { configGroup } from "../placement/config-groups";
import type { NodeSet } from "../placement/model";
import { withDiscoveredLabels } from "../placement/nfd";
import { isNodePool, nodeClassOf, poolOf } from "../placement/pools";
import { terraformGroups, type Groups } from "../placement/terraform-groups";
import { manifestWorkloads, releaseWorkloads, type Workload } from "../placement/workloads";
import type { Position } from "../../base/located";
import { byText, dig, type KeyPath } from "../../base/data";
import type { Report, Subject } from "./rule";
import { hasFailedBuild, hasOutsideObjects, unrendered } from "./unread";
import { resolveClusters } from "../../model/resolve";

/** A cluster's nodes, and what is to run on them. */
export interface Layout {
  sets: NodeSet[];
  /** The nodes outside Karpenter's pools that the cluster may have besides these. */
  unseenGroups: string[];
  /** A part that was not read may hold more pools. */
  unseenPools: boolean;
  workloads: Workload[];
}

export interface Placed extends KubeObject {
  at(path?: KeyPath): Position;
}

/** The cluster's objects, from manifests and from charts. */
export function allObjects({ cluster, rendered }: Subject): Placed[] {
  const fromCharts = rendered.flatMap(({ release, objects }) =>
    objects.map((object) => ({ ...object, at: () => release.object.at(["spec", "values"]) })),
  );
  return [...cluster.objects.filter(({ encrypted }) => !encrypted), ...fromCharts];
}

async function groupsOf({ repository, terraform, declared: own, cluster }: Subject): Promise<Groups> {
  const [{ config }, declared] = [repository.run, own.config];
  if (terraform) return terraformGroups(terraform.root, terraform.eks);
  if (!config || !declared) return { groups: [], unseen: ["nodes that no Terraform or gitops.yaml here describes"] };
  const running = { ...NOTHING_RUNNING, kubernetes: () => cluster.kubernetesVersion };
  const [resolved] = resolveClusters({ ...config, clusters: [declared] }, () => running).clusters;
  const groups = (resolved?.nodeGroups ?? []).map((group) => configGroup(group, declared, cluster.kubernetesVersion));
  if (resolved?.terraform)
    return { groups, unseen: ["other node groups than gitops.yaml's, since its Terraform could not be read"] };
  return { groups, unseen: groups.length > 0 ? [] : ["node groups that gitops.yaml does not list"] };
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
  const { groups, unseen } = await groupsOf(subject);
  const pools = objects
    .filter(isNodePool)
    .map((pool) => poolOf(pool, pool.at(), nodeClassOf(pool, objects), cluster.kubernetesVersion));
  const byName = (a: NodeSet, b: NodeSet): number => byText(a.name, b.name);
  const sets = [...groups.sort(byName), ...pools.sort(byName)];
  if (sets.length === 0) return { sets, unseenGroups: unseen, unseenPools: false, workloads: [] };

  const flux = await fluxBeforeBootstrap(repository.run, cluster);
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
    unseenGroups: unseen,
    unseenPools: mayHideKarpenterObjects(subject),
    workloads,
  };
}
