// The EFA fabric: interfaces, security rules, and the one zone that it and a placement group need.
import { dig, listAt, textAt, unique } from "../../base/data";
import type { Position } from "../../base/located";
import { describeNodeSet, type DescribedNodeSet } from "../../model/cluster/node-set";
import { instanceType, type InstanceType } from "../../model/facts/instance-types";
import { selectSecurityGroups, selectSubnets, type NodeClass } from "../../repository/cluster/node-classes";
import type { WrittenGroup } from "../../repository/cluster/terraform-group";
import { findGroupSubnets } from "../../repository/cluster/terraform-groups";
import { isVersion21, isWhole, listKnownItems, readSwitch } from "../../repository/cluster/terraform-module";
import { listSecurityGroups, opensToItself, type SecurityGroup } from "../../repository/cluster/terraform-security";
import type { Subnet } from "../../repository/cluster/terraform-subnets";
import { numberOf, textOf, valueAt } from "../../repository/terraform";
import { bindRule, type Verdict } from "../cluster/verdict";
import type { Site } from "./site";

const say = bindRule("node-efa");

interface Interface {
  card: number | undefined;
  device: number | undefined;
  type: string | undefined;
  at: () => Position;
}

/** Empty unless our table has each of the set's types, with EFA. A type without it has a verdict of its own. */
function listEfaTypes({ instanceTypes = [] }: DescribedNodeSet): InstanceType[] {
  const types = instanceTypes
    .flatMap((name) => instanceType(name) ?? [])
    .filter(({ efaInterfaces }) => efaInterfaces > 0);
  return types.length === instanceTypes.length ? types : [];
}

function* judgeInterfaces(set: DescribedNodeSet, interfaces: Interface[]): Generator<Verdict> {
  const types = listEfaTypes(set);
  const [first] = types;
  const places = new Set<string>();
  for (const { card, device, type, at } of interfaces) {
    if (card === undefined || device === undefined) continue;
    if (places.has(`${card} ${device}`)) {
      yield say("failure", at(), `two interfaces are at device ${device} of card ${card}`, "Give each its own place.");
    } else if (card === 0 && device === 0 && type === "efa-only") {
      yield say(
        "failure",
        at(),
        "the primary interface needs an address, which an efa-only one lacks",
        "Put an interface with one at card 0, device 0.",
      );
    } else if (first && types.every(({ networkCards }) => card >= networkCards)) {
      yield say(
        "failure",
        at(),
        `${first.name} has no network card ${card}`,
        `Its cards are 0 to ${first.networkCards - 1}.`,
      );
    } else if (first && card === 0 && type?.startsWith("efa") && types.every(({ efaCards }) => !efaCards.includes(0))) {
      yield say(
        "failure",
        at(),
        `card 0 of ${first.name} has no EFA`,
        "Give it a plain interface, and the other cards efa-only ones.",
      );
    }
    places.add(`${card} ${device}`);
  }
}

function* judgeSecurity(set: DescribedNodeSet, groups: SecurityGroup[], at: Position, fix: string): Generator<Verdict> {
  const closed = (["ingress", "egress"] as const).filter((direction) => opensToItself(groups, direction) === false);
  if (closed.length === 0) return;
  const message = `EFA traffic between the nodes of ${describeNodeSet(set)} is dropped: none of their security groups has an all-protocol ${closed.join(" or ")} rule that names itself`;
  yield say("gap", at, message, `${fix} A rule for an address range does not match EFA.`);
}

const countZones = (subnets: Subnet[] = []): number => unique(subnets.flatMap(({ zoneKey }) => zoneKey ?? [])).length;

/** The judge of node sets speaks for EFA in zones whose names are known. */
function* judgeSpread(set: DescribedNodeSet, zones: number, isPlaced: boolean): Generator<Verdict> {
  if (zones < 2 || (set.efa ? set.zones !== undefined : !isPlaced)) return;
  const message = `${set.efa ? "EFA traffic" : "a cluster placement group"} cannot cross zones, but ${describeNodeSet(set)} spans ${zones}`;
  yield say("hazard", set.at(["availabilityZones"]), message, "Keep one zone, or make one group or pool for each.");
}

function* judgeGroup(site: Site, set: DescribedNodeSet, group: WrittenGroup): Generator<Verdict> {
  const usesSwitch = readSwitch(group, "enable_efa_support", false);
  const isPlaced =
    readSwitch(group, "create_placement_group", false) === true && group.get("placement_group_strategy") === undefined;
  if (set.efa || isPlaced) yield* judgeSpread(set, countZones(findGroupSubnets(site.terraform, group)), isPlaced);
  if (!set.efa) return;
  const [type] = listEfaTypes(set);
  if (usesSwitch && type && !type.efaCards.includes(0)) {
    const message = `enable_efa_support puts EFA on every card, but card 0 of ${type.name} has none`;
    yield say(
      "failure",
      group.at("enable_efa_support"),
      message,
      "Turn it off, and write out `network_interfaces` and the security rules.",
    );
  }
  const written = usesSwitch === false ? listKnownItems(group.get("network_interfaces")) : [];
  yield* judgeInterfaces(
    set,
    written.map(([key, one]) => ({
      card: numberOf(valueAt(one, "network_card_index") ?? 0),
      device: numberOf(valueAt(one, "device_index") ?? 0),
      type: textOf(valueAt(one, "interface_type")),
      at: () => group.at("network_interfaces", key),
    })),
  );
  const fix = isVersion21(group)
    ? 'Add `{ ip_protocol = "-1", self = true }` to its security_group_ingress_rules and security_group_egress_rules.'
    : "Set `enable_efa_support = true` on the module itself too.";
  if (isWhole(site.eks)) yield* judgeSecurity(set, listSecurityGroups(site.terraform, group), set.at(["efa"]), fix);
}

function* judgePool({ terraform }: Site, pool: DescribedNodeSet, nodeClass: NodeClass): Generator<Verdict> {
  if (!pool.efa) return;
  const narrowsZone =
    pool.kind === "nodePool" && pool.requirements.some(({ key }) => /zone|capacity-reservation/.test(key));
  if (!narrowsZone && !pool.capacityReservation)
    yield* judgeSpread(pool, countZones(selectSubnets(terraform, nodeClass)), false);
  const fix = "Add both rules, with `self = true`, to node_security_group_additional_rules.";
  yield* judgeSecurity(
    pool,
    selectSecurityGroups(terraform, nodeClass),
    nodeClass.at("securityGroupSelectorTerms"),
    fix,
  );
}

export function judgeClassInterfaces(pool: DescribedNodeSet, { spec, at }: NodeClass): Iterable<Verdict> {
  const readIndex = (one: unknown, key: string): number | undefined => {
    const index = dig(one, key);
    return typeof index === "number" ? index : undefined;
  };
  const interfaces = listAt(spec, "networkInterfaces").map((one, index) => ({
    card: readIndex(one, "networkCardIndex"),
    device: readIndex(one, "deviceIndex"),
    type: textAt(one, "interfaceType"),
    at: () => at("networkInterfaces", index),
  }));
  return judgeInterfaces(pool, interfaces);
}

export function* judgeFabric(site: Site): Generator<Verdict> {
  const { cluster, groups, classes } = site;
  for (const group of groups.filter(({ call }) => call.type === "module")) {
    const set = cluster.nodeGroups.find(({ name }) => name === group.key);
    if (set) yield* judgeGroup(site, set, group);
  }
  for (const pool of cluster.nodePools) {
    const nodeClass = classes.find(({ name }) => name === pool.nodeClass);
    if (nodeClass && pool.usesAwsKarpenter) yield* judgePool(site, pool, nodeClass);
  }
}
