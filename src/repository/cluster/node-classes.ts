// What an EC2NodeClass asks of AWS, and which of the Terraform's subnets and security groups it selects.
import { dig, listAt, mapAt, textAt, type KeyPath } from "../../base/data";
import type { Position } from "../../base/located";
import { all, any, type Truth } from "../../model/cluster/truth";
import { isUnknown, textOf, type ClusterTerraform, type Value } from "../terraform";
import { isNodeClass, type PlacedObject } from "./node-pools";
import { listResources, openModule } from "./terraform-module";
import { listSubnetResources } from "./terraform-network";
import { readNodeSecurityGroup, readSecurityGroup, type SecurityGroup } from "./terraform-security";
import { describeResourceSubnet, findVpc, listTierSubnets, readSubnetTag, SUBNET_TIERS } from "./terraform-subnets";
import type { Subnet } from "./terraform-subnets";

export interface NodeClass {
  name: string;
  spec: unknown;
  /** Where a field of its spec is written. */
  at: (...path: KeyPath) => Position;
}

export function listNodeClasses(objects: PlacedObject[]): NodeClass[] {
  return objects.filter(isNodeClass).map((object) => ({
    name: textAt(object.value, "metadata", "name") ?? "",
    spec: dig(object.value, "spec"),
    at: (...path) => object.at(["spec", ...path]),
  }));
}

function matchText(wanted: unknown, written: Value | undefined): Truth {
  if (typeof wanted !== "string" || /[?*]|\$\{/.test(wanted)) return undefined;
  return isUnknown(written) ? undefined : textOf(written) === wanted;
}

/** A term with an id may select anything. */
function matchTerm(term: unknown, readTag: (key: string) => Value | undefined, name?: Value): Truth {
  if (dig(term, "name") !== undefined) return matchText(dig(term, "name"), name);
  const tags = Object.entries(mapAt(term, "tags"));
  return tags.length > 0 ? all(tags.map(([key, value]) => matchText(value, readTag(key)))) : undefined;
}

interface Candidate<T> {
  thing: T;
  matches: (term: unknown) => Truth;
}

/** Undefined unless each term selects something here, since one that does not is meant for what we cannot see. */
function select<T>({ root }: ClusterTerraform, terms: unknown[], candidates: Candidate<T>[]): T[] | undefined {
  const isTaggedApart = listResources({ root }, "aws_ec2_tag").length > 0;
  const isRead = terms.every((term) => {
    const truths = candidates.map(({ matches }) => matches(term));
    return truths.includes(true) && !truths.includes(undefined);
  });
  if (!isRead || terms.length === 0 || isTaggedApart || root.problems.length > 0) return undefined;
  return candidates.flatMap(({ thing, matches }) => (any(terms.map(matches)) ? [thing] : []));
}

export function selectSubnets(terraform: ClusterTerraform, { spec }: NodeClass): Subnet[] | undefined {
  const vpc = findVpc(terraform);
  const tiers = vpc?.type === "module" ? SUBNET_TIERS.map((tier) => listTierSubnets(vpc, tier)) : [];
  const apart = listSubnetResources(terraform, vpc);
  const isRead = vpc && apart.length === listResources(terraform, "aws_subnet").length;
  if (!isRead || !tiers.every((tier) => tier !== undefined)) return undefined;
  const candidates = [...tiers.flat(), ...apart.map(describeResourceSubnet)].map((thing) => ({
    thing,
    matches: (term: unknown) => matchTerm(term, (key) => readSubnetTag(thing, key)),
  }));
  return select(terraform, listAt(spec, "subnetSelectorTerms"), candidates);
}

export function selectSecurityGroups(terraform: ClusterTerraform, { spec }: NodeClass): SecurityGroup[] {
  const eks = openModule(terraform.eks);
  const readClusterTag = (key: string): Value | undefined =>
    eks.get("tags", key) ?? eks.get("cluster_tags", key) ?? eks.get("security_group_tags", key);
  const candidates: Candidate<() => SecurityGroup>[] = [
    {
      thing: () => readNodeSecurityGroup(terraform),
      matches: (term) => matchTerm(term, (key) => eks.get("node_security_group_tags", key) ?? eks.get("tags", key)),
    },
    // This stands for the control plane's groups, one of which EKS makes.
    { thing: () => undefined, matches: (term) => matchTerm(term, readClusterTag) },
    ...terraform.root.instances
      .filter(({ type, source }) => type === "aws_security_group" || source?.includes("security-group"))
      .map((group) => ({
        thing: () => (group.source ? undefined : readSecurityGroup(terraform, group)),
        matches: (term: unknown) => matchTerm(term, (key) => group.get("tags", key), group.get("name")),
      })),
  ];
  return (
    select(terraform, listAt(spec, "securityGroupSelectorTerms"), candidates)?.map((read) => read()) ?? [undefined]
  );
}
