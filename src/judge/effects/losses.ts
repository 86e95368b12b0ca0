// What a step can take away from a cluster, and the words for it. Every witness of a step reports in these terms.
import { minorOf } from "../../base/versions";

export type Section = "cluster" | "nodeGroups" | "nodePools" | "apps" | "resources";

const REPLACES_CLUSTER = "the cluster is replaced, with every node and workload";
const REPLACES_GROUP = "the group is replaced, with every node in it";
const REPLACES_FILES = "the file system is replaced, and its data is lost";
const REINSTALLS = "Helm uninstalls the release, with its volume claims, and installs it anew";

/** For each fact whose change destroys something: its name in a message, and what goes. */
export const GUARDED_FACTS = {
  cluster: {
    name: ["EKS name", REPLACES_CLUSTER],
    region: ["region", REPLACES_CLUSTER],
    vpc: ["VPC", REPLACES_CLUSTER],
    zones: ["zones", "subnets are replaced with the nodes in them, and EKS cannot move a control plane to other zones"],
    subnets: ["subnets", "they are replaced, with the nodes in them"],
    serviceCidr: ["service CIDR", REPLACES_CLUSTER],
    ipFamily: ["IP family", REPLACES_CLUSTER],
    role: ["IAM role", REPLACES_CLUSTER],
    secretsKey: ["secrets encryption key", "EKS cannot change the key of a cluster, and Secrets need the old one"],
    groups: ["node groups", "which of them go cannot be told from the files"],
  },
  nodeGroups: {
    name: ["EKS name", REPLACES_GROUP],
    instanceTypes: ["instance types", REPLACES_GROUP],
    capacityType: ["capacity type", REPLACES_GROUP],
    amiFamily: ["AMI family", REPLACES_GROUP],
    subnets: ["subnets", REPLACES_GROUP],
    launchTemplate: ["launch template", REPLACES_GROUP],
    role: ["IAM role", REPLACES_GROUP],
    settings: ["disk size or SSH access", REPLACES_GROUP],
  },
  nodePools: {},
  apps: {
    namespace: ["namespace", REINSTALLS],
    chart: ["chart", REINSTALLS],
    releaseName: ["release name", REINSTALLS],
    manifests: ["manifests", "Flux prunes every object that the new ones lack"],
    targetNamespace: ["target namespace", "Flux prunes its objects, volume claims included, and makes them anew"],
    kustomization: ["Flux Kustomization", "the old one prunes the release, and Helm uninstalls it"],
  },
  resources: {
    subnets: ["subnet", REPLACES_FILES],
    size: ["size", REPLACES_FILES],
    settings: ["settings", REPLACES_FILES],
  },
} as const satisfies Record<Section, Record<string, [label: string, loss: string]>>;

export type GuardedFact = { [S in Section]: keyof (typeof GUARDED_FACTS)[S] }[Section];

const SUBJECTS: Record<Section, [noun: string, loss: string]> = {
  cluster: ["cluster", "its Terraform and Flux files are deleted, and Flux prunes what it ran there"],
  nodeGroups: ["node group", "Terraform terminates its nodes"],
  nodePools: ["node pool", "Karpenter terminates its nodes"],
  apps: ["app", "Flux uninstalls its release"],
  resources: ["Terraform's", "the next apply destroys it"],
};

/** One thing that a step removes or replaces. */
export interface Loss {
  section: Section;
  name: string;
  /** What of it changes. Two witnesses of one loss agree on this and on the fields above. */
  fact: GuardedFact | "removed" | "terraform" | "kubernetes" | "unreadable";
  what: string;
}

export interface ClusterLoss extends Loss {
  cluster: string;
}

/** `effect` replaces the usual words for what goes. */
export function removal(section: Section, name: string, effect?: string): Loss {
  const [noun, loss] = SUBJECTS[section];
  return { section, name, fact: "removed", what: `${noun} "${name}" is removed or renamed: ${effect ?? loss}` };
}

export function replacement(
  section: Section,
  name: string,
  { fact, from, to }: { fact: GuardedFact; from: string; to: string },
  effect?: string,
): Loss {
  const facts: Partial<Record<GuardedFact, readonly [string, string]>> = GUARDED_FACTS[section];
  const [label, loss] = facts[fact] ?? [fact, "it is replaced"];
  const what = `${SUBJECTS[section][0]} "${name}" changes its ${label} from ${from} to ${to}: ${effect ?? loss}`;
  return { section, name, fact, what };
}

/** Undefined for a step that EKS takes in place. */
export function judgeKubernetesStep(cluster: string, from: string, to: string): Loss | undefined {
  const minor = (version: string): number => Number(minorOf(version).split(".")[1]);
  const step = minor(to) - minor(from);
  const loss = (why: string): Loss => {
    return {
      section: "cluster",
      name: cluster,
      fact: "kubernetes",
      what: `Kubernetes goes from ${from} to ${to}: ${why}`,
    };
  };
  const replaced = "cannot downgrade in place, so the cluster would have to be replaced";
  if (step === -1)
    return loss(`EKS can roll back one minor version within 7 days of the upgrade. After that it ${replaced}`);
  if (step < 0) return loss(`EKS ${replaced}`);
  return step > 1 ? loss(`EKS cannot skip a minor version in place; go to 1.${minor(from) + 1} first`) : undefined;
}
