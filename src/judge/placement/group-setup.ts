// What a group's Terraform says of the room on its nodes.
import type { DescribedGroup, NodeSetup } from "../../model/cluster/node-set";
import { GIB } from "../../model/cluster/quantity";
import { findAddon } from "../../repository/cluster/terraform-addons";
import { listItems, STARTUP_INPUTS, type WrittenGroup } from "../../repository/cluster/terraform-group";
import { listWrittenGroups } from "../../repository/cluster/terraform-groups";
import { openModule } from "../../repository/cluster/terraform-module";
import { formulaOf, isUnknown, knownEntries, textOf, truthOf, valueAt } from "../../repository/terraform";
import type { ClusterTerraform, Value } from "../../repository/terraform";

function holdsUnknown(value: Value): boolean {
  const inner = Array.isArray(value) ? value : knownEntries(value).map(([, item]) => item);
  return isUnknown(value) || inner.some(holdsUnknown);
}

function readStartup({ get }: WrittenGroup, { launchTemplate, amiFamily }: DescribedGroup): string | undefined {
  const scripts = STARTUP_INPUTS.map((name) => get(name) ?? "");
  const isElsewhere = launchTemplate || !amiFamily || get("user_data_template_path") !== undefined;
  return isElsewhere || scripts.some(holdsUnknown) ? undefined : scripts.map(formulaOf).join("\n");
}

function countEfaInterfaces({ get }: WrittenGroup, { launchTemplate }: DescribedGroup): number | undefined {
  if (launchTemplate || truthOf(get("enable_efa_support") ?? false) !== false) return undefined;
  const types = listItems(get("network_interfaces"))?.map(([, item]) => textOf(valueAt(item, "interface_type") ?? ""));
  return types?.includes(undefined) ? undefined : types?.filter((type) => type?.startsWith("efa")).length;
}

/** Without the add-on here, the CNI's settings are made somewhere else. */
function mayDelegatePrefixes(terraform: ClusterTerraform | undefined): boolean {
  const addon = findAddon(terraform, "vpc-cni");
  const settings = addon && textOf(addon.get("configuration_values") ?? "");
  if (!terraform || settings === undefined) return true;
  return /PREFIX_DELEGATION|ipv6/i.test(settings) || openModule(terraform.eks).get("ip_family") === "ipv6";
}

export function readGroupSetup(terraform: ClusterTerraform | undefined, group: DescribedGroup): NodeSetup {
  const written = terraform && listWrittenGroups(terraform).find(({ key }) => key === group.name);
  const size = group.volume?.size;
  return {
    amiFamily: group.amiFamily,
    disk: size === undefined ? undefined : size * GIB,
    efaInterfaces: group.efa === false ? 0 : written && countEfaInterfaces(written, group),
    startup: written && readStartup(written, group),
    mayDelegatePrefixes: mayDelegatePrefixes(terraform),
  };
}
