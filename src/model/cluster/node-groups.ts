import type { NodeGroupSettings } from "../config/schema";
import { unique } from "../../base/data";
import { resolveHardware } from "./hardware";
import type { NodeGroup } from "./model";
import { resolveNodes, type Surroundings } from "./nodes";
import type { ConfigLocation } from "./config-location";
import { minorOf } from "../../base/versions";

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

function sizesOf(
  scope: ConfigLocation,
  settings: NodeGroupSettings,
): Pick<NodeGroup, "minSize" | "desiredSize" | "maxSize"> {
  const { minSize = 0, desiredSize = minSize, maxSize = Math.max(desiredSize, minSize, 1) } = settings;
  const refuse = (low: string, least: number, high: string, most: number): void =>
    scope.error(
      [scope.isWritten([low]) ? low : high],
      `${scope.subject} has ${low} ${least}, which is above its ${high} of ${most}`,
      "Keep minSize <= desiredSize <= maxSize.",
    );
  if (minSize > maxSize) refuse("minSize", minSize, "maxSize", maxSize);
  else if (desiredSize > maxSize) refuse("desiredSize", desiredSize, "maxSize", maxSize);
  else if (minSize > desiredSize) refuse("minSize", minSize, "desiredSize", desiredSize);
  return { minSize, desiredSize, maxSize };
}

function checkLaunchTemplate(scope: ConfigLocation, settings: NodeGroupSettings): void {
  if (!settings.launchTemplate?.id) scope.error(["launchTemplate"], `launchTemplate needs "id"`, "Add `id: lt-…`.");
  for (const key of IN_LAUNCH_TEMPLATE) {
    if (settings[key] === undefined || settings[key] === false) continue;
    const message = `${key} has no effect, because ${scope.subject} has a launchTemplate`;
    scope.error([key], message, "Set it in that template, and remove it here.");
  }
}

function checkCapacity(scope: ConfigLocation, group: NodeGroup): void {
  const { capacityType, capacityReservation, launchTemplate, instanceTypes, zones } = group;
  if (capacityType === "capacity-block" && !capacityReservation && !launchTemplate) {
    scope.error(["capacityType"], "a capacity block needs its reservation", "Add `capacityReservation: cr-…`.");
  }
  if (!capacityReservation) return;
  if (capacityType === "spot") {
    scope.error(["capacityType"], "spot instances cannot use a reservation", "Use on-demand or capacity-block.");
  }
  if (instanceTypes.length > 1) {
    scope.error(["instanceTypes"], "a reservation holds one instance type", "List only that one.");
  }
  if (zones.length > 1 && !group.efa) {
    scope.error(["capacityReservation"], "a reservation is in one zone", "Set availabilityZones to that zone.");
  }
}

function checkAmiVersion(scope: ConfigLocation, { amiVersion, amiFamily }: NodeGroup, kubernetes: string): void {
  if (amiVersion === undefined) return;
  const [pattern, example] =
    amiFamily === "al2023"
      ? [/^1\.\d+\.\d+-\d{8}$/, `${kubernetes}.2-20260724`]
      : [/^\d+\.\d+\.\d+-\w+$/, "1.52.0-b7ac6e1a"];
  if (!pattern.test(amiVersion)) {
    scope.error(["amiVersion"], `${amiVersion} is not a node group's release version`, `Write one like ${example}.`);
  } else if (amiFamily === "al2023" && minorOf(amiVersion) !== kubernetes) {
    const message = `${amiVersion} is an image for Kubernetes ${minorOf(amiVersion)}, but the cluster runs ${kubernetes}`;
    scope.error(["amiVersion"], message, `Use a ${kubernetes} release.`);
  }
}

function checkBuildable(
  scope: ConfigLocation,
  group: NodeGroup,
  settings: NodeGroupSettings,
  cluster: Surroundings,
): void {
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
  checkCapacity(scope, group);
  checkAmiVersion(scope, group, cluster.kubernetesVersion);
}

export function resolveNodeGroup(
  parent: ConfigLocation,
  name: string,
  settings: NodeGroupSettings,
  cluster: Surroundings,
): NodeGroup {
  const scope = parent.within(["nodeGroups", name], `node group "${name}"`);
  const hardware = resolveHardware(scope, settings.instanceTypes ?? []);
  const nodes = resolveNodes(scope, "nodeGroup", name, settings, hardware, cluster);
  const { launchTemplate, update = {} } = settings;
  const group: NodeGroup = {
    ...nodes,
    ...sizesOf(scope, settings),
    kind: "nodeGroup",
    amiType: amiTypeOf(nodes),
    amiVersion: settings.amiVersion,
    capacityType: settings.capacityType ?? "on-demand",
    launchTemplate: launchTemplate && { id: launchTemplate.id ?? "", version: launchTemplate.version },
    roleName: `${cluster.name}-node-${name}`,
    iamPolicies: unique(settings.iamPolicies ?? []).sort(),
    update: Object.keys(update).length > 0 ? update : undefined,
    repair: settings.repair ?? false,
  };
  if (cluster.builds) checkBuildable(scope, group, settings, cluster);
  return group;
}
