// What node groups and node pools have in common.
import type { NodeGroupSettings, NodePoolSettings } from "../config/schema";
import { unique, type KeyPath } from "../../base/data";
import type { Position } from "../../base/located";
import { efaInterfaces, type Hardware } from "./hardware";
import { resolveLabels, resolveTaints } from "./labels";
import type { NodeSet, ResolvedNodes } from "./model";
import type { ConfigLocation } from "./config-location";
import { resolveTags } from "./tags";
import type { Location } from "./zones";

/** What nodes need to know of their cluster. */
export interface NodeCluster extends Location {
  name: string;
  kubernetesVersion: string;
  tags: Record<string, string>;
  /** False with `terraform: false`. */
  builds: boolean;
}

type Settings = NodeGroupSettings | NodePoolSettings;
type Shared = ResolvedNodes & Pick<NodeSet, "name" | "at" | "moreLabels">;

function zonesOf(
  scope: ConfigLocation,
  { availabilityZones, efa }: Settings,
  cluster: NodeCluster,
  ours: boolean,
): string[] {
  if (!availabilityZones) {
    if (!efa || !ours) return cluster.zones;
    const message = `${scope.subject} uses EFA but names no zone, so it takes ${cluster.firstZone}`;
    scope.warn(["efa"], message, "Set availabilityZones to one zone that offers its instance types.");
    return [cluster.firstZone];
  }
  const zones = unique(availabilityZones).sort();
  if (zones.length === 0)
    scope.error(["availabilityZones"], `${scope.subject} has no zone`, "List one, or remove the key.");
  return zones;
}

function volumeOf(settings: Settings, { accelerator }: Hardware): NodeSet["volume"] {
  const { volumeSize: size = accelerator ? 200 : 50, volumeType: type = "gp3" } = settings;
  return { size, type, iops: settings.volumeIops, throughput: settings.volumeThroughput };
}

/** Resolving sorts and extends the user's lists, so an item is looked up in the list as it is written. */
export function locateItems<T>(at: NodeSet["at"], key: string, resolved: T[], written: T[] = []): NodeSet["at"] {
  return (path: KeyPath): Position => {
    const [first, index] = path;
    if (first !== key || typeof index !== "number") return at(path);
    const found = written.indexOf(resolved[index] as T);
    return at(found < 0 ? [key] : [key, found]);
  };
}

export const listReservations = ({ capacityReservation = [] }: Settings): string[] =>
  unique([capacityReservation].flat()).sort();

function placementGroupOf(settings: Settings, ownName: string | undefined): NodeSet["placementGroup"] {
  const { placementGroup, efa } = settings;
  if (placementGroup !== undefined) return placementGroup ? { name: placementGroup, owned: false } : undefined;
  // Reserved capacity is already placed, and a new placement group would not match it.
  return efa && listReservations(settings).length === 0 && ownName ? { name: ownName, owned: true } : undefined;
}

export function resolveNodes(
  scope: ConfigLocation,
  kind: NodeSet["kind"],
  name: string,
  settings: Settings,
  hardware: Hardware,
  cluster: NodeCluster,
): Shared {
  const { efa = false, amiFamily = "al2023", preBootstrapCommands = [] } = settings;
  const instanceTypes = unique(settings.instanceTypes ?? []);
  // Without Terraform, a group only describes nodes that exist.
  const ours = cluster.builds || kind === "nodePool";
  const ownTemplate = ours && !("launchTemplate" in settings);
  if (preBootstrapCommands.length > 0 && amiFamily === "bottlerocket") {
    scope.error(["preBootstrapCommands"], "Bottlerocket has no shell to run commands in", "Use amiFamily: al2023.");
  }
  const devices = { efa, amiFamily, ...hardware };
  // A group's is named by the EKS module.
  const placementName = kind === "nodePool" ? `${cluster.name}-pool-${name}` : `${cluster.name}-${name}`;
  const taints = resolveTaints(hardware.accelerator, settings.taints);
  const atType = locateItems(scope.at, "instanceTypes", instanceTypes, settings.instanceTypes);
  return {
    ...devices,
    name,
    at: locateItems(atType, "taints", taints, settings.taints),
    instanceTypes,
    preBootstrapCommands,
    zones: zonesOf(scope, settings, cluster, ours),
    networkInterfaces: efa && ownTemplate ? efaInterfaces(kind, instanceTypes) : [],
    volume: volumeOf(settings, hardware),
    localStorage: settings.localStorage !== undefined,
    capacityReservation: listReservations(settings)[0],
    placementGroup: placementGroupOf(settings, cluster.builds && ownTemplate ? placementName : undefined),
    labels: ours ? resolveLabels(scope, devices, settings.labels, instanceTypes.length > 0) : (settings.labels ?? {}),
    moreLabels: false,
    taints,
    tags: ours ? resolveTags(cluster.tags, settings.tags) : {},
  };
}
