// The destroy guard: what is remembered of each cluster, and which differences from it take something away.
import { KARPENTER, KARPENTER_CRD } from "../../model/apps/catalog";
import type { Cluster, NodeGroup } from "../../model/cluster/model";
import { fnv1a } from "../../base/hash";
import type { Destruction } from "./result";

type Facts = Record<string, string>;

/** Facts by `<cluster>/cluster`, or `<cluster>/<section>/<name>` for an entry of the config. */
export type Remembered = Map<string, Facts>;

const listed = (items: string[]): string => items.join(", ") || "none";

/** Stands for the settings that a node takes only when it starts. */
function launchSettings(group: NodeGroup): string {
  const { amiVersion, capacityReservation, efa, localStorage, placementGroup, preBootstrapCommands, volume } = group;
  const template = group.launchTemplate
    ? [group.launchTemplate.version]
    : [
        [volume.size, volume.type, volume.iops, volume.throughput, localStorage],
        [efa, placementGroup?.name, capacityReservation, preBootstrapCommands, group.tags],
      ];
  return fnv1a(JSON.stringify([amiVersion, template])).toString(16);
}

function clusterFacts({ name, region, zones, terraform, controllers }: Cluster): Facts {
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
    controllerTaints: controllers.tolerations.map(({ key, value = "", effect }) => `${key}=${value}:${effect}`).join(),
  };
}

function groupFacts(group: NodeGroup, { terraform }: Cluster): Facts {
  const vpc = terraform?.vpc;
  const subnet = (zone: string): string => (vpc?.kind === "existing" ? `${vpc.private[zone]} in ${zone}` : zone);
  return {
    instanceTypes: listed(group.instanceTypes),
    capacityType: group.capacityType,
    amiFamily: group.amiFamily,
    subnets: listed(group.zones.map(subnet).sort()),
    launchTemplate: group.launchTemplate?.id ?? "a generated one",
    desiredSize: String(group.desiredSize),
    launchSettings: launchSettings(group),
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
    for (const { name, namespace, chart } of cluster.apps) note(`apps/${name}`, { namespace, chart });
  }
  return remembered;
}

const REPLACES_CLUSTER = "the cluster is replaced, with every node and workload";
const REPLACES_GROUP = "the group is replaced, with every node in it";
const REINSTALLS = "Helm uninstalls the release, with its volume claims, and installs it anew";

/** For each fact whose change destroys something: its name in a message, and what goes. */
const GUARDED: Record<string, Record<string, [label: string, loss: string]>> = {
  cluster: {
    name: ["EKS name", REPLACES_CLUSTER],
    region: ["region", REPLACES_CLUSTER],
    vpc: ["VPC", REPLACES_CLUSTER],
    zones: ["zones", "subnets are replaced with the nodes in them, and EKS cannot move a control plane to other zones"],
    serviceCidr: ["service CIDR", REPLACES_CLUSTER],
    secretsKey: ["secrets encryption key", "EKS cannot change the key of a cluster, and Secrets need the old one"],
  },
  nodeGroups: {
    instanceTypes: ["instance types", REPLACES_GROUP],
    capacityType: ["capacity type", REPLACES_GROUP],
    amiFamily: ["AMI family", REPLACES_GROUP],
    subnets: ["subnets", REPLACES_GROUP],
    launchTemplate: ["launch template", REPLACES_GROUP],
  },
  apps: { namespace: ["namespace", REINSTALLS], chart: ["chart", REINSTALLS] },
};

const SUBJECTS: Record<string, [noun: string, loss: string]> = {
  cluster: ["cluster", "its Terraform and Flux files are deleted, and Flux prunes what it ran there"],
  nodeGroups: ["node group", "Terraform terminates its nodes"],
  nodePools: ["node pool", "Karpenter terminates its nodes"],
  apps: ["app", "Flux uninstalls its release"],
};

/** Karpenter's CRDs and pools are built to outlive it, so their removal leaves work by hand in place of a loss. */
function leftBehind(section: string, name: string, before: Facts, karpenter: boolean): string | undefined {
  if (section === "apps" && name === KARPENTER_CRD) {
    return `the HelmRelease in ${before.namespace} stays until you delete it, and its CRDs stay even then`;
  }
  if (section !== "nodePools" || karpenter) return undefined;
  return "without Karpenter nothing terminates its nodes, so remove the pools in a change of their own first";
}

function lossesOf(section: string, name: string, before: Facts, after: Facts | undefined, left?: string): string[] {
  const [noun = section, removal = ""] = SUBJECTS[section] ?? [];
  const subject = `${noun} "${name}"`;
  if (!after) return [`${subject} is removed or renamed: ${left ?? removal}`];
  const losses = Object.entries(GUARDED[section] ?? {})
    .filter(([fact]) => fact in before && fact in after && before[fact] !== after[fact])
    .map(
      ([fact, [label, loss]]) =>
        `${subject} changes its ${label} from ${before[fact]} to ${after[fact]}: ${left ?? loss}`,
    );
  if (before.terraform === "true" && after.terraform === "false") {
    losses.push(
      `${subject} gets terraform: false: its Terraform files are deleted, and nothing manages what they made`,
    );
  }
  return losses;
}

function versionLoss(cluster: Cluster, running: string | undefined): string[] {
  if (!cluster.terraform || running === undefined) return [];
  const minor = (version: string): number => Number(version.split(".")[1]);
  const step = minor(cluster.kubernetesVersion) - minor(running);
  const change = `Kubernetes goes from ${running} to ${cluster.kubernetesVersion}`;
  if (step < 0) return [`${change}: EKS cannot downgrade in place, so the cluster would have to be replaced`];
  if (step > 1) return [`${change}: EKS cannot skip a minor version in place; go to 1.${minor(running) + 1} first`];
  return [];
}

/** `runningKubernetes` gives the version in a cluster's files, which is not part of the state. */
export function destructions(
  before: Remembered,
  clusters: Cluster[],
  runningKubernetes: (cluster: string) => string | undefined,
): Destruction[] {
  const after = remember(clusters);
  const changed = [...before].flatMap(([id, facts]) => {
    const [cluster = "", section = "", name = cluster] = id.split("/");
    const whole = after.get(`${cluster}/cluster`);
    // The loss of the whole cluster, or of its Terraform, already says it.
    const covered = whole ? section === "nodeGroups" && whole.terraform === "false" : before.has(`${cluster}/cluster`);
    if (section !== "cluster" && covered) return [];
    const left = leftBehind(section, name, facts, after.has(`${cluster}/apps/${KARPENTER}`));
    return lossesOf(section, name, facts, after.get(id), left).map((what) => ({ cluster, what }));
  });
  const versions = clusters.flatMap((cluster) =>
    versionLoss(cluster, runningKubernetes(cluster.key)).map((what) => ({ cluster: cluster.key, what })),
  );
  return [...changed, ...versions];
}
