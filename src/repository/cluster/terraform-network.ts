// A cluster's zones, address ranges and endpoint, read from its Terraform.
import type { Sourced } from "../../base/located";
import type { DescribedNetwork, ZoneUse } from "../../model/cluster/foundation";
import { isCidr } from "../../model/cluster/cidr";
import { findReferent, textsOf, type ClusterTerraform, type Instance } from "../terraform";
import { listKnownItems, listResources, openModule, readSwitch, readText, readTexts } from "./terraform-module";
import type { ModuleInputs } from "./terraform-module";
import { findSubnets, findVpc, isZoneName, SUBNET_TIERS, type Subnet } from "./terraform-subnets";

function findControlPlaneSubnets({ root, eks }: ClusterTerraform): Sourced<Subnet[] | undefined> {
  const own = eks.get("control_plane_subnet_ids") ?? [];
  const input = Array.isArray(own) && own.length === 0 ? "subnet_ids" : "control_plane_subnet_ids";
  return { value: findSubnets(root, eks.get(input), eks), at: eks.at(input) };
}

function readControlPlaneZones(terraform: ClusterTerraform): DescribedNetwork["controlPlaneZones"] {
  const { eks } = terraform;
  // A local cluster on Outposts has one zone.
  if (eks.get("outpost_config") !== undefined) return undefined;
  const { value: subnets, at } = findControlPlaneSubnets(terraform);
  const ids = eks.get("control_plane_subnet_ids") ?? eks.get("subnet_ids");
  if (Array.isArray(ids) && ids.length === 1) return { value: [{ value: subnets?.[0]?.zone ?? "", at }], at };
  if (!subnets?.every(({ zoneKey }) => zoneKey !== undefined)) return undefined;
  return { value: subnets.map(({ zoneKey = "" }) => ({ value: zoneKey, at })), at };
}

export function listSubnetResources(terraform: ClusterTerraform, vpc: Instance | undefined): Instance[] {
  return listResources(terraform, "aws_subnet").filter(
    (one) => vpc && one.certain && findReferent(terraform.root, one.get("vpc_id"), one)?.instance === vpc,
  );
}

function readRanges(terraform: ClusterTerraform): Pick<DescribedNetwork, "vpcCidr" | "vpcCidrs" | "subnetCidrs"> {
  const vpc = findVpc(terraform);
  if (!vpc || vpc.get("create_vpc") === false) return { vpcCidr: undefined, vpcCidrs: undefined, subnetCidrs: [] };
  const vpcCidr = vpc.get("ipv4_ipam_pool_id") ? undefined : (readText(vpc, "cidr") ?? readText(vpc, "cidr_block"));
  const associated = listResources(terraform, "aws_vpc_ipv4_cidr_block_association").map(
    (one) => one.get("cidr_block") ?? null,
  );
  const [inModule, apart] = [textsOf(vpc.get("secondary_cidr_blocks") ?? []), textsOf(associated)];
  return {
    vpcCidr,
    vpcCidrs:
      vpcCidr && isCidr(vpcCidr.value) && inModule && apart ? [vpcCidr.value, ...inModule, ...apart] : undefined,
    subnetCidrs: [
      ...SUBNET_TIERS.flatMap((tier) => readTexts(vpc, `${tier}_subnets`)),
      ...listSubnetResources(terraform, vpc).flatMap((one) => readText(one, "cidr_block") ?? []),
    ],
  };
}

function listAdmittedCidrs(eks: ModuleInputs): Sourced<string>[] {
  return ["security_group_additional_rules", "node_security_group_additional_rules"].flatMap((input) =>
    listKnownItems(eks.get(input)).flatMap(([key]) => readTexts(eks, input, key, "cidr_blocks")),
  );
}

export function readNetwork(terraform: ClusterTerraform): DescribedNetwork {
  const eks = openModule(terraform.eks);
  const input = "endpoint_public_access_cidrs";
  const publicCidrs = readTexts(eks, input).filter(({ value }) => !value.includes(":"));
  const isWhollyRead = textsOf(eks.get(input))?.length === publicCidrs.length;
  return {
    ...readRanges(terraform),
    controlPlaneZones: readControlPlaneZones(terraform),
    serviceCidr: eks.get("service_ipv4_cidr") === "" ? undefined : readText(eks, "service_ipv4_cidr"),
    admittedCidrs: listAdmittedCidrs(eks),
    endpoint: {
      public: readSwitch(eks, "endpoint_public_access", false),
      private: readSwitch(eks, "endpoint_private_access", true),
      publicCidrs: isWhollyRead ? { value: publicCidrs, at: eks.at(input) } : undefined,
      at: () => eks.at("endpoint_private_access"),
    },
  };
}

/** The zones that the cluster's VPC has subnets in. */
export function listVpcZones(terraform: ClusterTerraform): ZoneUse[] {
  const vpc = findVpc(terraform);
  const apart = listSubnetResources(terraform, vpc).flatMap((one) => readText(one, "availability_zone") ?? []);
  return [...(vpc ? readTexts(vpc, "azs") : []), ...apart].filter(({ value }) => isZoneName(value));
}
