// The VPC, the service range and the API endpoint.
import type { ClusterSettings } from "../config/schema";
import { byText, sortedEntries, unique } from "../../base/data";
import { formatCidr, parseCidr, subnet, type Range } from "./cidr";
import type { ConfigLocation } from "./config-location";
import type { RunningPlaces } from "./model";
import type { NodeOnlySubnet, Terraform, Vpc } from "./terraform-model";
import { isLocalZone, type Location } from "./zones";

const DEFAULT_CIDR = "10.0.0.0/16";
const MOST_ZONES = 7;

interface Site extends Location {
  places: RunningPlaces | undefined;
}

// The layout is frozen. Pods take their addresses from the private subnets, so each gets an eighth; the rest share the last one.
const CUTS = { private: [3, 0], public: [7, 112], intra: [7, 120] } as const;

function cutSubnet(range: Range, kind: keyof typeof CUTS, slot: number): string {
  const [bits, first] = CUTS[kind];
  return formatCidr(subnet(range, bits, first + slot));
}

/** A zone keeps the slot that it has, and a new one takes the last that is free. */
function placeNodeOnlyZones(
  range: Range,
  { zones, nodeOnlyZones, places }: Site,
  perZoneNat: boolean,
): NodeOnlySubnet[] {
  const slots = Array.from({ length: MOST_ZONES }, (_, slot) => slot).slice(zones.length);
  const kept = nodeOnlyZones.map((zone) =>
    slots.find((slot) => cutSubnet(range, "private", slot) === places?.subnet(zone)),
  );
  const free = slots.filter((slot) => !kept.includes(slot));
  const subnets = nodeOnlyZones.map((zone, index) => {
    const slot = kept[index] ?? free.pop() ?? 0;
    // Most Local Zones have no NAT gateways.
    const natCidr = perZoneNat && !isLocalZone(zone) ? cutSubnet(range, "public", slot) : undefined;
    return { zone, cidr: cutSubnet(range, "private", slot), natCidr };
  });
  return subnets.sort((a, b) => byText(a.zone, b.zone));
}

function newVpc(scope: ConfigLocation, vpc: NonNullable<ClusterSettings["vpc"]>, site: Site): Vpc {
  const { zones, nodeOnlyZones } = site;
  const { cidr = DEFAULT_CIDR, natGateway = "per-zone" } = vpc;
  const range = parseCidr(cidr);
  if (vpc.subnets) scope.error(["vpc", "subnets"], "subnets belong to an existing VPC", "Add vpc.id, or remove them.");
  if (zones.length + nodeOnlyZones.length > MOST_ZONES) {
    scope.error(
      [zones.length > MOST_ZONES ? "availabilityZones" : "nodeOnlyZones"],
      `a new VPC has room for ${MOST_ZONES} zones`,
      "List fewer.",
    );
  }
  const cut = (kind: keyof typeof CUTS): string[] => zones.map((_, slot) => cutSubnet(range, kind, slot));
  return {
    kind: "new",
    cidr,
    natGateway,
    subnets: { private: cut("private"), public: cut("public"), intra: cut("intra") },
    nodeOnly: placeNodeOnlyZones(range, site, natGateway === "per-zone"),
  };
}

function existingVpc(scope: ConfigLocation, id: string, { vpc = {} }: ClusterSettings, site: Site): Vpc {
  const zones = [...site.zones, ...site.nodeOnlyZones];
  for (const key of ["cidr", "natGateway"]) {
    if (scope.isOwn(["vpc", key]) && key in vpc) {
      scope.error(["vpc", key], `${key} describes a new VPC, but vpc.id names an existing one`, "Remove one of them.");
    }
  }
  const { private: own = {}, public: open = {} } = vpc.subnets ?? {};
  const missing = zones.filter((zone) => !(zone in own));
  if (missing.length > 0) {
    const fix = `Add \`${missing[0]}: subnet-…\` under vpc.subnets.private.`;
    scope.error(["vpc", "id"], `${id} has no private subnet listed for ${missing.join(", ")}`, fix);
  }
  const used = sortedEntries(own).filter(([zone]) => zones.includes(zone));
  for (const [zone, subnetId] of used) {
    const [first] = used.find(([, other]) => other === subnetId) ?? [];
    if (first === zone) continue;
    const message = `${subnetId} is listed for both ${first} and ${zone}`;
    scope.error(["vpc", "subnets", "private", zone], message, "A subnet is in one zone. Give each zone its own.");
  }
  const pick = (wanted: string[]): Record<string, string> =>
    Object.fromEntries(used.filter(([zone]) => wanted.includes(zone)));
  return {
    kind: "existing",
    id,
    private: pick(site.zones),
    public: Object.fromEntries(sortedEntries(open)),
    nodeOnly: pick(site.nodeOnlyZones),
  };
}

function resolvePrivateCidrs(scope: ConfigLocation, { endpoint = {} }: ClusterSettings): string[] {
  const { privateCidrs = [] } = endpoint;
  const at = ["endpoint", "privateCidrs"];
  if (endpoint.private === false && privateCidrs.length > 0 && scope.isOwn(at)) {
    scope.warn(
      at,
      "privateCidrs has no effect, because the private endpoint is off",
      "Set `private: true`, or remove it.",
    );
  }
  return unique(privateCidrs).sort();
}

export function resolveNetwork(
  scope: ConfigLocation,
  settings: ClusterSettings,
  site: Site,
): Pick<Terraform, "vpc" | "endpoint" | "serviceCidr"> {
  const { vpc: written = {}, serviceCidr } = settings;
  const vpc = written.id ? existingVpc(scope, written.id, settings, site) : newVpc(scope, written, site);
  const { public: open = true, private: inner = true, publicCidrs } = settings.endpoint ?? {};
  return {
    vpc,
    serviceCidr,
    endpoint: {
      public: open,
      private: inner,
      publicCidrs: open && publicCidrs ? unique(publicCidrs).sort() : undefined,
      privateCidrs: resolvePrivateCidrs(scope, settings),
    },
  };
}
