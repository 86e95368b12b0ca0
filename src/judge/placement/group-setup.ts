// What a group's Terraform says of the room on its nodes.
import type { DescribedGroup, NodeSetup } from "../../model/cluster/node-set";
import { GIB } from "../../model/cluster/quantity";
import { listItems } from "../../repository/cluster/terraform-group";
import { formulaOf, isMap, isUnknown, knownEntries, textOf, truthOf, valueAt } from "../../repository/terraform";
import type { ClusterTerraform, Value } from "../../repository/terraform";

type ReadArgument = (name: string) => Value | undefined;

/** Undefined for a group that the EKS module's own call does not make. */
function openArguments(terraform: ClusterTerraform | undefined, { name }: DescribedGroup): ReadArgument | undefined {
  const group = terraform?.eks.get("eks_managed_node_groups", name);
  if (!terraform || !isMap(group)) return undefined;
  return (key) => valueAt(group, key) ?? terraform.eks.get("eks_managed_node_group_defaults", key);
}

function holdsUnknown(value: Value): boolean {
  const inner = Array.isArray(value) ? value : knownEntries(value).map(([, item]) => item);
  return isUnknown(value) || inner.some(holdsUnknown);
}

const STARTUP_ARGUMENTS = [
  "bootstrap_extra_args",
  "cloudinit_pre_nodeadm",
  "cloudinit_post_nodeadm",
  "pre_bootstrap_user_data",
  "post_bootstrap_user_data",
];

function readStartup(get: ReadArgument, { launchTemplate, amiFamily }: DescribedGroup): string | undefined {
  const scripts = STARTUP_ARGUMENTS.map((name) => get(name) ?? "");
  const isElsewhere = launchTemplate || !amiFamily || get("user_data_template_path") !== undefined;
  return isElsewhere || scripts.some(holdsUnknown) ? undefined : scripts.map(formulaOf).join("\n");
}

function countEfaInterfaces(get: ReadArgument, { launchTemplate }: DescribedGroup): number | undefined {
  if (launchTemplate || truthOf(get("enable_efa_support") ?? false) !== false) return undefined;
  const types = listItems(get("network_interfaces"))?.map(([, item]) => textOf(valueAt(item, "interface_type") ?? ""));
  return types?.includes(undefined) ? undefined : types?.filter((type) => type?.startsWith("efa")).length;
}

/** Without the add-on here, the CNI's settings are made somewhere else. */
function mayDelegatePrefixes(terraform: ClusterTerraform | undefined): boolean {
  const addon = terraform?.eks.get("addons", "vpc-cni") ?? terraform?.eks.get("cluster_addons", "vpc-cni");
  const settings = addon === undefined ? undefined : textOf(valueAt(addon, "configuration_values") ?? "");
  return (
    settings === undefined || /PREFIX_DELEGATION|ipv6/i.test(settings) || terraform?.eks.get("ip_family") === "ipv6"
  );
}

export function readGroupSetup(terraform: ClusterTerraform | undefined, group: DescribedGroup): NodeSetup {
  const get = openArguments(terraform, group);
  const size = group.volume?.size;
  return {
    amiFamily: group.amiFamily,
    disk: size === undefined ? undefined : size * GIB,
    efaInterfaces: group.efa === false ? 0 : get && countEfaInterfaces(get, group),
    startup: get && readStartup(get, group),
    mayDelegatePrefixes: mayDelegatePrefixes(terraform),
  };
}
