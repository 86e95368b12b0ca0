// The destroy guard: what is remembered of each cluster, and which differences from it take something away.
import type { Cluster, NodeGroup } from "../cluster/model";
import { located, type Located, type Position } from "../report/located";
import type { KeyPath } from "../text/data";
import type { Destruction } from "./result";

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
  const subnet = (zone: string): string => (vpc?.kind === "existing" ? `${vpc.private[zone]} in ${zone}` : zone);
  return {
    instanceTypes: listed(group.instanceTypes),
    capacityType: group.capacityType,
    amiFamily: group.amiFamily,
    subnets: listed(group.zones.map(subnet).sort()),
    launchTemplate: group.launchTemplate?.id ?? "a generated one",
    desiredSize: String(group.desiredSize),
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

function lossesOf(section: string, name: string, before: Facts, after: Facts | undefined): string[] {
  const [noun = section, removal = ""] = SUBJECTS[section] ?? [];
  const subject = `${noun} "${name}"`;
  if (!after) return [`${subject} is removed or renamed: ${removal}`];
  const losses = Object.entries(GUARDED[section] ?? {})
    .filter(([fact]) => fact in before && fact in after && before[fact] !== after[fact])
    .map(([fact, [label, loss]]) => `${subject} changes its ${label} from ${before[fact]} to ${after[fact]}: ${loss}`);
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
    return lossesOf(section, name, facts, after.get(id)).map((what) => ({ cluster, what }));
  });
  const versions = clusters.flatMap((cluster) =>
    versionLoss(cluster, runningKubernetes(cluster.key)).map((what) => ({ cluster: cluster.key, what })),
  );
  return [...changed, ...versions];
}

/** A warning for each group whose `desiredSize` changed, since the EKS module ignores that after creation. */
export function ignoredSizes(before: Remembered, cluster: Cluster, at: (path: KeyPath) => Position): Located[] {
  if (!cluster.terraform) return [];
  return cluster.nodeGroups.flatMap(({ name, minSize, desiredSize, maxSize }) => {
    const old = before.get(`${cluster.key}/nodeGroups/${name}`)?.desiredSize;
    if (old === undefined || old === String(desiredSize)) return [];
    const command =
      `aws eks update-nodegroup-config --region ${cluster.region} --cluster-name ${cluster.name} ` +
      `--nodegroup-name "$(terraform -chdir=terraform/${cluster.key} output -json node_group_names | jq -r '."${name}"')" ` +
      `--scaling-config minSize=${minSize},maxSize=${maxSize},desiredSize=${desiredSize}`;
    return located(
      at(["nodeGroups", name, "desiredSize"]),
      `Terraform ignores the change of desiredSize from ${old} to ${desiredSize} once node group "${name}" exists`,
      `To resize it, run: ${command}`,
    );
  });
}
