// Traps in a cluster's zones, address ranges and API endpoint.
import { unique } from "../../base/data";
import type { Sourced } from "../../base/located";
import { aligned, contains, formatCidr, isCidr, isPrivate, overlaps, parseCidr } from "../../model/cluster/cidr";
import type { DescribedFoundation, DescribedNetwork } from "../../model/cluster/foundation";
import { isLocalZone } from "../../model/cluster/zones";
import { defaultZones } from "../../model/facts/regions";
import { bindRule, type Verdict } from "./verdict";

const say = bindRule("cluster-network");

export function* judgeZones({ zones, region }: DescribedFoundation): Generator<Verdict> {
  for (const { value: zone, at, subnets } of zones) {
    if (region && !(zone.startsWith(region) && /^[a-z-]/.test(zone.slice(region.length)))) {
      const fix = `Use a zone such as ${defaultZones(region)[0]}.`;
      yield say(subnets?.leavesOthers ? "hazard" : "failure", at, `${zone} is not a zone of ${region}`, fix);
    } else if (subnets && !subnets.zones.includes(zone)) {
      const { selectedBy, leavesOthers } = subnets;
      yield bindRule("node-zone")(
        leavesOthers ? "hazard" : "gap",
        at,
        `the cluster has no subnet in ${zone}${selectedBy ? ` that ${selectedBy} selects` : ""}`,
        `Use one of ${subnets.zones.join(", ")}, or ${selectedBy ? "select a subnet there" : "add it to nodeOnlyZones"}.`,
      );
    }
  }
}

function* judgeControlPlane({ controlPlaneZones }: DescribedNetwork): Generator<Verdict> {
  if (!controlPlaneZones) return;
  const { value: zones, at } = controlPlaneZones;
  if (unique(zones.map(({ value }) => value)).length < 2) {
    const fix = "Add another. To keep nodes in one zone, set availabilityZones on their group or pool.";
    yield say("failure", at, "EKS needs subnets in at least two zones", fix);
  }
  for (const zone of zones.filter(({ value }) => isLocalZone(value))) {
    const message = `EKS refuses a control plane subnet in the Local Zone ${zone.value}`;
    yield say("failure", zone.at, message, "List it under nodeOnlyZones instead.");
  }
}

/** `usable` is the narrowest range that our layout of subnets can use. */
function* judgeRange(cidr: Sourced<string>, widest = 0, narrowest = 32, usable = narrowest): Generator<Verdict> {
  const { value, at } = cidr;
  const range = parseCidr(value);
  if (!isCidr(value)) {
    yield say("failure", at, `${value} is not an IPv4 range`, "Write one such as 203.0.113.7/32.");
  } else if (range.prefix < widest || range.prefix > usable) {
    const severity = range.prefix >= widest && range.prefix <= narrowest ? "convention" : "failure";
    const message = `${value} is too ${range.prefix < widest ? "large" : "small"}`;
    yield say(severity, at, message, `Use a range from /${widest} to /${usable}.`);
  } else if (aligned(range).start !== range.start) {
    yield say("failure", at, `${value} is not the start of its range`, `Write ${formatCidr(aligned(range))}.`);
  }
}

function* judgeSubnets({ subnetCidrs, vpcCidrs }: DescribedNetwork): Generator<Verdict> {
  for (const [index, subnet] of subnetCidrs.entries()) {
    yield* judgeRange(subnet, 16, 28);
    const { value, at } = subnet;
    const range = parseCidr(value);
    const other = subnetCidrs.slice(0, index).find((earlier) => overlaps(range, parseCidr(earlier.value)));
    if (other) {
      yield say("failure", at, `the subnet ${value} overlaps ${other.value}`, "Choose ranges that are apart.");
    } else if (isCidr(value) && vpcCidrs && !vpcCidrs.some((cidr) => contains(parseCidr(cidr), range))) {
      yield say("gap", at, `the subnet ${value} is outside the VPC`, `Use a part of ${vpcCidrs.join(" or ")}.`);
    }
  }
}

/** Some accounts' clusters have their services in this range, which EKS's reference does not list. */
const SHARED_SPACE = parseCidr("100.64.0.0/10");

function* judgeServiceRange({ serviceCidr, vpcCidrs = [] }: DescribedNetwork): Generator<Verdict> {
  if (!serviceCidr) return;
  yield* judgeRange(serviceCidr, 12, 24);
  const { value, at } = serviceCidr;
  const range = parseCidr(value);
  const overlapped = vpcCidrs.find((cidr) => overlaps(range, parseCidr(cidr)));
  if (isCidr(value) && !isPrivate(range)) {
    const severity = contains(SHARED_SPACE, range) ? "convention" : "failure";
    const fix = "Use part of 10.0.0.0/8, 172.16.0.0/12 or 192.168.0.0/16.";
    yield say(severity, at, `EKS needs a private range for services, not ${value}`, fix);
  } else if (overlapped) {
    yield say("failure", at, `${value} overlaps the VPC's ${overlapped}`, "Choose ranges that are apart.");
  }
}

function* judgeEndpoint({ endpoint, vpcCidr }: DescribedNetwork): Generator<Verdict> {
  const refuse = bindRule("cluster-endpoint");
  const { publicCidrs } = endpoint;
  if (endpoint.public === false && endpoint.private === false) {
    yield refuse("failure", endpoint.at(), "both endpoints are off", "Turn on public, private or both.");
  }
  if (!endpoint.public || !publicCidrs) return;
  if (publicCidrs.value.length === 0) {
    const fix = "List a range, or set `public: false`.";
    yield refuse("hazard", publicCidrs.at, "EKS reads an empty publicCidrs as anyone", fix);
  }
  for (const cidr of publicCidrs.value) {
    yield* judgeRange(cidr);
    if (!isPrivate(parseCidr(cidr.value))) continue;
    yield refuse("failure", cidr.at, `EKS refuses the private range ${cidr.value} here`, "List public addresses.");
  }
  if (endpoint.private === false && !publicCidrs.value.some(({ value }) => value === "0.0.0.0/0")) {
    const message = "without the private endpoint, nodes join only if their NAT addresses are in publicCidrs";
    yield refuse(vpcCidr ? "hazard" : "doubt", endpoint.at("private"), message, "Set `private: true`.");
  }
}

export function* judgeNetwork({ network }: DescribedFoundation): Generator<Verdict> {
  if (!network) return;
  yield* judgeControlPlane(network);
  if (network.vpcCidr) yield* judgeRange(network.vpcCidr, 16, 28, 20);
  yield* judgeSubnets(network);
  yield* judgeServiceRange(network);
  yield* judgeEndpoint(network);
  for (const cidr of network.admittedCidrs) yield* judgeRange(cidr);
}
