// The subnets that a cluster's Terraform creates, and those that an input such as `subnet_ids` takes.
import type { KeyPath } from "../../base/data";
import { findReferent, formulaOf, isUnknown, isVpcModule, textOf, valueAt } from "../terraform";
import type { ClusterTerraform, Instance, RootModule, Value } from "../terraform";

export const SUBNET_TIERS = ["private", "public", "intra", "database", "elasticache", "redshift"];

export interface Subnet {
  /** The VPC module's call, or the `aws_subnet`. */
  maker: Instance;
  /** Which of the VPC module's lists holds it. */
  tier: string | undefined;
  /** Undefined for a zone that only a plan can tell, or that is given by its id. */
  zone: string | undefined;
  /** Two subnets that differ in this are in two zones. */
  zoneKey: string | undefined;
  /** Where its zone is written, in its maker. */
  zonePath: KeyPath;
}

export const isZoneName = (text: string | undefined): text is string =>
  /^[a-z]{2,4}(-[a-z]+)+-\d+(-[a-z]+-\d+)?[a-z]$/.test(text ?? "");

function describeSubnet(maker: Instance, tier: string | undefined, zonePath: KeyPath): Subnet {
  const written = maker.get(...zonePath);
  const zone = textOf(written);
  const isListed = isUnknown(written) && /^data\.aws_availability_zones\.[\w.-]+\[\d+\]$/.test(written.formula);
  const zoneKey = isListed ? formulaOf(written) : zone;
  return { maker, tier, zone: isZoneName(zone) ? zone : undefined, zoneKey, zonePath };
}

/** The module goes round its zones when there are more ranges than zones. */
function describeModuleSubnet(vpc: Instance, tier: string, index: number): Subnet {
  const zones = vpc.get("azs");
  return describeSubnet(vpc, tier, ["azs", Array.isArray(zones) && zones.length > 0 ? index % zones.length : index]);
}

/** Undefined when their number is unknown. */
export function listTierSubnets(vpc: Instance, tier: string): Subnet[] | undefined {
  const ranges = vpc.get(`${tier}_subnets`) ?? [];
  return Array.isArray(ranges) ? ranges.map((_, index) => describeModuleSubnet(vpc, tier, index)) : undefined;
}

export const describeResourceSubnet = (subnet: Instance): Subnet =>
  describeSubnet(subnet, undefined, ["availability_zone"]);

function findSubnet(root: RootModule, id: Value, from: Instance): Subnet | undefined {
  const { instance, attribute = "" } = findReferent(root, id, from) ?? {};
  if (instance?.type === "aws_subnet") return describeResourceSubnet(instance);
  const [, tier, index] = /^([a-z]+)_subnets\[(\d+)\]$/.exec(attribute) ?? [];
  return instance && tier && isVpcModule(instance.source)
    ? describeModuleSubnet(instance, tier, Number(index))
    : undefined;
}

/** Undefined unless each of them is one that the Terraform creates. `from` is the block that has the input. */
export function findSubnets(root: RootModule, ids: Value | undefined, from: Instance): Subnet[] | undefined {
  if (!Array.isArray(ids) || ids.length === 0) return undefined;
  const subnets = ids.map((id) => findSubnet(root, id, from));
  return subnets.every((subnet) => subnet !== undefined) ? subnets : undefined;
}

/** The call of the VPC module, or the `aws_vpc`, that the cluster is in. */
export function findVpc({ root, eks }: ClusterTerraform): Instance | undefined {
  const { instance } = findReferent(root, eks.get("vpc_id"), eks) ?? {};
  return instance && (instance.type === "aws_vpc" || isVpcModule(instance.source)) ? instance : undefined;
}

/** A tag's value on a subnet. Undefined when it is certain that the subnet lacks it. */
export function readSubnetTag({ maker, tier, zone }: Subnet, key: string): Value | undefined {
  if (tier === undefined) return maker.get("tags", key);
  const perZone = maker.get(`${tier}_subnet_tags_per_az`);
  const own = perZone !== undefined && zone === undefined ? maker.get("azs") : valueAt(perZone, zone ?? "", key);
  return own ?? maker.get(`${tier}_subnet_tags`, key) ?? maker.get("tags", key);
}
