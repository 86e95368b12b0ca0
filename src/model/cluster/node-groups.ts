import type { NodeGroupSettings } from "../config/schema";
import { unique } from "../../base/data";
import { findListedHardware } from "./hardware";
import type { NodeGroup } from "./model";
import { resolveNodes, type Surroundings } from "./nodes";
import type { ConfigLocation } from "./config-location";

// EKS allows 63 characters, and Terraform adds 27 so that a replacement can start beside the old group.
export const LONGEST_NAME = 36;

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
  if (group.name.length > LONGEST_NAME) {
    scope.error([], `the name of ${scope.subject} is too long for EKS`, `Use at most ${LONGEST_NAME} characters.`);
  }
  if (settings.launchTemplate) checkLaunchTemplate(scope, settings);
  if (Object.keys(group.update ?? {}).length > 1) {
    scope.error(["update"], "EKS takes maxUnavailable or maxUnavailablePercentage, not both", "Remove one.");
  }
}

export function resolveNodeGroup(
  parent: ConfigLocation,
  name: string,
  settings: NodeGroupSettings,
  cluster: Surroundings,
): NodeGroup {
  const scope = parent.within(["nodeGroups", name], `node group "${name}"`);
  const hardware = findListedHardware(settings.instanceTypes ?? []);
  const nodes = resolveNodes(scope, "nodeGroup", name, settings, hardware, cluster);
  const { launchTemplate, update = {} } = settings;
  const { minSize = 0, desiredSize = minSize, maxSize = Math.max(desiredSize, minSize, 1) } = settings;
  const group: NodeGroup = {
    ...nodes,
    kind: "nodeGroup",
    owned: cluster.builds,
    // The Terraform module adds a random ending to the name.
    eksName: cluster.builds ? undefined : name,
    kubernetesVersion: cluster.kubernetesVersion,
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
    update: Object.keys(update).length > 0 ? update : undefined,
    repair: settings.repair ?? false,
  };
  if (cluster.builds) checkBuildable(scope, group, settings);
  return group;
}
