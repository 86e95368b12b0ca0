// The VPC, the service range and the API endpoint.
import type { ClusterSettings } from "../config/schema";
import { byText, sortedEntries, unique, type KeyPath } from "../../base/data";
import { aligned, formatCidr, isPrivate, overlaps, parseCidr, subnet, type Range } from "./cidr";
import type { ConfigLocation } from "./config-location";
import type { RunningPlaces } from "./model";
import type { NodeOnlySubnet, Terraform, Vpc } from "./terraform-model";
import { isLocalZone, type Location } from "./zones";

const DEFAULT_CIDR = "10.0.0.0/16";
const MOST_ZONES = 7;

function rangeAt(scope: ConfigLocation, path: KeyPath, cidr: string, widest: number, narrowest: number): Range {
  const range = parseCidr(cidr);
  if (range.prefix < widest || range.prefix > narrowest) {
    const size = range.prefix < widest ? "large" : "small";
    scope.error(path, `${cidr} is too ${size}`, `Use a range from /${widest} to /${narrowest}.`);
  } else if (aligned(range).start !== range.start) {
    scope.error(path, `${cidr} is not the start of its range`, `Write ${formatCidr(aligned(range))}.`);
  }
  return range;
}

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
  const range = rangeAt(scope, ["vpc", "cidr"], cidr, 16, 20);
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
  for (const [index, cidr] of privateCidrs.entries()) rangeAt(scope, [...at, index], cidr, 0, 32);
  if (endpoint.private === false && privateCidrs.length > 0 && scope.isOwn(at)) {
    scope.warn(
      at,
      "privateCidrs has no effect, because the private endpoint is off",
      "Set `private: true`, or remove it.",
    );
  }
  return unique(privateCidrs).sort();
}

function endpointOf(
  scope: ConfigLocation,
  { endpoint = {} }: ClusterSettings,
  vpc: Vpc,
): Omit<Terraform["endpoint"], "privateCidrs"> {
  const { public: open = true, private: inner = true, publicCidrs } = endpoint;
  if (!open && !inner) scope.error(["endpoint"], "both endpoints are off", "Turn on public, private or both.");
  if (!open || !publicCidrs) return { public: open, private: inner, publicCidrs: undefined };
  const at = ["endpoint", "publicCidrs"];
  if (publicCidrs.length === 0) {
    scope.error(at, "EKS reads an empty publicCidrs as anyone", "List a range, or set `public: false`.");
  }
  for (const [index, cidr] of publicCidrs.entries()) {
    if (!isPrivate(rangeAt(scope, [...at, index], cidr, 0, 32))) continue;
    scope.error([...at, index], `EKS refuses the private range ${cidr} here`, "List public addresses.");
  }
  if (!inner && !publicCidrs.includes("0.0.0.0/0")) {
    const message = "without the private endpoint, nodes join only if their NAT addresses are in publicCidrs";
    scope[vpc.kind === "new" ? "error" : "warn"](["endpoint", "private"], message, "Set `private: true`.");
  }
  return { public: open, private: inner, publicCidrs: unique(publicCidrs).sort() };
}

export function resolveNetwork(
  scope: ConfigLocation,
  settings: ClusterSettings,
  site: Site,
): Pick<Terraform, "vpc" | "endpoint" | "serviceCidr"> {
  const { vpc: written = {}, serviceCidr } = settings;
  const vpc = written.id ? existingVpc(scope, written.id, settings, site) : newVpc(scope, written, site);
  if (serviceCidr) {
    const range = rangeAt(scope, ["serviceCidr"], serviceCidr, 12, 24);
    if (!isPrivate(range)) {
      const fix = "Use part of 10.0.0.0/8, 172.16.0.0/12 or 192.168.0.0/16.";
      scope.error(["serviceCidr"], `EKS needs a private range for services, not ${serviceCidr}`, fix);
    } else if (vpc.kind === "new" && overlaps(range, parseCidr(vpc.cidr))) {
      scope.error(["serviceCidr"], `${serviceCidr} overlaps the VPC's ${vpc.cidr}`, "Choose ranges that are apart.");
    }
  }
  return {
    vpc,
    serviceCidr,
    endpoint: { ...endpointOf(scope, settings, vpc), privateCidrs: resolvePrivateCidrs(scope, settings) },
  };
}
