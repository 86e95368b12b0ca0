// What is remembered of the config that was last generated. It is the guard's second witness: it tells of a change that
// no file shows, because the files were edited to match, or because the cluster's Terraform is not here.
import { posix } from "node:path";
import { KARPENTER, KARPENTER_CRD } from "../../model/apps/catalog";
import type { App } from "../../model/cluster/app";
import type { Cluster, NodeGroup } from "../../model/cluster/model";
import { staysBehind, WITHOUT_KARPENTER } from "../../judge/effects/flux";
import {
  GUARDED_FACTS,
  removal,
  replacement,
  type GuardedFact,
  type Loss,
  type Section,
  type ClusterLoss,
} from "../../judge/effects/losses";

type Facts = Record<string, string>;

/** Facts by `<cluster>/cluster`, or `<cluster>/<section>/<name>` for an entry of the config. */
export type Remembered = Map<string, Facts>;

const listed = (items: string[]): string => items.join(", ") || "none";

function clusterFacts({ name, region, zones, terraform }: Cluster): Facts {
  if (!terraform) return { name, region, terraform: "false" };
  const { vpc } = terraform;
  return {
    name,
    region,
    terraform: "true",
    vpc: vpc.kind === "new" ? vpc.cidr : vpc.id,
    zones: listed(zones),
    serviceCidr: terraform.serviceCidr ?? "EKS's default",
    secretsKey: terraform.kmsKeyArn ?? "a key that Terraform creates",
  };
}

function groupFacts(group: NodeGroup, { terraform }: Cluster): Facts {
  const vpc = terraform?.vpc;
  const subnet = (zone: string): string =>
    vpc?.kind === "existing" ? `${vpc.private[zone] ?? vpc.nodeOnly[zone]} in ${zone}` : zone;
  return {
    instanceTypes: listed(group.instanceTypes),
    capacityType: group.capacityType,
    amiFamily: group.amiFamily,
    subnets: listed(group.zones.map(subnet).sort()),
    launchTemplate: group.launchTemplate?.id ?? "a generated one",
  };
}

function appFacts(app: App): Facts {
  const { namespace } = app;
  if (app.kind === "chart") return { namespace, chart: app.chart };
  if (app.kind === "git-chart") return { namespace, chart: posix.basename(app.path) };
  return {
    manifests: app.git ? `${app.path} in ${app.git.url}` : app.path,
    targetNamespace: app.targetNamespace ?? "none",
  };
}

export function remember(clusters: Cluster[]): Remembered {
  const remembered: Remembered = new Map();
  for (const cluster of clusters) {
    const note = (id: string, facts: Facts): void => void remembered.set(`${cluster.key}/${id}`, facts);
    note("cluster", clusterFacts(cluster));
    // Without Terraform, groups only describe what exists, and changing them changes nothing.
    if (cluster.terraform)
      for (const group of cluster.nodeGroups) note(`nodeGroups/${group.name}`, groupFacts(group, cluster));
    for (const { name } of cluster.nodePools) note(`nodePools/${name}`, { name });
    for (const app of cluster.apps) note(`apps/${app.name}`, appFacts(app));
  }
  return remembered;
}

/** Karpenter's CRDs and pools are built to outlive it, so their removal leaves work by hand in place of a loss. */
function leftBehind(section: Section, name: string, before: Facts, karpenter: boolean): string | undefined {
  if (section === "apps" && name === KARPENTER_CRD) return staysBehind(before.namespace ?? "");
  return section === "nodePools" && !karpenter ? WITHOUT_KARPENTER : undefined;
}

function compareFacts(section: Section, name: string, before: Facts, after: Facts | undefined, left?: string): Loss[] {
  if (before.manifests && !after?.manifests) return [removal(section, name, "Flux prunes what its manifests made")];
  if (!after) return [removal(section, name, left)];
  const losses = (Object.keys(GUARDED_FACTS[section]) as GuardedFact[]).flatMap((fact) => {
    const [from, to] = [before[fact], after[fact]];
    return from === undefined || to === undefined || from === to
      ? []
      : replacement(section, name, { fact, from, to }, left);
  });
  if (before.terraform !== "true" || after.terraform !== "false") return losses;
  const what = `cluster "${name}" gets terraform: false: its Terraform files are deleted, and nothing manages what they made`;
  return [...losses, { section, name, fact: "terraform", what }];
}

export function findRememberedLosses(before: Remembered, after: Remembered): ClusterLoss[] {
  return [...before].flatMap(([id, facts]) => {
    const [cluster = "", part, name = cluster] = id.split("/");
    const section = part as Section;
    const left = leftBehind(section, name, facts, after.has(`${cluster}/apps/${KARPENTER}`));
    return compareFacts(section, name, facts, after.get(id), left).map((loss) => ({ ...loss, cluster }));
  });
}
