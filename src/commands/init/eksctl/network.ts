import { defaultZones } from "../../../model/facts/regions";
import { unique } from "../../../base/data";
import { DEFAULT_OF_EKSCTL, OPTIONAL, type Draft } from "./draft";
import { takeIf, textsOf, type Field } from "./field";

const ZONE = /^[a-z]{2,4}(?:-[a-z]+)+-\d+[a-z]$/;

/** A subnet is keyed by its zone, or by a name with the zone beside it. */
const zoneOf = (subnet: Field): string | undefined =>
  subnet.get("az").text() ?? (ZONE.test(subnet.key) ? subnet.key : undefined);

const subnetsOf = (root: Field, ...kinds: string[]): Field[] =>
  kinds.flatMap((kind) => root.get("vpc", "subnets", kind).entries());

/** The zone of a subnet that a node group names, by its key or its id. */
export function zoneOfSubnet(root: Field, name: string | undefined): string | undefined {
  const subnet = subnetsOf(root, "private", "public").find((one) => one.key === name || one.get("id").text() === name);
  return subnet && zoneOf(subnet);
}

function importSubnets(root: Field, vpc: Draft, kind: "private" | "public"): void {
  const seen = new Set<string>();
  for (const subnet of subnetsOf(root, kind)) {
    const [zone, id] = [zoneOf(subnet), subnet.get("id")];
    if (!zone || !id.text()) {
      const lacking = id.text() ? "zone" : "id";
      if (kind === "private" && !vpc.existing) {
        const fix = `Give it both \`id\` and \`az\`; \`aws ec2 describe-subnets\` shows them.`;
        throw subnet.refusal(`has no ${lacking}, which only AWS could tell us`, fix);
      }
      subnet.leave(`it has no ${lacking}`);
    } else if (seen.has(zone)) subnet.leave(`the cluster has one ${kind} subnet in each zone`);
    else {
      seen.add(zone);
      vpc.within("subnets", kind).text(zone, id);
      subnet.get("az").take();
      if (subnet.get("cidr").value) subnet.get("cidr").leave("the subnet exists, and its id is enough");
    }
  }
}

function importExistingVpc(root: Field, cluster: Draft): void {
  const [field, vpc] = [root.get("vpc"), cluster.within("vpc")];
  if (!cluster.existing && !field.get("id").text()) {
    throw field.refusal("names subnets, but not their VPC", "Add vpc.id.");
  }
  if (!cluster.existing && subnetsOf(root, "private").length === 0) {
    throw field.refusal(
      "has no private subnets, and nodes are always private",
      "List two or more under vpc.subnets.private.",
    );
  }
  vpc.text("id", field.get("id"));
  importSubnets(root, vpc, "private");
  importSubnets(root, vpc, "public");
  for (const key of ["cidr", "nat"])
    if (field.get(key).value) field.get(key).leave("the VPC exists, and is not changed");
}

function importNewVpc(root: Field, cluster: Draft): void {
  const [field, vpc] = [root.get("vpc"), cluster.within("vpc")];
  if (field.get("cidr").value) vpc.text("cidr", field.get("cidr"), OPTIONAL);
  else vpc.set("cidr", "192.168.0.0/16", undefined, DEFAULT_OF_EKSCTL);
  const gateway = field.get("nat", "gateway");
  const mode = gateway.text()?.toLowerCase();
  if (!mode) vpc.set("natGateway", "single", undefined, DEFAULT_OF_EKSCTL);
  else if (mode === "single" || mode === "highlyavailable")
    vpc.set("natGateway", mode === "single" ? mode : "per-zone", gateway);
  else gateway.leave("private nodes need a NAT gateway, so each zone gets one");
  if (field.get("subnets").value)
    field.get("subnets").leave("a new VPC's subnets are cut from its range; only their zones are kept");
}

/** `used` are the zones that node groups name, which the cluster must have too. */
function importZones(root: Field, cluster: Draft, region: string, used: string[], hasVpc: boolean): void {
  const listed = root.get("availabilityZones");
  if (textsOf(listed).length > 0) return cluster.list("availabilityZones", listed);
  if (hasVpc || cluster.existing) return;
  const ofSubnets = subnetsOf(root, "private", "public").flatMap((subnet) => zoneOf(subnet) ?? []);
  const wanted = unique([...ofSubnets, ...used]).filter((zone) => ZONE.test(zone) && zone.startsWith(region));
  const usual = defaultZones(region);
  if (ofSubnets.length === 0 && wanted.every((zone) => usual.includes(zone))) return;
  const count = Math.max(wanted.length, ofSubnets.length > 0 ? 2 : usual.length);
  const zones = unique([...wanted, ...usual])
    .slice(0, count)
    .sort();
  cluster.set("availabilityZones", zones, undefined, { comment: "those that the subnets and node groups need" });
}

function importEndpoint(root: Field, endpoint: Draft): void {
  const [access, isolated] = [root.get("vpc", "clusterEndpoints"), root.get("privateCluster", "enabled")];
  takeIf(isolated, false);
  if (isolated.flag()) {
    endpoint.set("public", false, undefined, { comment: "from privateCluster" });
    isolated.leave(
      "the API endpoint is private, but nodes and Flux reach the internet through NAT, with no VPC endpoints",
    );
    takeIf(access.get("publicAccess"), false);
  } else endpoint.flag("public", access.get("publicAccess"));
  endpoint.flag("private", access.get("privateAccess"), OPTIONAL);
  endpoint.list("publicCidrs", root.get("vpc", "publicAccessCIDRs"));
}

export function importNetwork(root: Field, cluster: Draft, region: string, usedZones: string[]): void {
  const ids = [root.get("vpc"), ...subnetsOf(root, "private", "public")].map((field) => field.get("id").text());
  const hasVpc = ids.some(Boolean);
  importZones(root, cluster, region, usedZones, hasVpc);
  if (hasVpc) importExistingVpc(root, cluster);
  if (cluster.existing) return;
  if (!hasVpc) importNewVpc(root, cluster);
  importEndpoint(root, cluster.within("endpoint"));
  takeIf(root.get("vpc", "autoAllocateIPv6"), false);
  takeIf(root.get("vpc", "controlPlaneOnPrivateSubnets"), true);
  const family = root.get("kubernetesNetworkConfig", "ipFamily");
  if (family.text()?.toLowerCase() === "ipv4") family.take();
  cluster.text("serviceCidr", root.get("kubernetesNetworkConfig", "serviceIPv4CIDR"));
}
