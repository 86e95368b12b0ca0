import type { ClusterSettings } from "../config/schema";
import { defaultZones, REGIONS, zonesDifferByAccount } from "../facts/regions";
import { unique, type KeyPath } from "../../base/data";
import { nearest } from "../../base/nearest";
import type { ConfigLocation } from "./config-location";

export interface Location {
  region: string;
  /** Sorted, so that their order in the config never moves a subnet. */
  zones: string[];
  /** These have no control plane, and hold only the nodes that name them. They are in the config's order. */
  nodeOnlyZones: string[];
  /** Where EFA nodes go by default. */
  firstZone: string;
  /** False for a running cluster whose zones the config does not give. */
  zonesKnown: boolean;
}

/** A Local Zone's name adds a place to its region's, as in us-west-2-lax-1a. */
export const isLocalZone = (zone: string): boolean => /\d-[a-z]+-\d+[a-z]$/.test(zone);

export function checkZone(scope: ConfigLocation, path: KeyPath, zone: string, region: string): boolean {
  if (region === "" || (zone.startsWith(region) && /^[a-z-]/.test(zone.slice(region.length)))) return true;
  scope.error(path, `${zone} is not a zone of ${region}`, `Use a zone such as ${defaultZones(region)[0]}.`);
  return false;
}

function regionOf(scope: ConfigLocation, { region }: ClusterSettings): string {
  if (region === undefined) {
    scope.error([], `${scope.subject} has no region`, "Add `region: us-west-2`, here or under defaults.");
  } else if (!REGIONS.includes(region)) {
    const near = nearest(region, REGIONS);
    const fix = `${near ? `Did you mean ${near}? If not, check` : "Check"} its zones, and set the EFA plugin's image.repository.`;
    scope.warn(["region"], `${region} is not in our table of regions`, fix);
  }
  return region ?? "";
}

function checkControlPlaneZones(scope: ConfigLocation, { availabilityZones }: ClusterSettings, zones: string[]): void {
  const path = availabilityZones ? ["availabilityZones"] : ["vpc", "subnets", "private"];
  if (zones.length < 2) {
    const fix = "Add another. To keep nodes in one zone, set availabilityZones on their group or pool.";
    scope.error(path, "EKS needs subnets in at least two zones", fix);
  }
  for (const zone of zones.filter(isLocalZone)) {
    const message = `EKS refuses a control plane subnet in the Local Zone ${zone}`;
    scope.error([...path, availabilityZones?.indexOf(zone) ?? zone], message, "List it under nodeOnlyZones instead.");
  }
}

export function resolveLocation(scope: ConfigLocation, settings: ClusterSettings): Location {
  const region = regionOf(scope, settings);
  const { availabilityZones, nodeOnlyZones = [], vpc } = settings;
  availabilityZones?.forEach((zone, index) => checkZone(scope, ["availabilityZones", index], zone, region));
  for (const kind of ["private", "public"] as const) {
    const subnets = Object.keys(vpc?.subnets?.[kind] ?? {});
    for (const zone of subnets) checkZone(scope, ["vpc", "subnets", kind, zone], zone, region);
  }
  const withSubnets = Object.keys(vpc?.subnets?.private ?? {})
    .filter((zone) => !nodeOnlyZones.includes(zone))
    .sort();
  const written = availabilityZones ?? (withSubnets.length > 0 ? withSubnets : undefined);
  const zones = unique(written ?? defaultZones(region));
  const builds = settings.terraform !== false;
  const zonesKnown = builds || written !== undefined;
  if (builds) checkControlPlaneZones(scope, settings, zones);
  for (const [index, zone] of nodeOnlyZones.entries()) {
    const at = ["nodeOnlyZones", index];
    if (!checkZone(scope, at, zone, region) || !zonesKnown || !zones.includes(zone)) continue;
    const message = `${zone} is one of the control plane's zones (${zones.join(", ")}), where nodes can run already`;
    scope.error(at, message, "Remove it here. For a new cluster, you can instead set availabilityZones without it.");
  }
  if (builds && !written && zonesDifferByAccount(region)) {
    const fix = `Set availabilityZones to what \`aws ec2 describe-availability-zones --region ${region}\` lists.`;
    scope.warn(["region"], `the zones of ${region} differ by account, and ${zones.join(" and ")} are a guess`, fix);
  }
  return {
    region,
    zones: zones.toSorted(),
    nodeOnlyZones: unique(nodeOnlyZones),
    firstZone: zones[0] ?? "",
    zonesKnown,
  };
}
