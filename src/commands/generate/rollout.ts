// Warnings about changes that destroy nothing that needs consent, but that need care once the cluster runs.
import { dig, unique, type KeyPath } from "../../base/data";
import { located, type Located } from "../../base/located";
import { isBefore } from "../../base/versions";
import { NAT_ARGUMENTS } from "../../judge/effects/arguments";
import { findPoolDrift } from "../../judge/effects/flux";
import { blockOf, kindOfBlock, type TerraformEffect } from "../../judge/effects/terraform";
import type { Cluster, NodeGroup } from "../../model/cluster/model";
import { DEVICE_LABELS, DEVICE_RESOURCES } from "../../model/facts/labels";
import { terraformFolderOf } from "../../model/layout/paths";
import { isNodePool } from "../../repository/cluster/node-pools";
import { formulaOf, knownEntries, numberOf, textOf, valueAt } from "../../repository/terraform";
import type { ClusterStep } from "./step";

/** A warning at a key of the cluster's config. */
export type Caution = [path: KeyPath, message: string, fix: string];

const VERSION = "kubernetes_version";

function resizeCommand(cluster: Cluster, { name, minSize, desiredSize, maxSize }: NodeGroup): string {
  return (
    `aws eks update-nodegroup-config --region ${cluster.region} --cluster-name ${cluster.name} ` +
    `--nodegroup-name "$(terraform -chdir=${terraformFolderOf(cluster.key)} output -json node_group_names | jq -r '."${name}"')" ` +
    `--scaling-config minSize=${minSize},maxSize=${maxSize},desiredSize=${desiredSize}`
  );
}

/** The NoExecute taints that a group gains or changes. */
function newEvictingTaints(changes: TerraformEffect[], group: string): string[] {
  const [old, now] = changes.find((change) => change.group?.path[0] === "taints")?.blocks ?? [];
  const [before = [], after = []] = [old, now].map((eks) =>
    knownEntries(eks?.get("eks_managed_node_groups", group, "taints")).map(([, taint]) => taint),
  );
  return after
    .filter((taint) => valueAt(taint, "effect") === "NO_EXECUTE" && !before.map(formulaOf).includes(formulaOf(taint)))
    .flatMap((taint) => textOf(valueAt(taint, "key")) ?? []);
}

/** The Kubernetes of a group before and after the step, when the step touches its own version or the cluster's. */
function readVersionStep({ name }: NodeGroup, changes: TerraformEffect[]): (string | undefined)[] {
  const change = changes.find((one) =>
    one.group?.name === name ? one.group.path[0] === VERSION : isOfCluster(one, VERSION),
  );
  return (change?.blocks ?? []).map((eks) =>
    textOf(eks?.get("eks_managed_node_groups", name, VERSION) ?? eks?.get(VERSION)),
  );
}

function* cautionsOfGroupVersion(cluster: Cluster, group: NodeGroup, all: TerraformEffect[]): Generator<Caution> {
  const { name, heldVersion } = group;
  const at = ["nodeGroups", name, "kubernetesVersion"];
  const isCreated = all.some(
    (change) => change.group?.name === name && (change.loss || change.group.path.length === 0),
  );
  const [from, to] = readVersionStep(group, all);
  if (isCreated && heldVersion && heldVersion !== cluster.kubernetesVersion) {
    yield [
      at,
      `EKS creates node group "${name}" only on the control plane's version, not on ${heldVersion}`,
      "Remove kubernetesVersion until the group exists.",
    ];
  } else if (heldVersion && from && to && isBefore(to, from)) {
    yield [
      at,
      `node group "${name}" goes back from Kubernetes ${from} to ${to}, which EKS may refuse`,
      `If ${from} has been applied, hold the group there.`,
    ];
  }
}

/** A group's placement group is named after it, so its replacement in another zone would get the same one. */
function* cautionsOfGroupZone({ name, placementGroup }: NodeGroup, all: TerraformEffect[]): Generator<Caution> {
  const own = all.flatMap(({ group }) => (group?.name === name ? group.path.slice(0, 1) : []));
  if (!placementGroup?.owned || !own.includes("subnet_ids") || own.includes("create_placement_group")) return;
  yield [
    ["nodeGroups", name, "availabilityZones"],
    `node group "${name}" keeps its placement group, which cannot hold nodes in two zones`,
    "Scale the group to 0 before you apply, or give it a new name.",
  ];
}

function* cautionsOfGroup(cluster: Cluster, group: NodeGroup, all: TerraformEffect[]): Generator<Caution> {
  const { name, minSize, desiredSize, maxSize } = group;
  const own = all.filter((change) => change.group?.name === name);
  if (own.some((change) => change.loss || change.group?.path.length === 0)) return;
  const changeOf = (argument: string): TerraformEffect | undefined =>
    own.find((change) => change.group?.path[0] === argument);
  const size = numberOf(changeOf("desired_size")?.from);
  if (size !== undefined) {
    const lead =
      size < minSize || size > maxSize
        ? "EKS refuses limits that leave out the present size, so before you apply"
        : "To resize it";
    yield [
      ["nodeGroups", name, "desiredSize"],
      `Terraform ignores the change of desiredSize from ${size} to ${desiredSize} once node group "${name}" exists`,
      `${lead}, run: ${resizeCommand(cluster, group)}`,
    ];
  }
  const retagged = !group.launchTemplate && all.some((change) => isOfCluster(change, "tags"));
  const [from, to] = readVersionStep(group, all);
  // Holding a group on the version that it runs replaces nothing.
  const rolls =
    retagged ||
    own.some((change) => change.effect === "replaces-nodes" && (change !== changeOf(VERSION) || from !== to));
  if (group.capacityType === "capacity-block" && (rolls || from !== to)) {
    yield [
      ["nodeGroups", name],
      `the next apply updates node group "${name}", and EKS needs a group in a capacity block to be empty for that`,
      `Before you apply, run: ${resizeCommand(cluster, { ...group, minSize: 0, desiredSize: 0 })}`,
    ];
  }
  if (rolls) {
    yield [
      ["nodeGroups", name],
      `EKS will drain and replace the nodes of group "${name}", because its tags, disks, image or other launch settings change`,
      "Apply it when their jobs may be interrupted.",
    ];
    if (group.amiVersion && !changeOf("ami_release_version")) {
      yield [
        ["nodeGroups", name, "amiVersion"],
        `with a new launch template, EKS moves node group "${name}" to the newest AMI, and cannot go back to ${group.amiVersion}`,
        "Set amiVersion to the newest release in the same change.",
      ];
    }
  }
  const evicting = newEvictingTaints(own, name);
  if (changeOf("taints") && cluster.controllers.nodeGroups.includes(name)) {
    yield [
      ["nodeGroups", name, "taints"],
      "the taints of the controllers' nodes change, and Flux cannot fetch its new tolerations once its pods have nowhere to run",
      "Merge first, wait until Flux has fetched and applied it, then apply the Terraform. Flux may be down in between.",
    ];
  } else if (evicting.length > 0) {
    yield [
      ["nodeGroups", name, "taints"],
      `the NoExecute taint ${evicting.join(", ")} evicts every running pod of node group "${name}" that does not tolerate it`,
      "Give your jobs the toleration, merge and wait for Flux, then apply the Terraform.",
    ];
  }
}

function isOfCluster(change: TerraformEffect, argument: string): boolean {
  return kindOfBlock(blockOf(change)) === "cluster" && change.path[0] === argument;
}

function* cautionsOfTerraform(cluster: Cluster, changes: TerraformEffect[]): Generator<Caution> {
  const terraform = `terraform -chdir=${terraformFolderOf(cluster.key)}`;
  const isBackend = ({ path: [block, key = ""] }: TerraformEffect): boolean =>
    block === "backend" && /^(|bucket|key|region)$/.test(key);
  if (changes.some((change) => blockOf(change).type === "terraform" && isBackend(change))) {
    yield [
      ["terraform", "backend"],
      `the Terraform state of cluster "${cluster.key}" moves, and an apply without its state would try to create the whole cluster again`,
      `If it has been applied, run \`${terraform} init -migrate-state\` first, where it was initialised with the old backend. Never use -reconfigure.`,
    ];
  }
  if (
    changes.some((change) => kindOfBlock(blockOf(change)) === "vpc" && NAT_ARGUMENTS.includes(change.path[0] ?? ""))
  ) {
    yield [
      ["vpc", "natGateway"],
      "NAT gateways and routes change, which drops the nodes' open connections and changes the addresses that they leave from",
      "Apply it when jobs may lose their connections, then update any allow list that holds those addresses.",
    ];
  }
  const dropped = (argument: string): TerraformEffect[] =>
    changes.filter((change) => isOfCluster(change, argument) && change.path.length === 2 && change.to === undefined);
  const principals = dropped("access_entries").flatMap(({ from }) => textOf(valueAt(from, "principal_arn")) ?? []);
  const remaining = [
    ...(cluster.terraform?.admins ?? []),
    ...(cluster.terraform?.accessEntries ?? []).map((entry) => entry.principalArn),
  ];
  const lockedOut = principals.filter((arn) => !remaining.includes(arn));
  if (lockedOut.length > 0) {
    const after = cluster.terraform?.admins.length === 0 ? " With no admins, only whoever applies last is one." : "";
    yield [
      ["admins"],
      `the next apply takes the access to the cluster from ${lockedOut.join(", ")}`,
      `First make sure that you can reach it as another admin.${after}`,
    ];
  }
  for (const name of dropped("addons").flatMap(({ path }) => path[1] ?? [])) {
    const isDriver = name.endsWith("-csi-driver");
    yield [
      ["addons", name],
      `the next apply removes the add-on ${name}${isDriver ? " and its role, so its volumes can no longer be attached, detached or deleted" : ""}`,
      isDriver
        ? "First move or delete the pods and claims that use it, then apply the Terraform."
        : "First move whatever depends on it, then apply the Terraform.",
    ];
  }
}

function* cautionsOfPools({ flux }: ClusterStep): Generator<Caution> {
  for (const { pool, fields, held } of findPoolDrift(flux)) {
    const pace = held
      ? "Its budgets replace no drifted node, so each keeps its old settings until it is empty or you drain it."
      : "Karpenter replaces them as fast as the pool's budgets allow, so merge it when their jobs may be interrupted.";
    yield [
      ["nodePools", pool.name],
      `running nodes of pool "${pool.name}" drift, because these change: ${unique(fields).join(", ")}`,
      pace,
    ];
  }
}

function* cautionsOfLimits({ nodePools }: Cluster, { flux: [before] }: ClusterStep): Generator<Caution> {
  for (const { name, limits } of nodePools) {
    const old = before?.objects.find((object) => isNodePool(object) && object.name === name);
    if (
      !old ||
      limits[DEVICE_RESOURCES.efa] !== "0" ||
      dig(old.value, "spec", "limits", DEVICE_RESOURCES.efa) !== undefined
    )
      continue;
    yield [
      ["nodePools", name],
      `pool "${name}" stops starting the sizes that can have EFA, mostly a family's largest, so that EFA jobs reach an EFA pool`,
      `Its nodes stay. If other jobs need those sizes, give "${name}" a weight of your own, and let EFA jobs select ${DEVICE_LABELS.efa}.`,
    ];
  }
}

export function rolloutWarnings(cluster: Cluster, step: ClusterStep): Located[] {
  const cautions = [
    ...(cluster.terraform
      ? cluster.nodeGroups.flatMap((group) => [
          ...cautionsOfGroup(cluster, group, step.terraform),
          ...cautionsOfGroupVersion(cluster, group, step.terraform),
          ...cautionsOfGroupZone(group, step.terraform),
        ])
      : []),
    ...(cluster.terraform ? cautionsOfTerraform(cluster, step.terraform) : []),
    ...cautionsOfPools(step),
    ...cautionsOfLimits(cluster, step),
  ];
  return cautions.map(([path, message, fix]) => located(cluster.at(path), message, fix));
}
