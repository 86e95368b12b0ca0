// The rules of the security groups that a cluster's Terraform gives to nodes.
import { all, any, type Truth } from "../../model/cluster/truth";
import { listControlPlanePorts } from "../../model/facts/eks-module";
import { findReferent, formulaOf, isMap, isUnknown, numberOf, textOf, truthOf, valueAt } from "../terraform";
import type { ClusterTerraform, Instance, Value } from "../terraform";
import { listItems, type WrittenGroup } from "./terraform-group";
import { isVersion21, openModule, readSwitch } from "./terraform-module";

export type Direction = "ingress" | "egress";

export interface SecurityRule {
  direction: string | undefined;
  /** `all` for every protocol. */
  protocol: string | undefined;
  from: number | undefined;
  to: number | undefined;
  /** It names its own group. */
  isToItself: Truth;
}

/** Undefined when the group may have rules that were not read. */
export type SecurityGroup = SecurityRule[] | undefined;

const PROTOCOLS: Record<string, string> = { "-1": "all", "6": "tcp", "17": "udp" };

type ReadField = (name: string) => Value | undefined;

function readRule(get: ReadField, direction?: Direction, own?: Value): SecurityRule {
  const protocol = textOf(get("protocol") ?? get("ip_protocol") ?? "tcp")?.toLowerCase();
  const peer = get("referenced_security_group_id") ?? get("source_security_group_id");
  const namesItself = peer !== undefined && ((own !== undefined && formulaOf(peer) === formulaOf(own)) || undefined);
  return {
    direction: direction ?? textOf(get("type") ?? "ingress"),
    protocol: protocol && (PROTOCOLS[protocol] ?? protocol),
    from: numberOf(get("from_port")),
    to: numberOf(get("to_port")),
    isToItself: any([truthOf(get("self") ?? false), namesItself]),
  };
}

export const readWrittenRule = (rule: Value, direction?: Direction): SecurityRule =>
  readRule((name) => valueAt(rule, name), direction);

const readWrittenRules = (rules: Value | undefined, direction?: Direction): SecurityGroup =>
  listItems(rules)?.map(([, rule]) => readWrittenRule(rule, direction));

const joinRules = (...parts: SecurityGroup[]): SecurityGroup =>
  parts.every((part) => part !== undefined) ? parts.flat() : undefined;

const RULE_RESOURCE = /^aws_(?:vpc_)?security_group_(?:(ingress|egress)_)?rule$/;

/** The rules that other blocks add to a group. One whose group is unknown may add to any. */
function readAddedRules({ root }: ClusterTerraform, maker: Instance, attribute: string): SecurityGroup {
  const rules = root.instances.map((one): SecurityGroup => {
    const match = RULE_RESOURCE.exec(one.type);
    const target = match || one.source?.includes("security-group") ? one.get("security_group_id") : undefined;
    if (target === undefined) return [];
    const referent = findReferent(root, target, one);
    if (referent && (referent.instance !== maker || referent.attribute !== attribute)) return [];
    return referent && match ? [readRule(one.get, match[1] as Direction | undefined, target)] : undefined;
  });
  return root.problems.length > 0 ? undefined : joinRules(...rules);
}

/** The rules that the EKS module gives its nodes' group by itself, by their keys. */
export function listPresetPorts(terraform: ClusterTerraform): [key: string, port: number][] {
  const eks = openModule(terraform.eks);
  const recommended = readSwitch(eks, "node_security_group_enable_recommended_rules", true) !== false;
  return listControlPlanePorts(eks.version, recommended);
}

/** The group that the EKS module makes for all nodes. */
export function readNodeSecurityGroup(terraform: ClusterTerraform): SecurityGroup {
  const eks = openModule(terraform.eks);
  const opensEfa = readSwitch(eks, "enable_efa_support", false);
  if (!readSwitch(eks, "create_node_security_group", true) || opensEfa === undefined) return undefined;
  const efa = (opensEfa ? ["ingress", "egress"] : []).map((type) => ({ type, protocol: "-1", self: true }));
  return joinRules(
    readWrittenRules([...efa, ...listPresetPorts(terraform).map(([, port]) => ({ from_port: port, to_port: port }))]),
    readWrittenRules(eks.get("node_security_group_additional_rules")),
    readAddedRules(terraform, eks.call, "node_security_group_id"),
  );
}

/** An `aws_security_group`. */
export function readSecurityGroup(terraform: ClusterTerraform, group: Instance): SecurityGroup {
  const inline = (["ingress", "egress"] as const).map((direction) => readWrittenRules(group.get(direction), direction));
  return joinRules(...inline, readAddedRules(terraform, group, "id"));
}

function findSecurityGroup(terraform: ClusterTerraform, id: Value, from: Instance): SecurityGroup {
  const { instance, attribute } = findReferent(terraform.root, id, from) ?? {};
  if (instance === terraform.eks && attribute === "node_security_group_id") return readNodeSecurityGroup(terraform);
  return instance?.type === "aws_security_group" ? readSecurityGroup(terraform, instance) : undefined;
}

/** All that a managed group's nodes are in. */
export function listSecurityGroups(terraform: ClusterTerraform, group: WrittenGroup): SecurityGroup[] {
  const { get } = group;
  const hasPrimary = get("attach_cluster_primary_security_group") ?? get("cluster_primary_security_group_id") ?? false;
  const buildsTemplate = ["use_custom_launch_template", "create_launch_template"].every((name) =>
    readSwitch(group, name, true),
  );
  const interfaces = listItems(get("network_interfaces"));
  if (group.call.type !== "module" || !buildsTemplate || hasPrimary !== false || !interfaces) return [undefined];
  const lists = [get("vpc_security_group_ids"), ...interfaces.map(([, one]) => valueAt(one, "security_groups"))];
  if (lists.some((list) => isUnknown(list) || isMap(list))) return [undefined];
  const opensEfa = isVersion21(group) && readSwitch(group, "enable_efa_support", false) !== false;
  const own = (["ingress", "egress"] as const).map((direction) =>
    readWrittenRules(opensEfa ? [{ protocol: "-1", self: true }] : get(`security_group_${direction}_rules`), direction),
  );
  return [
    group.isInline ? readNodeSecurityGroup(terraform) : [],
    get("create_security_group") === false ? [] : joinRules(...own),
    ...lists
      .flatMap((list) => (Array.isArray(list) ? list : []))
      .map((id) => findSecurityGroup(terraform, id, group.call)),
  ];
}

const equals = (value: string | undefined, wanted: string): Truth =>
  value === undefined ? undefined : value === wanted;

const hasRule = (groups: SecurityGroup[], fits: (rule: SecurityRule) => Truth[]): Truth =>
  any(groups.map((rules) => rules && any(rules.map((rule) => all(fits(rule))))));

export const opensToItself = (groups: SecurityGroup[], direction: Direction): Truth =>
  hasRule(groups, (rule) => [equals(rule.direction, direction), equals(rule.protocol, "all"), rule.isToItself]);

/** Whether anything but the group's own members may reach a TCP port. */
export const opensPort = (groups: SecurityGroup[], port: number): Truth =>
  hasRule(groups, ({ direction, protocol, from, to, isToItself }) => {
    const isInRange = from === undefined || to === undefined ? undefined : from <= port && port <= to;
    const covers = any([equals(protocol, "all"), all([equals(protocol, "tcp"), isInRange])]);
    return [equals(direction, "ingress"), covers, isToItself !== true];
  });
