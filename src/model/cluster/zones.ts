import type { ClusterSettings } from "../config/schema";
import { defaultZones, REGIONS, zonesDifferByAccount } from "../facts/regions";
import { unique } from "../../base/data";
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
}

/** A Local Zone's name adds a place to its region's, as in us-west-2-lax-1a. */
export const isLocalZone = (zone: string): boolean => /\d-[a-z]+-\d+[a-z]$/.test(zone);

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

function listWrittenZones({ availabilityZones, nodeOnlyZones = [], vpc }: ClusterSettings): string[] | undefined {
  const withSubnets = Object.keys(vpc?.subnets?.private ?? {}).filter((zone) => !nodeOnlyZones.includes(zone));
  return availabilityZones ?? (withSubnets.length > 0 ? withSubnets.sort() : undefined);
}

/** False for a running cluster whose zones the config does not give. */
export const areZonesKnown = (settings: ClusterSettings): boolean =>
  settings.terraform !== false || listWrittenZones(settings) !== undefined;

export function resolveLocation(scope: ConfigLocation, settings: ClusterSettings): Location {
  const region = regionOf(scope, settings);
  const { nodeOnlyZones = [] } = settings;
  const written = listWrittenZones(settings);
  const zones = unique(written ?? defaultZones(region));
  const builds = settings.terraform !== false;
  const zonesKnown = areZonesKnown(settings);
  for (const [index, zone] of nodeOnlyZones.entries()) {
    const at = ["nodeOnlyZones", index];
    if (!zonesKnown || !zones.includes(zone)) continue;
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
  };
}
