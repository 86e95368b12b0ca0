// What node groups and node pools have in common.
import type { NodeGroupSettings, NodePoolSettings } from "../config/schema";
import { unique } from "../../base/data";
import { checkEfa, efaInterfaces, type Hardware } from "./hardware";
import { resolveLabels, resolveTaints } from "./labels";
import type { NodeGroup, NodePool, NodeSet } from "./model";
import type { ConfigLocation } from "./config-location";
import { resolveTags } from "./tags";
import { checkZone, type Location } from "./zones";

/** What nodes need to know of their cluster. */
export interface Surroundings extends Location {
  name: string;
  kubernetesVersion: string;
  tags: Record<string, string>;
  /** False with `terraform: false`. */
  builds: boolean;
}

type Settings = NodeGroupSettings | NodePoolSettings;
type Shared = Omit<Pick<NodeSet, keyof NodeGroup & keyof NodePool>, "kind" | "amiVersion">;

const SMALLEST_VOLUME = 20;
const IOPS_PER_GIB = { gp3: 500, io1: 50, io2: 1000 };

function zonesOf(
  scope: ConfigLocation,
  { availabilityZones, efa }: Settings,
  cluster: Surroundings,
  ours: boolean,
): string[] {
  if (!availabilityZones) {
    if (!efa || !ours) return cluster.zones;
    const message = `${scope.subject} uses EFA but names no zone, so it takes ${cluster.firstZone}`;
    scope.warn(["efa"], message, "Set availabilityZones to one zone that offers its instance types.");
    return [cluster.firstZone];
  }
  for (const [index, zone] of availabilityZones.entries()) {
    const at = ["availabilityZones", index];
    if (checkZone(scope, at, zone, cluster.region) && cluster.zonesKnown && !cluster.zones.includes(zone)) {
      scope.error(at, `the cluster has no subnet in ${zone}`, `Use one of ${cluster.zones.join(", ")}.`);
    }
  }
  const zones = unique(availabilityZones).sort();
  if (zones.length === 0)
    scope.error(["availabilityZones"], `${scope.subject} has no zone`, "List one, or remove the key.");
  if (efa && ours && zones.length > 1) {
    const message = `EFA traffic cannot cross zones, but ${scope.subject} spans ${zones.length}`;
    scope.error(["availabilityZones"], message, "Keep one zone, or make one group or pool for each.");
  }
  return zones;
}

function volumeOf(scope: ConfigLocation, settings: Settings, { accelerator }: Hardware): NodeSet["volume"] {
  const { volumeSize: size = accelerator ? 200 : 50, volumeType: type = "gp3" } = settings;
  const { volumeIops: iops, volumeThroughput: throughput } = settings;
  if (size < SMALLEST_VOLUME) {
    scope.error(["volumeSize"], `${size} GiB is smaller than the node image`, `Use at least ${SMALLEST_VOLUME}.`);
  }
  if (iops !== undefined && type === "gp2") scope.error(["volumeIops"], "gp2 has no IOPS setting", "Use gp3.");
  if (iops !== undefined && type !== "gp2" && iops > size * IOPS_PER_GIB[type]) {
    const fix = `Set volumeSize to at least ${Math.ceil(iops / IOPS_PER_GIB[type])}.`;
    scope.error(["volumeIops"], `${type} allows ${IOPS_PER_GIB[type]} IOPS for each GiB`, fix);
  }
  if (iops === undefined && type.startsWith("io")) scope.error(["volumeType"], `${type} needs volumeIops`, "Add it.");
  if (throughput !== undefined && type !== "gp3") {
    scope.error(["volumeThroughput"], `${type} has no throughput setting`, "Use gp3.");
  } else if (throughput !== undefined && throughput * 4 > (iops ?? 3000)) {
    const fix = `Set volumeIops to at least ${throughput * 4}.`;
    scope.error(["volumeThroughput"], "gp3 allows 1 MiB/s for every 4 IOPS", fix);
  }
  return { size, type, iops, throughput };
}

function placementGroupOf(settings: Settings, ownName: string | undefined): NodeSet["placementGroup"] {
  const { placementGroup, efa, capacityReservation } = settings;
  if (placementGroup !== undefined) return placementGroup ? { name: placementGroup, owned: false } : undefined;
  // Reserved capacity is already placed, and a new placement group would not match it.
  return efa && !capacityReservation && ownName ? { name: ownName, owned: true } : undefined;
}

export function resolveNodes(
  scope: ConfigLocation,
  kind: NodeSet["kind"],
  name: string,
  settings: Settings,
  hardware: Hardware,
  cluster: Surroundings,
): Shared {
  const { efa = false, amiFamily = "al2023", preBootstrapCommands = [] } = settings;
  const instanceTypes = unique(settings.instanceTypes ?? []);
  // Without Terraform, a group only describes nodes that exist.
  const ours = cluster.builds || kind === "nodePool";
  const ownTemplate = ours && !("launchTemplate" in settings);
  if (efa) checkEfa(scope, settings.instanceTypes ?? []);
  if (preBootstrapCommands.length > 0 && amiFamily === "bottlerocket") {
    scope.error(["preBootstrapCommands"], "Bottlerocket has no shell to run commands in", "Use amiFamily: al2023.");
  }
  const devices = { efa, amiFamily, ...hardware };
  // A group's is named by the EKS module.
  const placementName = kind === "nodePool" ? `${cluster.name}-pool-${name}` : `${cluster.name}-${name}`;
  return {
    ...devices,
    name,
    instanceTypes,
    preBootstrapCommands,
    zones: zonesOf(scope, settings, cluster, ours),
    networkInterfaces: efa && ownTemplate ? efaInterfaces(kind, instanceTypes) : [],
    volume: volumeOf(scope, settings, hardware),
    localStorage: settings.localStorage !== undefined,
    capacityReservation: settings.capacityReservation,
    placementGroup: placementGroupOf(settings, cluster.builds && ownTemplate ? placementName : undefined),
    labels: ours ? resolveLabels(scope, kind, devices, settings.labels) : (settings.labels ?? {}),
    taints: resolveTaints(scope, kind, hardware.accelerator, settings.taints),
    tags: ours ? resolveTags(scope, cluster.tags, settings.tags) : {},
  };
}
