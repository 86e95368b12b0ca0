// The node groups in a cluster's Terraform.
import { unique, type KeyPath } from "../../base/data";
import { memoize, memoizeWeakly } from "../../base/once";
import type { DescribedGroup } from "../../model/cluster/node-set";
import { eksCalls, eksModuleOf, isUnknown, knownEntries, kubernetesVersionOf, textOf, valueAt } from "../terraform";
import type { ClusterTerraform, Folder, Instance, RootModule, Value } from "../terraform";
import { readGroupZones } from "./group-zones";
import { listItems, readGroup, type WrittenGroup } from "./terraform-group";
import { isVersion21, openModule, readSwitch, usesAutoMode } from "./terraform-module";
import { findSubnets, type Subnet } from "./terraform-subnets";

export interface GroupReading {
  groups: DescribedGroup[];
  /** Why the cluster may have nodes besides these. */
  unseen: string[];
}

export type GroupInput = "eks_managed_node_groups" | "self_managed_node_groups" | "fargate_profiles";

const MANAGED = "eks_managed_node_groups";

function openInlineGroup(eks: Instance, input: GroupInput, key: string, group: Value): WrittenGroup {
  const defaults = input.replace(/s$/, "_defaults");
  const isInherited = (name: KeyPath[number] | undefined): boolean =>
    name !== undefined && valueAt(group, name) === undefined && eks.get(defaults, name) !== undefined;
  const get: WrittenGroup["get"] = (name, ...path) => valueAt(valueAt(group, name) ?? eks.get(defaults, name), ...path);
  return {
    ...openModule(eks),
    key,
    name: textOf(get("name") ?? key),
    isInline: true,
    isInherited,
    get,
    at: (...path) => (isInherited(path[0]) ? eks.at(defaults, ...path) : eks.at(input, key, ...path)),
  };
}

function openSubmodule(call: Instance): WrittenGroup {
  const name = textOf(call.get("name"));
  return {
    ...openModule(call),
    key: name ?? call.name,
    name,
    isInline: false,
    isInherited: () => false,
    at: (...path) => call.at(...(path.length > 0 ? path : ["name"])),
  };
}

const RESOURCE_PATHS: Record<string, KeyPath> = {
  name: ["node_group_name"],
  taints: ["taint"],
  min_size: ["scaling_config", 0, "min_size"],
  desired_size: ["scaling_config", 0, "desired_size"],
  max_size: ["scaling_config", 0, "max_size"],
  ami_release_version: ["release_version"],
  kubernetes_version: ["version"],
  update_config: ["update_config", 0],
  iam_role_arn: ["node_role_arn"],
};

/** An `aws_eks_node_group`, read under the module's names for its arguments. */
function openResource(resource: Instance): WrittenGroup {
  const name = textOf(resource.get("node_group_name"));
  return {
    call: resource,
    version: "",
    key: name ?? resource.name,
    name,
    isInline: false,
    isInherited: () => false,
    get(input, ...path) {
      if (input === "use_name_prefix") return resource.get("node_group_name") === undefined;
      return input === "create_iam_role" ? false : resource.get(...(RESOURCE_PATHS[input] ?? [input]), ...path);
    },
    at: (input = "name", ...path) => resource.at(...(RESOURCE_PATHS[input] ?? [input]), ...path),
  };
}

function listOutsideGroups({ root }: Pick<ClusterTerraform, "root">): Instance[] {
  return [
    ...eksCalls(root, "eks-managed-node-group"),
    ...root.instances.filter(({ type }) => type === "aws_eks_node_group"),
  ];
}

const isPlaced = ({ root }: ClusterTerraform, call: Instance): boolean => call.certain && eksCalls(root).length <= 1;

function openGroups(terraform: ClusterTerraform, input: GroupInput): WrittenGroup[] {
  const inline = knownEntries(terraform.eks.get(input))
    .flatMap(([key, group]) => (group === null ? [] : openInlineGroup(terraform.eks, input, key, group)))
    .filter((group) => group.get("create") !== false);
  const outside = input === MANAGED ? listOutsideGroups(terraform).filter((call) => isPlaced(terraform, call)) : [];
  return [...inline, ...outside.map((call) => (call.type === "module" ? openSubmodule(call) : openResource(call)))];
}

const openedGroups = memoizeWeakly((terraform: ClusterTerraform) =>
  memoize((input) => openGroups(terraform, input as GroupInput)),
);

/** The groups that are known to be this cluster's. Managed ones may be written outside the module's call. */
export const listWrittenGroups = (terraform: ClusterTerraform, input: GroupInput = MANAGED): readonly WrittenGroup[] =>
  openedGroups(terraform)(input);

const NODE_RESOURCES =
  /^(aws_(autoscaling_group|eks_fargate_profile)|aws(cc)?_sagemaker_cluster|awscc_eks_nodegroup|spotinst_ocean_aws)$/;

/** A local module's own blocks are read, and so are the submodules of the EKS module. */
function makesOtherNodes({ type, source = "." }: Instance): boolean {
  const isUnread = !source.startsWith(".") && eksModuleOf(source) === undefined;
  return (
    NODE_RESOURCES.test(type) ||
    (isUnread && /node.?group|workers|fargate|autoscaling|hyperpod|ocean|castai/.test(source))
  );
}

const OTHER_NODES = new Map([
  ["self_managed_node_groups", "self-managed node groups"],
  ["fargate_profiles", "Fargate profiles"],
]);

export function listUnseenNodes(terraform: ClusterTerraform): string[] {
  const { root, eks } = terraform;
  const unseen = [...OTHER_NODES].flatMap(([name, what]) => (listItems(eks.get(name))?.length === 0 ? [] : what));
  if (usesAutoMode(openModule(eks))) unseen.push("Auto Mode nodes");
  if (openModule(eks).get("remote_network_config") !== undefined) unseen.push("hybrid nodes");
  if (isUnknown(eks.get(MANAGED)) || root.problems.length > 0) unseen.push("node groups that could not be read");
  const others = ["self-managed-node-group", "fargate-profile"].flatMap((submodule) => eksCalls(root, submodule));
  const resources = root.instances.filter(makesOtherNodes);
  if (others.length + resources.length > 0) unseen.push("nodes outside managed node groups");
  const unplaced = listOutsideGroups(terraform).filter((call) => !isPlaced(terraform, call));
  return [...unseen, ...unplaced.map(({ name }) => `the node groups of "${name}"`)];
}

/** A root that makes node groups and no cluster adds them to a cluster of another root. */
export const addsGroupsOnly = (root: RootModule): boolean =>
  eksCalls(root).length === 0 && listOutsideGroups({ root }).length > 0;

/** Undefined unless the Terraform creates each of them, and the group gets them all. */
export function findGroupSubnets({ root, eks }: ClusterTerraform, group: WrittenGroup): Subnet[] | undefined {
  // Before version 21 the module looked up which of the subnets a placement group could use.
  const picks =
    readSwitch(group, "enable_efa_support", false) !== false || group.get("placement_group_az") !== undefined;
  if (picks && !isVersion21(group)) return undefined;
  return findSubnets(root, group.get("subnet_ids") ?? (group.isInline ? eks.get("subnet_ids") : undefined), group.call);
}

function readZones(terraform: ClusterTerraform, group: WrittenGroup, folder: Folder | undefined): string[] | undefined {
  const zones = findGroupSubnets(terraform, group)?.map(({ zone }) => zone);
  if (zones?.every((zone) => zone !== undefined)) return unique(zones);
  return folder && group.isInline ? readGroupZones(terraform, folder, group.key) : undefined;
}

/** `folder` is the root module's own, whose text may tell a group's zones. */
export function readTerraformGroups(terraform: ClusterTerraform, folder?: Folder): GroupReading {
  // A group outside the module's call stays on its version when the control plane moves.
  const groups = listWrittenGroups(terraform).map((group) =>
    readGroup(
      group,
      group.isInline ? kubernetesVersionOf(terraform.eks) : undefined,
      readZones(terraform, group, folder),
    ),
  );
  return { groups, unseen: listUnseenNodes(terraform) };
}
