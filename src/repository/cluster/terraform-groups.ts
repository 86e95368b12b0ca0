// The managed node groups in a cluster's Terraform.
import type { KeyPath } from "../../base/data";
import type { DescribedGroup } from "../../model/cluster/node-set";
import { eksCalls, isUnknown, knownEntries, kubernetesVersionOf, textOf, valueAt } from "../terraform";
import type { ClusterTerraform, Folder, Instance, Value } from "../terraform";
import { readGroupZones } from "./group-zones";
import { listItems, readGroup, type GroupArguments } from "./terraform-group";

export interface GroupReading {
  groups: DescribedGroup[];
  /** Why the cluster may have nodes besides these. */
  unseen: string[];
}

const GROUPS = "eks_managed_node_groups";
const DEFAULTS = "eks_managed_node_group_defaults";

function openInlineGroup(eks: Instance, key: string, group: Value): GroupArguments {
  const isInherited = ([name]: KeyPath): boolean =>
    name !== undefined && valueAt(group, name) === undefined && eks.get(DEFAULTS, name) !== undefined;
  return {
    get: (name) => valueAt(group, name) ?? eks.get(DEFAULTS, name),
    at: (path) => (isInherited(path) ? eks.at(DEFAULTS, ...path) : eks.at(GROUPS, key, ...path)),
  };
}

function openSubmodule(call: Instance): GroupArguments {
  return { get: (name) => call.get(name), at: (path) => call.at(...(path.length > 0 ? path : ["name"])) };
}

const RESOURCE_PATHS: Record<string, KeyPath> = {
  name: ["node_group_name"],
  taints: ["taint"],
  min_size: ["scaling_config", 0, "min_size"],
  desired_size: ["scaling_config", 0, "desired_size"],
  max_size: ["scaling_config", 0, "max_size"],
  ami_release_version: ["release_version"],
  kubernetes_version: ["version"],
};

/** An `aws_eks_node_group`, read under the module's names for its arguments. */
function openResource(resource: Instance): GroupArguments {
  return {
    get(name) {
      if (name === "use_name_prefix") return resource.get("node_group_name") === undefined;
      return name === "use_latest_ami_release_version" ? false : resource.get(...(RESOURCE_PATHS[name] ?? [name]));
    },
    at: ([name = "name", ...rest]) => resource.at(...(RESOURCE_PATHS[name] ?? [name]), ...rest),
  };
}

const OTHER_NODES = new Map([
  ["self_managed_node_groups", "self-managed node groups"],
  ["fargate_profiles", "Fargate profiles"],
]);

function listOtherNodes({ root, eks }: ClusterTerraform): string[] {
  const unseen = [...OTHER_NODES].flatMap(([name, what]) => (listItems(eks.get(name))?.length === 0 ? [] : what));
  const autoMode = eks.get("compute_config", "enabled") ?? eks.get("cluster_compute_config", "enabled") ?? false;
  if (autoMode !== false) unseen.push("Auto Mode nodes");
  if (isUnknown(eks.get(GROUPS)) || root.problems.length > 0) unseen.push("node groups that could not be read");
  const others = ["self-managed-node-group", "fargate-profile"].flatMap((submodule) => eksCalls(root, submodule));
  const resources = root.instances.filter(({ type }) => /^aws_(autoscaling_group|eks_fargate_profile)$/.test(type));
  if (others.length + resources.length > 0) unseen.push("nodes outside managed node groups");
  return unseen;
}

/** `folder` is the root module's own, whose text may tell a group's zones. */
export function readTerraformGroups(terraform: ClusterTerraform, folder?: Folder): GroupReading {
  const { root, eks } = terraform;
  const kubernetes = kubernetesVersionOf(eks);
  const unseen = listOtherNodes(terraform);
  const groups = knownEntries(eks.get(GROUPS)).flatMap(([key, group]) => {
    const written = openInlineGroup(eks, key, group);
    if (group === null || written.get("create") === false) return [];
    return readGroup(key, written, kubernetes, folder && readGroupZones(terraform, folder, key));
  });
  const resources = root.instances.filter(({ type }) => type === "aws_eks_node_group");
  for (const call of [...eksCalls(root, "eks-managed-node-group"), ...resources]) {
    const written = call.type === "module" ? openSubmodule(call) : openResource(call);
    if (!call.certain || eksCalls(root).length > 1) unseen.push(`the node groups of "${call.name}"`);
    // A group outside the module's call stays on its version when the control plane moves.
    else groups.push(readGroup(textOf(written.get("name")) ?? call.name, written, undefined));
  }
  return { groups, unseen };
}
