// From the config's queues to Kueue's flavors and quotas, which follow the node sets.
import { unique } from "../../base/data";
import { nearest } from "../../base/nearest";
import type { ConfigLocation } from "../cluster/config-location";
import { keepsPodsOff } from "../cluster/labels";
import type { Infrastructure, NodeSet } from "../cluster/model";
import { describeNodeSet } from "../cluster/node-set";
import { formatAmount } from "../cluster/quantity";
import type { Flavor, Queue } from "../cluster/queue";
import { enabled } from "../config/layers";
import type { ClusterSettings } from "../config/schema";
import { ACCELERATOR_RESOURCES } from "../facts/accelerators";
import * as labels from "../facts/labels";
import { countNodes, HUGE_PAGES, listNodeTypes, measureNodeSet } from "./capacity";
import { nameNodeSet } from "./names";

export const QUEUES_KUSTOMIZATION = "queues";

/** Kueue allows a flavor this many labels, and as many tolerations. */
const MOST_IN_FLAVOR = 8;

const EFA = labels.DEVICE_RESOURCES.efa;

/** Kueue never admits a job that asks for a resource without a quota, so each that the nodes have gets one. */
const RESOURCES = ["cpu", "memory", "ephemeral-storage", HUGE_PAGES, ...ACCELERATOR_RESOURCES.keys(), EFA];

function findNodeSets(scope: ConfigLocation, names: string[], { nodeGroups, nodePools }: Infrastructure): NodeSet[] {
  const all = [...nodeGroups, ...nodePools];
  const known = all.map(({ name }) => name);
  for (const [index, name] of names.entries()) {
    if (known.includes(name)) continue;
    const near = nearest(name, known);
    const fix = near ? `Did you mean "${near}"?` : `Name one of: ${known.join(", ")}.`;
    scope.error(
      ["nodes", index],
      `${scope.subject} names "${name}", which is no node group or pool of the cluster`,
      fix,
    );
  }
  return unique(names).flatMap((name) => all.filter((set) => set.name === name));
}

function identifyNodes(set: NodeSet): string {
  if (set.kind === "nodePool") return labels.NODE_POOL_LABEL;
  return set.owned ? labels.GROUP_NAME_LABEL : labels.NODE_GROUP_LABEL;
}

/** The first label selects the nodes. With the others, Kueue passes over a flavor that a job's own selector rules out. */
function resolveFlavor(scope: ConfigLocation, set: NodeSet): Flavor {
  const taints = set.taints.filter(keepsPodsOff);
  if (taints.length > MOST_IN_FLAVOR) {
    const message = `${describeNodeSet(set)} has ${taints.length} taints, and Kueue tolerates at most ${MOST_IN_FLAVOR}`;
    scope.error(["nodes"], message, "Remove some of them.");
  }
  const identity = identifyNodes(set);
  const others = Object.entries({
    ...(set.instanceTypes.length === 1 && { [labels.INSTANCE_TYPE_LABEL]: set.instanceTypes.join() }),
    ...(set.zones.length === 1 && { [labels.ZONE_LABEL]: set.zones.join() }),
    ...set.labels,
  }).filter(([key]) => key !== identity);
  const kept = Object.fromEntries(others.slice(0, MOST_IN_FLAVOR - 1));
  return { kind: set.kind, name: nameNodeSet(set), labels: { [identity]: set.name, ...kept }, taints };
}

function warnOfOpenQuota(scope: ConfigLocation, set: NodeSet): void {
  const types = listNodeTypes(set);
  if (types?.every((type) => countNodes(set, type) < Infinity)) return;
  const cause = types ? "has no limit that bounds its nodes" : "has an instance type that we do not know";
  const fix = types ? "Give the pool `limits`." : "Set the quotas by hand in the queue's file.";
  scope.warn(["nodes"], `${describeNodeSet(set)} ${cause}, so ${scope.subject} may admit more than can run`, fix);
}

/** The sizes of a group that we only describe are often left out, and the default would then pass for the truth. */
function warnOfUntoldSize(cluster: ConfigLocation, set: NodeSet): void {
  const path = ["nodeGroups", set.name];
  if (set.kind === "nodePool" || set.owned || cluster.isWritten([...path, "maxSize"])) return;
  const message = `${describeNodeSet(set)} has no maxSize, so its queues get the quota of ${set.maxSize} of its nodes`;
  cluster.warn(path, message, "Set maxSize to the most nodes that it may have.");
}

function measureQuota(set: NodeSet, resource: string): number {
  const device = ACCELERATOR_RESOURCES.get(resource);
  const lacks = resource === EFA ? !set.efa : device !== undefined && device !== set.accelerator;
  return lacks ? 0 : measureNodeSet(set, resource);
}

/** The queues that share a set divide it evenly, and the first ones get what is left over. */
function formatShare(resource: string, total: number, place: number, sharers: number): string {
  if (total === Infinity) return /memory|storage|hugepages/.test(resource) ? "1Pi" : "1M";
  return formatAmount(resource, Math.floor(total / sharers) + (place < total % sharers ? 1 : 0));
}

export function resolveQueues(parent: ConfigLocation, settings: ClusterSettings, cluster: Infrastructure): Queue[] {
  const written = enabled(settings.queues).map(([name, { namespaces = [], nodes = [] }]) => {
    const scope = parent.within(["queues", name], `queue "${name}"`);
    if (namespaces.length === 0) {
      scope.error(["namespaces"], `${scope.subject} needs "namespaces"`, "List those that may submit jobs to it.");
    }
    if (nodes.length === 0) {
      scope.error(["nodes"], `${scope.subject} needs "nodes"`, "List the node groups and pools that run its jobs.");
    }
    return { name, scope, namespaces: unique(namespaces).sort(), sets: findNodeSets(scope, nodes, cluster) };
  });
  const listSharers = (set: NodeSet): string[] => written.flatMap(({ name, sets }) => (sets.includes(set) ? name : []));
  return written.map(({ name, scope, namespaces, sets }) => {
    const resources = RESOURCES.filter((resource) => sets.some((set) => measureQuota(set, resource) > 0));
    if (sets.length > 0 && resources.length === 0) {
      scope.error(["nodes"], `the limits of its pools leave ${scope.subject} no room for one node`, "Raise them.");
    }
    const flavors = sets.map((set) => {
      warnOfOpenQuota(scope, set);
      warnOfUntoldSize(parent, set);
      const sharers = listSharers(set);
      const quotas = resources.map((resource) => ({
        name: resource,
        nominalQuota: formatShare(resource, measureQuota(set, resource), sharers.indexOf(name), sharers.length),
      }));
      return { flavor: resolveFlavor(scope, set), quotas };
    });
    return { name, namespaces, sharesNodes: sets.some((set) => listSharers(set).length > 1), resources, flavors };
  });
}
