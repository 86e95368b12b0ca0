import { DEVICE_LABELS } from "../../model/facts/labels";
import type { Position } from "../../base/located";
import {
  eksCalls,
  isMap,
  isUnknown,
  knownEntries,
  kubernetesVersionOf,
  numberOf,
  textOf,
  textsOf,
  truthOf,
} from "../../repository/terraform";
import { valueAt, type Instance, type RootModule, type Value } from "../../repository/terraform";
import { groupOf } from "./groups";
import { imageOf } from "./labels";
import { any, SOME_VALUE, type NodeSet, type Taint, type Truth } from "./model";

/** A group's argument. Undefined when it is unset. */
type Arguments = (name: string) => Value | undefined;

const EFFECTS = new Map([
  ["NO_SCHEDULE", "NoSchedule"],
  ["NO_EXECUTE", "NoExecute"],
  ["PREFER_NO_SCHEDULE", "PreferNoSchedule"],
]);

/** The module has taken both maps and lists for these. Undefined when the collection is unknown. */
function itemsOf(value: Value | undefined): Value[] | undefined {
  return value === undefined ? [] : Array.isArray(value) ? value : isMap(value) ? Object.values(value) : undefined;
}

function taintsOf(written: Value | undefined): Taint[] | undefined {
  const taints = itemsOf(written)?.map((item) => {
    const [key, value, effect] = ["key", "value", "effect"].map((field) => textOf(valueAt(item, field) ?? ""));
    const known = EFFECTS.get(effect ?? "");
    return key && value !== undefined && known ? { key, value, effect: known } : undefined;
  });
  return taints?.every((taint) => taint !== undefined) ? taints : undefined;
}

function hasEfa(get: Arguments, ownTemplate: boolean): Truth {
  // The interfaces are in a template that we do not read, so the label is all that we have.
  if (ownTemplate) return textOf(valueAt(get("labels"), DEVICE_LABELS.efa)) === "true" || undefined;
  const types = itemsOf(get("network_interfaces"))?.map((item) => textOf(valueAt(item, "interface_type") ?? ""));
  const attached = types && any(types.map((type) => type?.startsWith("efa")));
  return any([truthOf(get("enable_efa_support") ?? false), attached]);
}

const SCRIPTS = ["bootstrap_extra_args", "cloudinit_pre_nodeadm", "cloudinit_post_nodeadm", "pre_bootstrap_user_data"];

/** Whether the node's own start-up may set something, which no argument then shows. */
function setAtBoot(get: Arguments, pattern: RegExp): boolean {
  return SCRIPTS.some((name) => pattern.test(JSON.stringify(get(name) ?? "")));
}

function managedGroup(name: string, at: Position, get: Arguments, kubernetes: string | undefined): NodeSet {
  const ownTemplate = get("launch_template_id") !== undefined || get("launch_template") !== undefined;
  const labels = get("labels");
  const fallbackTypes = ownTemplate ? undefined : ["t3.medium"];
  const exactName = truthOf(get("use_name_prefix")) === false ? textOf(get("name") ?? name) : undefined;
  return groupOf({
    name,
    at,
    eksName: exactName,
    instanceTypes: get("instance_types") === undefined ? fallbackTypes : textsOf(get("instance_types")),
    zones: undefined,
    image: imageOf(
      textOf(get("ami_type") ?? "AL2023"),
      textOf(get("ami_release_version")),
      textOf(get("kubernetes_version")) ?? kubernetes,
    ),
    capacityType: textOf(get("capacity_type") ?? "ON_DEMAND"),
    efa: hasEfa(get, ownTemplate),
    labels: knownEntries(labels).flatMap(([key, value]) =>
      value === null ? [] : [[key, textOf(value) ?? SOME_VALUE]],
    ),
    moreLabels: isUnknown(labels) || setAtBoot(get, /node-labels/),
    taints: setAtBoot(get, /-with-taints|WithTaints|node-taints/) ? undefined : taintsOf(get("taints")),
    desiredSize: numberOf(get("desired_size")),
    maxSize: numberOf(get("max_size") ?? 3),
  });
}

/** An `aws_eks_node_group`, read under the module's names for its arguments. */
function resourceArguments(resource: Instance): Arguments {
  return (name) => {
    if (name === "desired_size" || name === "max_size") return resource.get("scaling_config", 0, name);
    if (name === "use_name_prefix") return resource.get("node_group_name") === undefined;
    return resource.get({ taints: "taint", name: "node_group_name" }[name] ?? name);
  };
}

export interface Groups {
  groups: NodeSet[];
  /** Why the cluster may have nodes besides these. */
  unseen: string[];
}

const OTHER_NODES = new Map([
  ["self_managed_node_groups", "self-managed node groups"],
  ["fargate_profiles", "Fargate profiles"],
]);

export function terraformGroups(root: RootModule, eks: Instance): Groups {
  const kubernetes = kubernetesVersionOf(eks);
  const declared = eks.get("eks_managed_node_groups");
  const unseen = [...OTHER_NODES].flatMap(([name, what]) => (itemsOf(eks.get(name))?.length === 0 ? [] : what));
  const autoMode = eks.get("compute_config", "enabled") ?? eks.get("cluster_compute_config", "enabled") ?? false;
  if (autoMode !== false) unseen.push("Auto Mode nodes");
  if (isUnknown(declared) || root.problems.length > 0) unseen.push("node groups that could not be read");
  const others = ["self-managed-node-group", "fargate-profile"].flatMap((submodule) => eksCalls(root, submodule));
  if (
    others.length > 0 ||
    root.instances.some(({ type }) => /^aws_(autoscaling_group|eks_fargate_profile)$/.test(type))
  )
    unseen.push("nodes outside managed node groups");

  const groups = knownEntries(declared).flatMap(([key, group]) => {
    const get: Arguments = (name) => valueAt(group, name) ?? eks.get("eks_managed_node_group_defaults", name);
    if (group === null || get("create") === false) return [];
    return managedGroup(key, eks.at("eks_managed_node_groups", key), get, kubernetes);
  });
  const resources = root.instances.filter(({ type }) => type === "aws_eks_node_group");
  for (const call of [...eksCalls(root, "eks-managed-node-group"), ...resources]) {
    const get: Arguments = call.type === "module" ? (name) => call.get(name) : resourceArguments(call);
    if (!call.certain || eksCalls(root).length > 1) unseen.push(`the node groups of "${call.name}"`);
    else groups.push(managedGroup(textOf(get("name")) ?? call.name, call.at("name"), get, kubernetes));
  }
  return { groups, unseen };
}
