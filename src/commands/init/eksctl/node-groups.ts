import { createHash } from "node:crypto";
import { acceleratorOf } from "../../../model/cluster/hardware";
import { LONGEST_NAMES, RANDOM_ENDING } from "../../../model/facts/aws-names";
import { familyTraits } from "../../../model/facts/instance-types";
import { unique } from "../../../base/data";
import { DEFAULT_OF_EKSCTL, type Draft } from "./draft";
import { textsOf, type Field } from "./field";
import { importMachines } from "./machines";
import { zoneOfSubnet } from "./network";
import { admitsEveryPod, taintsOf } from "./taints";

const DEFAULT_TYPE = "m5.large";
const DEFAULT_SIZE = 2;
const SHORTEST_NAME = 8;

const groupsIn = (root: Field): Field[] => ["managedNodeGroups", "nodeGroups"].flatMap((key) => root.get(key).items());

function zonesOfSubnets(root: Field, group: Field): string[] {
  const zones = textsOf(group.get("subnets")).map((name) => zoneOfSubnet(root, name));
  return zones.every((zone) => zone !== undefined) ? unique(zones) : [];
}

export function zonesOfGroups(root: Field): string[] {
  return groupsIn(root).flatMap((group) => [
    ...textsOf(group.get("availabilityZones")),
    ...zonesOfSubnets(root, group),
  ]);
}

function importTypes(field: Field, group: Draft): string[] {
  const sources = [
    field.get("instanceTypes"),
    field.get("instancesDistribution", "instanceTypes"),
    field.get("instanceType"),
  ];
  const source = sources.find((one) => textsOf(one).some(Boolean));
  if (field.get("instanceType").text() === "mixed") field.get("instanceType").take();
  if (source) {
    group.list("instanceTypes", source);
    return textsOf(source);
  }
  const selector = field.get("instanceSelector");
  const [selects, hasTemplate] = [selector.entries().length > 0, field.get("launchTemplate", "id").value !== undefined];
  if (group.existing && (selects || hasTemplate)) return [];
  if (selects) {
    const fix = "List instanceTypes, or import what `eksctl create cluster -f FILE --dry-run` prints, which has them.";
    throw selector.refusal("needs the EC2 API to become a list of instance types", fix);
  }
  if (hasTemplate) {
    group.note(
      "A group with a launchTemplate needs its real instanceTypes, and EKS refuses a template that names a type too.",
    );
  }
  group.set(
    "instanceTypes",
    [DEFAULT_TYPE],
    undefined,
    hasTemplate ? { comment: "a guess: see the notes above" } : DEFAULT_OF_EKSCTL,
  );
  return [DEFAULT_TYPE];
}

/** With eksctl's defaults written out, since ours start from zero. Returns the desired size. */
function importSizes(field: Field, group: Draft): number {
  const [min, desired, max] = [field.get("minSize"), field.get("desiredCapacity"), field.get("maxSize")];
  const least = min.number() ?? desired.number() ?? Math.min(DEFAULT_SIZE, max.number() ?? DEFAULT_SIZE);
  const wanted = desired.number() ?? least;
  group.set("minSize", least, min);
  group.set("desiredSize", wanted, desired);
  group.set("maxSize", max.number() ?? Math.max(wanted, 1), max);
  return wanted;
}

function importCapacityType(field: Field, group: Draft): void {
  const [spot, market] = [field.get("spot"), field.get("instanceMarketOptions", "marketType")];
  const base = field.get("instancesDistribution", "onDemandBaseCapacity");
  const share = field.get("instancesDistribution", "onDemandPercentageAboveBaseCapacity");
  const [allSpot, allOnDemand] = [share.number() === 0 && !base.number(), (share.number() ?? 100) === 100];
  for (const part of [base, share].filter(({ value }) => value !== undefined)) {
    if (allSpot || allOnDemand) part.take();
    else part.leave("a managed group cannot mix spot and on-demand, so this one is on-demand");
  }
  spot.take();
  if (market.text() === "capacity-block") group.set("capacityType", "capacity-block", market);
  else if (spot.flag() || allSpot) group.set("capacityType", "spot", spot.flag() ? spot : share);
}

function importAmiFamily(family: Field, group: Draft): void {
  const name = family.text()?.toLowerCase();
  if (!name) return;
  if (name === "amazonlinux2023" || name === "bottlerocket") {
    return group.set("amiFamily", name === "bottlerocket" ? name : "al2023", family);
  }
  const nearest = name.startsWith("bottlerocket") ? "bottlerocket" : "al2023";
  group.set("amiFamily", nearest, undefined, { comment: `in place of ${family.text()}` });
  family.leave(`only al2023 and bottlerocket are supported, so this group has ${nearest}`);
}

/** Returns whether any pod could start on its nodes. */
function importGroup(root: Field, field: Field, group: Draft): boolean {
  const types = importTypes(field, group);
  const size = importSizes(field, group);
  importCapacityType(field, group);
  importAmiFamily(field.get("amiFamily"), group);
  group.flag("efa", field.get("efaEnabled"));
  const [zones, ofSubnets] = [field.get("availabilityZones"), zonesOfSubnets(root, field)];
  if (textsOf(zones).length > 0) group.list("availabilityZones", zones);
  else if (ofSubnets.length > 0) group.set("availabilityZones", ofSubnets, field.get("subnets"));
  group.map("labels", field.get("labels"));
  const taints = taintsOf(field.get("taints"));
  for (const { text, from } of taints) group.set("taints", text, from, { item: true });
  const wouldBeTainted =
    field.get("name").text() === "system" || types.some((type) => acceleratorOf(familyTraits(type).device));
  if (taints.length === 0 && wouldBeTainted)
    group.set("taints", [], undefined, { comment: "none, as in eksctl; remove this line for ours" });
  if (!group.existing) importMachines(field, group);
  return size > 0 && admitsEveryPod(taints);
}

/** eksctl allows longer names than fit into the names that the Terraform derives. */
function fitted(name: string, cluster: string): string {
  const room = Math.min(LONGEST_NAMES.group - RANDOM_ENDING - 1, LONGEST_NAMES.role - `${cluster}-node-`.length);
  if (name.length <= room || room < SHORTEST_NAME) return name;
  return `${name.slice(0, room - 5)}-${createHash("sha256").update(name).digest("hex").slice(0, 4)}`;
}

export function importNodeGroups(root: Field, cluster: Draft, clusterName: string): void {
  const groups = cluster.within("nodeGroups");
  const names = new Map<string, Field>();
  let hasRoom = false;
  for (const field of groupsIn(root)) {
    const [name, family] = [field.get("name").text(), field.get("amiFamily")];
    if (/^windows/i.test(family.text() ?? "")) {
      if (!cluster.existing)
        throw family.refusal("is Windows, and only Linux nodes are supported", "Remove that node group from the file.");
      field.leave("only Linux nodes are described");
      continue;
    }
    if (!name) throw field.refusal("has no name", "Add one.");
    const first = names.get(name);
    if (first) throw field.get("name").refusal(`is also the name of ${first.label}`, "Rename one of the two.");
    names.set(name, field);
    const key = cluster.existing ? name : fitted(name, clusterName);
    hasRoom = importGroup(root, field, groups.open(key, field.get("name"))) || hasRoom;
    if (key !== name) field.get("name").leave(`it is too long for the names made from it, so the group is ${key}`);
  }
  if (cluster.existing) return;
  if (root.get("nodeGroups").items().length > 0) cluster.note("Self-managed node groups become managed ones.");
  if (names.has("system")) return;
  if (hasRoom)
    groups.set("system", false, undefined, {
      comment: "controllers run on the untainted groups; remove this line to give them their own",
    });
  else cluster.note("The built-in node group `system` is added, since Flux and CoreDNS would have nowhere to run.");
}
