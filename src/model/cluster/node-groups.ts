import type { NodeGroupSettings } from "../config/schema";
import { unique } from "../../base/data";
import { findListedHardware } from "./hardware";
import type { NodeGroup } from "./model";
import { resolveNodes, type NodeCluster } from "./nodes";
import type { ConfigLocation } from "./config-location";

const IN_LAUNCH_TEMPLATE = [
  "volumeSize",
  "volumeType",
  "volumeIops",
  "volumeThroughput",
  "localStorage",
  "placementGroup",
  "capacityReservation",
  "preBootstrapCommands",
] as const;

function amiTypeOf({
  amiFamily,
  architecture,
  accelerator,
}: Pick<NodeGroup, "amiFamily" | "architecture" | "accelerator">): string {
  const processor = architecture === "arm64" ? "ARM_64" : "x86_64";
  // Bottlerocket's standard image holds the Neuron driver.
  if (amiFamily === "bottlerocket") return `BOTTLEROCKET_${processor}${accelerator === "nvidia" ? "_NVIDIA" : ""}`;
  return `AL2023_${processor}_${accelerator?.toUpperCase() ?? "STANDARD"}`;
}

function checkLaunchTemplate(scope: ConfigLocation, settings: NodeGroupSettings): void {
  if (!settings.launchTemplate?.id) scope.error(["launchTemplate"], `launchTemplate needs "id"`, "Add `id: lt-…`.");
  for (const key of IN_LAUNCH_TEMPLATE) {
    if (settings[key] === undefined || settings[key] === false) continue;
    const message = `${key} has no effect, because ${scope.subject} has a launchTemplate`;
    scope.error([key], message, "Set it in that template, and remove it here.");
  }
}

function checkBuildable(scope: ConfigLocation, group: NodeGroup, settings: NodeGroupSettings): void {
  if (group.instanceTypes.length === 0) {
    scope.error([], `${scope.subject} has no instanceTypes`, "Add `instanceTypes: [m6i.large]`.");
  }
  if (settings.launchTemplate) checkLaunchTemplate(scope, settings);
}

/** This is the EKS module's default, which it drops as soon as any update setting is given. */
const DEFAULT_PACE = { maxUnavailablePercentage: 33 };

function resolveUpdate({ update = {}, capacityReservation, capacityType }: NodeGroupSettings): NodeGroup["update"] {
  // By default EKS starts the new nodes first, for which a full reservation has no room.
  const isReserved = capacityReservation !== undefined || capacityType === "capacity-block";
  const { strategy = isReserved ? "minimal" : undefined, ...pace } = update;
  const hasPace = Object.keys(pace).length > 0;
  return hasPace || strategy ? { ...(hasPace ? pace : DEFAULT_PACE), strategy } : undefined;
}

export function resolveNodeGroup(
  parent: ConfigLocation,
  name: string,
  settings: NodeGroupSettings,
  cluster: NodeCluster,
): NodeGroup {
  const scope = parent.within(["nodeGroups", name], `node group "${name}"`);
  const hardware = findListedHardware(settings.instanceTypes ?? []);
  const nodes = resolveNodes(scope, "nodeGroup", name, settings, hardware, cluster);
  const { launchTemplate, kubernetesVersion: heldVersion } = settings;
  const { minSize = 0, desiredSize = minSize, maxSize = Math.max(desiredSize, minSize, 1) } = settings;
  const group: NodeGroup = {
    ...nodes,
    kind: "nodeGroup",
    owned: cluster.builds,
    // The Terraform module adds a random ending to the name.
    eksName: cluster.builds ? undefined : name,
    namePrefix: cluster.builds ? name : undefined,
    kubernetesVersion: heldVersion ?? cluster.kubernetesVersion,
    heldVersion,
    followsLatestAmi: false,
    minSize,
    desiredSize,
    maxSize,
    amiType: amiTypeOf(nodes),
    amiVersion: settings.amiVersion,
    capacityType: settings.capacityType ?? "on-demand",
    launchTemplate: launchTemplate && { id: launchTemplate.id ?? "", version: launchTemplate.version },
    roleName: `${cluster.name}-node-${name}`,
    iamPolicies: unique(settings.iamPolicies ?? []).sort(),
    update: resolveUpdate(settings),
    repair: settings.repair ?? false,
  };
  if (cluster.builds) checkBuildable(scope, group, settings);
  return group;
}
