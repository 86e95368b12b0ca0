// The VPC, the service range and the API endpoint.
import type { ClusterSettings } from "../config/schema";
import { sortedEntries, unique, type KeyPath } from "../../base/data";
import { aligned, formatCidr, isPrivate, overlaps, parseCidr, subnet, type Range } from "./cidr";
import type { ConfigLocation } from "./config-location";
import type { Terraform, Vpc } from "./terraform-model";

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

function newVpc(scope: ConfigLocation, vpc: NonNullable<ClusterSettings["vpc"]>, zones: string[]): Vpc {
  const { cidr = DEFAULT_CIDR, natGateway = "per-zone" } = vpc;
  const range = rangeAt(scope, ["vpc", "cidr"], cidr, 16, 20);
  if (vpc.subnets) scope.error(["vpc", "subnets"], "subnets belong to an existing VPC", "Add vpc.id, or remove them.");
  if (zones.length > MOST_ZONES) {
    scope.error(["availabilityZones"], `a new VPC has room for ${MOST_ZONES} zones`, "List fewer.");
  }
  // Frozen. Pods take their addresses from the private subnets, so each gets an eighth; the rest share the last one.
  const cut = (bits: number, first: number): string[] =>
    zones.map((_, i) => formatCidr(subnet(range, bits, first + i)));
  return { kind: "new", cidr, natGateway, subnets: { private: cut(3, 0), public: cut(7, 112), intra: cut(7, 120) } };
}

function existingVpc(scope: ConfigLocation, id: string, { vpc = {} }: ClusterSettings, zones: string[]): Vpc {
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
  return { kind: "existing", id, private: Object.fromEntries(used), public: Object.fromEntries(sortedEntries(open)) };
}

function endpointOf(scope: ConfigLocation, { endpoint = {} }: ClusterSettings, vpc: Vpc): Terraform["endpoint"] {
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
  zones: string[],
): Pick<Terraform, "vpc" | "endpoint" | "serviceCidr"> {
  const { vpc: written = {}, serviceCidr } = settings;
  const vpc = written.id ? existingVpc(scope, written.id, settings, zones) : newVpc(scope, written, zones);
  if (serviceCidr) {
    const range = rangeAt(scope, ["serviceCidr"], serviceCidr, 12, 24);
    if (!isPrivate(range)) {
      const fix = "Use part of 10.0.0.0/8, 172.16.0.0/12 or 192.168.0.0/16.";
      scope.error(["serviceCidr"], `EKS needs a private range for services, not ${serviceCidr}`, fix);
    } else if (vpc.kind === "new" && overlaps(range, parseCidr(vpc.cidr))) {
      scope.error(["serviceCidr"], `${serviceCidr} overlaps the VPC's ${vpc.cidr}`, "Choose ranges that are apart.");
    }
  }
  return { vpc, serviceCidr, endpoint: endpointOf(scope, settings, vpc) };
}
