// What `${fact:NAME}` stands for in a chart.json. No fact may depend on a chart's version: a bump changes only version text.
import { isDataMap, unique, type Data, type DataMap } from "../../base/data";
import type { Infrastructure, Toleration } from "../cluster/model";
import { listAllowedTypes } from "../cluster/pool-types";
import { CLUSTER_TAG } from "../cluster/tags";
import { DEVICE_LABELS, NFD_LABELS } from "../facts/labels";
import { eksImageRegistry, partitionOf } from "../facts/regions";
import {
  DEVICE_NODES,
  EVERY_TAINT,
  isUnlabelledPool,
  matchUnlabelledGpus,
  requireNodes,
  selectNodeSets,
  tolerateNodes,
  type DeviceNodes,
} from "./reach";

/** A fact that is undefined does not hold in this cluster, and the key that takes it is left out. */
export type FactTable<Subject> = Record<string, (subject: Subject) => Data | undefined>;

const FACT = /\$\{fact:([^}]*)\}/g;

/** An empty list would replace the chart's own. */
const listTolerations = (tolerations: Toleration[]): Data | undefined =>
  tolerations.length > 0 ? tolerations.map((toleration) => ({ ...toleration })) : undefined;

/** Nodes that we did not create lack our labels, and have only those of Node Feature Discovery. */
export const listDeviceLabels = (cluster: Infrastructure, device: keyof typeof NFD_LABELS): string[] =>
  cluster.terraform ? [DEVICE_LABELS[device]] : [DEVICE_LABELS[device], NFD_LABELS[device]];

function listInstanceTypes(cluster: Infrastructure, nodes: DeviceNodes): string[] | undefined {
  const lists = selectNodeSets(cluster, nodes).map((set) =>
    isUnlabelledPool(set) ? listAllowedTypes(set.requirements).map(({ name }) => name) : set.instanceTypes,
  );
  const complete = cluster.terraform && lists.length > 0 && lists.every((types) => types.length > 0);
  return complete ? unique(lists.flat()).sort() : undefined;
}

function requireGpuNodes(cluster: Infrastructure): DataMap {
  const labelled = listDeviceLabels(cluster, "nvidia").map((key) => ({
    matchExpressions: [{ key, operator: "In", values: ["true"] }],
  }));
  return requireNodes([...labelled, ...matchUnlabelledGpus(cluster, "nvidia")]);
}

/** These are known before the Terraform is resolved, so IAM statements can take them. */
export const ROLE_FACTS: FactTable<Pick<Infrastructure, "name" | "region">> = {
  clusterName: ({ name }) => name,
  region: ({ region }) => region,
  partition: ({ region }) => partitionOf(region),
};

interface AppCluster extends Infrastructure {
  serviceAccount: string | undefined;
  appNames: string[];
}

const CLUSTER_FACTS: FactTable<AppCluster> = {
  ...ROLE_FACTS,
  serviceAccount: ({ serviceAccount }) => serviceAccount,
  eksImageRegistry: ({ region }) => eksImageRegistry(region),
  controllerReplicas: ({ controllers }) => (controllers.redundant ? undefined : 1),
  "redundant.replicas": ({ controllers }) => (controllers.redundant ? 2 : undefined),
  "redundant.enabled": ({ controllers }) => controllers.redundant || undefined,
  "vpc.id": ({ terraform }) => (terraform?.vpc.kind === "existing" ? terraform.vpc.id : undefined),
  // A new VPC has no id until the apply.
  "vpc.tags": ({ terraform, name, tags }) =>
    terraform?.vpc.kind === "new" ? { [CLUSTER_TAG]: tags[CLUSTER_TAG] ?? name } : undefined,
  "karpenter.interruptionQueue": ({ karpenter }) => karpenter?.interruptionQueue,
  "karpenter.serviceAccountRole": ({ karpenter }) => karpenter?.serviceAccountRole,
  // Only EFA pools have overlays, and they need a later Karpenter than overlays do.
  "karpenter.hasOverlays": ({ nodePools }) => nodePools.some(({ hugePages }) => hugePages) || undefined,
  "labels.efa": (cluster) => listDeviceLabels(cluster, "efa"),
  "labels.nvidia": (cluster) => listDeviceLabels(cluster, "nvidia"),
  "affinity.nvidia": requireGpuNodes,
  "instanceTypes.neuron": (cluster) => listInstanceTypes(cluster, "neuron"),
  "tolerations.controllers": ({ controllers }) => listTolerations(controllers.tolerations),
  "tolerations.all": () => listTolerations(EVERY_TAINT),
  ...Object.fromEntries(
    DEVICE_NODES.map((nodes) => [
      `tolerations.${nodes}`,
      (cluster: Infrastructure) => listTolerations(tolerateNodes(cluster, nodes)),
    ]),
  ),
};

/** Values can also take `has.<app>` and `with.<app>`, for each app that theirs comes `after`, since they may then use its CRDs. */
export const tabulateValueFacts = (after: string[]): FactTable<AppCluster> => ({
  ...CLUSTER_FACTS,
  ...Object.fromEntries(after.map((app) => [`has.${app}`, ({ appNames }: AppCluster) => appNames.includes(app)])),
  ...Object.fromEntries(
    after.map((app) => [`with.${app}`, ({ appNames }: AppCluster) => appNames.includes(app) || undefined]),
  ),
});

export const listFactsIn = (data: unknown): string[] =>
  [...JSON.stringify(data).matchAll(FACT)].map(([, name = ""]) => name);

function fillText(text: string, read: (name: string) => Data | undefined): Data | undefined {
  const facts = [...text.matchAll(FACT)].map(([placeholder, name = ""]) => ({ placeholder, value: read(name) }));
  if (facts.some(({ value }) => value === undefined)) return undefined;
  if (facts[0]?.placeholder === text) return facts[0].value;
  return text.replace(FACT, (_placeholder, name: string) => {
    const value = read(name);
    if (typeof value === "object") throw new Error(`the fact ${name} is not text, so it must stand alone in "${text}"`);
    return String(value);
  });
}

/** A map that loses all its keys is left out too. */
export function fillFacts<Subject>(values: DataMap, table: FactTable<Subject>, subject: Subject): DataMap {
  const fill = (data: Data): Data | undefined => {
    if (typeof data === "string") return fillText(data, (name) => table[name]?.(subject));
    if (Array.isArray(data)) return data.map(fill).filter((item) => item !== undefined);
    if (!isDataMap(data) || Object.keys(data).length === 0) return data;
    const filled = fillFacts(data, table, subject);
    return Object.keys(filled).length > 0 ? filled : undefined;
  };
  return Object.fromEntries(
    Object.entries(values).flatMap(([key, data]) => {
      const filled = fill(data);
      return filled === undefined ? [] : [[key, filled]];
    }),
  );
}
