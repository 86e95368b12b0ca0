import type { ClusterSettings, NodePoolSettings } from "../config/schema";
import { suggestRelease } from "../facts/images";
import { CAPACITY_TYPE_LABEL, DEVICE_RESOURCES, DISCOVERY_TAG, ZONE_LABEL } from "../facts/labels";
import { sortedEntries, unique } from "../../base/data";
import { efaInterfaces, findListedHardware, poolInterfaces } from "./hardware";
import { resolveKubelet } from "./kubelet";
import { resolveTaints, taintId } from "./labels";
import type { NodePool, ResolvedNodes, RunningVersions, SelectorTerm } from "./model";
import { listReservations, locateItems, resolveNodes, type NodeCluster } from "./nodes";
import { listAllowedValues } from "./pool-types";
import {
  allRequirements,
  findAllowedHardware,
  findTemplateHardware,
  refuseClashes,
  typeRequirements,
} from "./requirements";
import type { ConfigLocation } from "./config-location";
import { chooseVersion } from "./versions";

export interface PoolCluster extends NodeCluster {
  settings: ClusterSettings;
  running: RunningVersions;
}

function amiVersionOf(
  scope: ConfigLocation,
  name: string,
  settings: NodePoolSettings,
  { running, kubernetesVersion }: PoolCluster,
): string {
  const { amiFamily = "al2023", amiVersion } = settings;
  const pattern = amiFamily === "al2023" ? /^v\d{8}$/ : /^v?\d+\.\d+\.\d+$/;
  const example = suggestRelease(amiFamily, kubernetesVersion);
  const version = chooseVersion(scope, ["amiVersion"], amiVersion, running.ami(name, amiFamily));
  if (amiVersion !== undefined && !pattern.test(amiVersion)) {
    scope.error(["amiVersion"], `${amiVersion} is not a release of ${amiFamily}`, `Write one like ${example}.`);
  } else if (version === undefined && amiFamily === "bottlerocket") {
    const message = `${scope.subject} needs amiVersion, or every Bottlerocket release would replace its nodes`;
    scope.error(
      ["amiFamily"],
      message,
      `Add a release of bottlerocket-os/bottlerocket, like \`amiVersion: ${example}\`.`,
    );
  }
  return version ?? example;
}

function capacityTypesOf(scope: ConfigLocation, settings: NodePoolSettings): string[] {
  const { capacityTypes = [listReservations(settings).length > 0 ? "reserved" : "on-demand"] } = settings;
  const types = unique(capacityTypes.map((type) => (type === "capacity-block" ? "reserved" : type))).sort();
  if (types.length === 0) scope.error(["capacityTypes"], "capacityTypes is empty", "List on-demand, spot or both.");
  return types;
}

/** The resources that have no domain in their name. */
const PLAIN_RESOURCE = /^(cpu|memory|ephemeral-storage|pods|nodes|hugepages-.+)$/;

function limitsOf(scope: ConfigLocation, { limits = {} }: NodePoolSettings): NodePool["limits"] {
  for (const key of Object.keys(limits)) {
    if (key.includes("/") || PLAIN_RESOURCE.test(key)) continue;
    const fix = `Use cpu, memory or a device's full name, such as ${DEVICE_RESOURCES.nvidia}.`;
    scope.warn(["limits", key], `no node has a resource named ${key}, so this limits nothing`, fix);
  }
  return Object.fromEntries(sortedEntries(limits));
}

/** `sensitive` nodes run jobs that lose hours when they are interrupted. */
function disruptionOf(
  scope: ConfigLocation,
  { disruption = {} }: NodePoolSettings,
  sensitive: boolean,
): NodePool["disruption"] {
  for (const [index, { schedule, duration }] of (disruption.budgets ?? []).entries()) {
    if ((schedule === undefined) === (duration === undefined)) continue;
    scope.error(
      ["disruption", "budgets", index],
      "a budget needs schedule and duration together",
      "Set both, or neither.",
    );
  }
  return {
    consolidationPolicy: disruption.consolidationPolicy ?? (sensitive ? "WhenEmpty" : "WhenEmptyOrUnderutilized"),
    consolidateAfter: disruption.consolidateAfter ?? (sensitive ? "10m" : "5m"),
    budgets: disruption.budgets ?? (sensitive ? [{ nodes: "0", reasons: ["Drifted"] }, { nodes: "10%" }] : undefined),
  };
}

/** The EFA driver of AL2023 allocates 5,128 pages of 2 MiB. */
const EFA_HUGE_PAGES = "10256Mi";

export function findHugePages({ efa, amiFamily, preBootstrapCommands }: ResolvedNodes): string | undefined {
  const setsItsOwn = preBootstrapCommands.some((command) => /hugepages/i.test(command));
  return efa && amiFamily === "al2023" && !setsItsOwn ? EFA_HUGE_PAGES : undefined;
}

/** Karpenter's CRD allows no more. */
const MOST_RESERVATIONS = 30;

function resolveReservations(scope: ConfigLocation, settings: NodePoolSettings): string[] {
  const ids = listReservations(settings);
  if (ids.length > MOST_RESERVATIONS) {
    scope.error(
      ["capacityReservation"],
      `Karpenter takes at most ${MOST_RESERVATIONS} reservations`,
      "Split the pool.",
    );
  }
  return ids;
}

function resolveStartupTaints(
  scope: ConfigLocation,
  { startupTaints = [] }: NodePoolSettings,
  { taints }: ResolvedNodes,
): NodePool["startupTaints"] {
  const ids = [...taints, ...startupTaints].map(taintId);
  for (const [index, id] of startupTaints.map(taintId).entries()) {
    if (ids.indexOf(id) === taints.length + index) continue;
    scope.error(["startupTaints", index], `${scope.subject} has the taint ${id} already`, "Remove one of them.");
  }
  return resolveTaints(undefined, startupTaints);
}

/** A cluster placement group stays in the zone of its first instance, so a pool that moves gets a new one. */
function followZone(
  firstName: string,
  zone: string | undefined,
  running: { name: string; zone: string } | undefined,
): NodePool["placementGroup"] {
  const nameIn = (place: string | undefined): string => `${firstName}_${place}`;
  if (!running || ![firstName, nameIn(running.zone)].includes(running.name)) return { name: firstName, owned: true };
  return { name: running.zone === zone ? running.name : nameIn(zone), owned: true };
}

/** A node-only subnet has a discovery tag of its own, so that only the pools that name its zone find it. */
export const nameZoneDiscovery = (cluster: string, zone: string): string => `${cluster}/${zone}`;

function selectorsOf(
  scope: ConfigLocation,
  { name, efa, zones }: Pick<NodePool, "name" | "efa" | "zones">,
  requirements: NodePool["requirements"],
  cluster: PoolCluster,
): Pick<NodePool, "subnetSelector" | "securityGroupSelector" | "efaSecurityGroup"> {
  const existing = cluster.builds ? {} : (cluster.settings.karpenter ?? {});
  const terms = (selector: string[] | Record<string, string> = { [DISCOVERY_TAG]: cluster.name }): SelectorTerm[] =>
    Array.isArray(selector)
      ? selector.toSorted().map((id) => ({ id }))
      : [{ tags: Object.fromEntries(sortedEntries(selector)) }];
  const nodeOnly = (listAllowedValues(requirements, ZONE_LABEL) ?? []).filter((zone) =>
    cluster.nodeOnlyZones.includes(zone),
  );
  const subnets = unique([...zones, ...nodeOnly]).flatMap(
    (zone) => cluster.settings.vpc?.subnets?.private?.[zone] ?? [],
  );
  const efaSecurityGroup = efa && cluster.builds ? `${cluster.name}-efa-${name}` : undefined;
  const securityGroupSelector = terms(existing.securityGroupSelector);
  if (efaSecurityGroup) securityGroupSelector.push({ name: efaSecurityGroup });
  else if (efa && existing.efaSecurityGroup) securityGroupSelector.push({ id: existing.efaSecurityGroup });
  else if (efa) {
    const fix = "Set karpenter.efaSecurityGroup to a group with all-protocol ingress and egress rules to itself.";
    scope.error(["efa"], `${scope.subject} uses EFA, which needs a security group that we cannot create here`, fix);
  }
  const subnetSelector = terms(existing.subnetSelector ?? (subnets.length > 0 ? subnets : undefined));
  if (cluster.builds && subnets.length === 0) {
    subnetSelector.push(
      ...nodeOnly.flatMap((zone) => terms({ [DISCOVERY_TAG]: nameZoneDiscovery(cluster.name, zone) })),
    );
  }
  return { subnetSelector, securityGroupSelector, efaSecurityGroup };
}

export function resolveNodePool(
  parent: ConfigLocation,
  name: string,
  settings: NodePoolSettings,
  cluster: PoolCluster,
): NodePool {
  const scope = parent.within(["nodePools", name], `node pool "${name}"`);
  if (name === "kustomization") scope.error([], "this pool's file would replace kustomization.yaml", "Rename it.");
  refuseClashes(scope, settings);
  const { instanceTypes = [] } = settings;
  const types = typeRequirements(settings);
  const hardware = instanceTypes.length > 0 ? findListedHardware(instanceTypes) : findTemplateHardware(types);
  const nodes = resolveNodes(scope, "nodePool", name, settings, hardware, cluster);
  const runningInterfaces = cluster.running.places?.efaInterfaces(name);
  if (nodes.efa) nodes.networkInterfaces = efaInterfaces("nodePool", nodes.instanceTypes, runningInterfaces);
  if (nodes.efa && instanceTypes.length === 0) {
    scope.error(["efa"], `${scope.subject} needs instanceTypes, which give its EFA interfaces`, "List them.");
  } else if (nodes.efa && nodes.networkInterfaces.length === 0) {
    const fix = "If it has more network cards, add them to networkInterfaces in the pool's EC2NodeClass.";
    scope.warn(["efa"], `${scope.subject} gets one EFA interface, because we do not know its instance type`, fix);
    nodes.networkInterfaces = poolInterfaces([0]);
  }
  const narrowed = nodes.efa || settings.availabilityZones !== undefined;
  const capacityTypes = capacityTypesOf(scope, settings);
  const requirements = allRequirements(types, narrowed ? nodes.zones : undefined, capacityTypes);
  const sensitive = settings.profile ? settings.profile === "training" : nodes.efa || nodes.accelerator !== undefined;
  return {
    ...nodes,
    ...selectorsOf(scope, nodes, requirements, cluster),
    kind: "nodePool",
    at: locateItems(nodes.at, "requirements", requirements, settings.requirements),
    // Apps follow what the pool can really launch, while its own labels and defaults stay as they always were.
    accelerator: nodes.accelerator ?? (instanceTypes.length > 0 ? undefined : findAllowedHardware(types).accelerator),
    isNew: runningInterfaces === undefined,
    nodeClass: name,
    usesAwsKarpenter: true,
    capacityTypes,
    capacityReservations: resolveReservations(scope, settings),
    placementGroup: nodes.placementGroup?.owned
      ? followZone(nodes.placementGroup.name, nodes.zones[0], cluster.running.places?.placementGroup(name))
      : nodes.placementGroup,
    startupTaints: resolveStartupTaints(scope, settings, nodes),
    terminationGracePeriod: settings.terminationGracePeriod,
    kubelet: resolveKubelet(scope, settings.kubelet),
    amiVersion: amiVersionOf(scope, name, settings, cluster),
    requirements,
    spot: requirements.some(({ key, values }) => key === CAPACITY_TYPE_LABEL && values?.includes("spot")),
    limits: limitsOf(scope, settings),
    expireAfter: settings.expireAfter ?? (sensitive ? "Never" : "720h"),
    disruption: disruptionOf(scope, settings, sensitive),
    weight: settings.weight,
    hugePages: findHugePages(nodes),
  };
}
