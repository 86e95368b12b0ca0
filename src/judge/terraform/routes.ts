// Whether nodes can reach what they need to join, and whether the control plane can reach them.
import { dig, listAt, mapAt, textAt, unique } from "../../base/data";
import type { Position } from "../../base/located";
import { LOAD_BALANCER_CONTROLLER } from "../../model/facts/aws-charts";
import { selectSecurityGroups, selectSubnets } from "../../repository/cluster/node-classes";
import type { PlacedObject } from "../../repository/cluster/node-pools";
import { findGroupSubnets, listUnseenNodes } from "../../repository/cluster/terraform-groups";
import { isWhole, listKnownItems, readSwitch } from "../../repository/cluster/terraform-module";
import {
  listPresetPorts,
  listSecurityGroups,
  opensPort,
  readWrittenRule,
} from "../../repository/cluster/terraform-security";
import type { Subnet } from "../../repository/cluster/terraform-subnets";
import { valueAt } from "../../repository/terraform";
import { bindRule, type Verdict } from "../cluster/verdict";
import type { Site } from "./site";

const say = bindRule("cluster-network");

const OTHER_WAY_OUT = /^aws_(route|nat_gateway|ec2_transit_gateway\w*) |endpoint|transit|fck-nat|nat-instance/;

function* judgeWayOut(
  { terraform }: Site,
  subject: string,
  at: Position,
  subnets: Subnet[] = [],
  isGroup = false,
): Generator<Verdict> {
  // An endpoint for S3 or DynamoDB is common beside a NAT gateway, and is not enough without one.
  const hasOtherWay = terraform.root.instances.some(
    (one) =>
      OTHER_WAY_OUT.test(`${one.type} ${one.source}`) &&
      (one.type !== "aws_vpc_endpoint" || one.get("vpc_endpoint_type")),
  );
  const closed = subnets.find(
    ({ maker, tier }) =>
      tier === "intra" || (tier === "private" && readSwitch(maker, "enable_nat_gateway", false) === false),
  );
  const unaddressed = subnets.find(
    ({ maker, tier }) => tier === "public" && maker.get("map_public_ip_on_launch") === false,
  );
  const unset = subnets.find(
    ({ maker, tier }) => tier === "public" && maker.get("map_public_ip_on_launch") === undefined,
  );
  if (closed && !hasOtherWay) {
    const message = `${subject} is in ${closed.tier} subnets without a NAT gateway or VPC endpoints, so its nodes cannot pull images or join`;
    yield say("gap", at, message, "Use the private subnets, with `enable_nat_gateway = true` on the VPC.");
  } else if (isGroup && (unaddressed ?? unset)) {
    const message = `${subject} is in public subnets that give no public address, which EKS refuses`;
    yield say(
      unaddressed ? "gap" : "doubt",
      at,
      message,
      "Use the private subnets, or set `map_public_ip_on_launch = true` on the VPC.",
    );
  }
}

function* judgeRepeatedRules({ terraform, eks }: Site): Generator<Verdict> {
  const input = "node_security_group_additional_rules";
  if (!readSwitch(eks, "create_node_security_group", true)) return;
  const isCertain = readSwitch(eks, "node_security_group_enable_recommended_rules", true) !== undefined;
  for (const [key, rule] of isCertain ? listKnownItems(eks.get(input)) : []) {
    const { direction, protocol, from, to } = readWrittenRule(rule);
    const isFromCluster =
      direction === "ingress" && protocol === "tcp" && valueAt(rule, "source_cluster_security_group") === true;
    const preset = listPresetPorts(terraform).find(
      ([name, port]) => port === from && port === to && eks.get(input, name) === undefined,
    );
    if (!isFromCluster || !preset) continue;
    yield say(
      "gap",
      eks.at(input, key),
      `the module opens port ${from} to the control plane itself, and AWS refuses a rule twice`,
      "Remove it.",
    );
  }
}

const CALLERS = /^((Validating|Mutating)WebhookConfiguration|APIService)$/;

/** The port of the pods behind the service that a webhook or an API service names. */
function findPodPort(objects: PlacedObject[], service: unknown): number | undefined {
  const [name, namespace] = [textAt(service, "name"), textAt(service, "namespace")];
  const isBeside = ({ value }: PlacedObject): boolean =>
    (textAt(value, "metadata", "namespace") ?? namespace) === namespace;
  const found = objects.find(
    (one) => one.value.kind === "Service" && textAt(one.value, "metadata", "name") === name && isBeside(one),
  );
  const port = listAt(found?.value, "spec", "ports").find((one) => dig(one, "port") === (dig(service, "port") ?? 443));
  const target = dig(port, "targetPort") ?? dig(port, "port");
  if (typeof target !== "string") return typeof target === "number" ? target : undefined;
  const selector = Object.entries(mapAt(found?.value, "spec", "selector"));
  const ports = objects
    .filter(
      (one) =>
        isBeside(one) &&
        selector.every(([key, label]) => dig(one.value, "spec", "template", "metadata", "labels", key) === label),
    )
    .flatMap(({ value }) => listAt(value, "spec", "template", "spec", "containers"))
    .flatMap((container) => listAt(container, "ports"));
  const number = dig(
    ports.find((one) => dig(one, "name") === target),
    "containerPort",
  );
  return typeof number === "number" ? number : undefined;
}

function* judgeWebhooks({ terraform, eks, groups, classes, objects }: Site): Generator<Verdict> {
  const callers = objects.filter(({ value }) => typeof value.kind === "string" && CALLERS.test(value.kind));
  if (callers.length === 0 || groups.length === 0 || !isWhole(eks) || listUnseenNodes(terraform).length > 0) return;
  const security = [
    ...groups.flatMap((group) => listSecurityGroups(terraform, group)),
    ...classes.flatMap((nodeClass) => selectSecurityGroups(terraform, nodeClass)),
  ];
  // Nothing opens port 1 by itself, so this spares the search where every port is open or the rules are unknown.
  if (opensPort(security, 1) !== false) return;
  for (const caller of callers) {
    const { value } = caller;
    const services = [
      dig(value, "spec", "service"),
      ...listAt(value, "webhooks").map((hook) => dig(hook, "clientConfig", "service")),
    ];
    for (const port of unique(services.flatMap((service) => (service ? (findPodPort(objects, service) ?? []) : [])))) {
      if (opensPort(security, port) !== false) continue;
      const message = `the control plane cannot call ${textAt(value, "kind")}/${textAt(value, "metadata", "name")}: the nodes' security groups do not admit it on port ${port}`;
      const fix =
        "Open that port in node_security_group_additional_rules, with `source_cluster_security_group = true`.";
      yield say("gap", caller.at(), message, fix);
    }
  }
}

function* judgeOwnedGroups({ eks, groups, releases }: Site): Generator<Verdict> {
  const isUntagged = JSON.stringify(eks.get("node_security_group_tags") ?? "").includes("kubernetes.io/cluster");
  const chart = releases.find(({ chartName }) => chartName === LOAD_BALANCER_CONTROLLER);
  if (
    !chart ||
    chart.values.serviceTargetENISGTags ||
    isUntagged ||
    !readSwitch(eks, "create_node_security_group", true)
  )
    return;
  for (const group of groups.filter(({ get }) => get("attach_cluster_primary_security_group") === true)) {
    const message =
      "these nodes get two security groups with the cluster's tag, and the Load Balancer Controller expects exactly one";
    yield say(
      "doubt",
      group.at("attach_cluster_primary_security_group"),
      message,
      "Remove this, or set `create_node_security_group = false`.",
    );
  }
}

export function* judgeRoutes(site: Site): Generator<Verdict> {
  const { terraform, eks, groups, classes } = site;
  for (const group of groups) {
    const at = group.get("subnet_ids") === undefined ? eks.at("subnet_ids") : group.at("subnet_ids");
    const isAddressed = listKnownItems(group.get("network_interfaces")).some(([, one]) =>
      valueAt(one, "associate_public_ip_address"),
    );
    yield* judgeWayOut(site, `node group "${group.key}"`, at, findGroupSubnets(terraform, group), !isAddressed);
  }
  for (const nodeClass of classes) {
    yield* judgeWayOut(
      site,
      `EC2NodeClass/${nodeClass.name}`,
      nodeClass.at("subnetSelectorTerms"),
      selectSubnets(terraform, nodeClass),
    );
  }
  yield* judgeRepeatedRules(site);
  yield* judgeWebhooks(site);
  yield* judgeOwnedGroups(site);
}
