// What applying each change of a cluster's Terraform does.
import type { ArgumentChange } from "../../repository/change/terraform";
import {
  eksModuleOf,
  formulaOf,
  isMap,
  isVpcModule,
  numberOf,
  textOf,
  textsOf,
  truthOf,
  valueAt,
} from "../../repository/terraform";
import type { Instance, Value } from "../../repository/terraform";
import {
  CLUSTER_ARGUMENTS,
  ENTRY_IDENTITIES,
  FILE_SYSTEM_ARGUMENTS,
  findRow,
  GROUP_ARGUMENTS,
  NAT_ARGUMENTS,
  RESOURCE_ARGUMENTS,
  VPC_ARGUMENTS,
} from "./arguments";
import type { ArgumentRow, Effect } from "./arguments";
import { judgeKubernetesStep, removal, replacement, type Loss, type Section } from "./losses";

export interface TerraformEffect extends ArgumentChange {
  effect: Effect;
  /** Set when the change needs the user's consent. */
  loss?: Loss | undefined;
  /** The managed node group that it is about, and the path inside that group's arguments. */
  group?: { name: string; path: string[] };
}

type ArgumentEffect = Pick<TerraformEffect, "effect" | "loss" | "group">;

/** What a block is, as far as its effects go: one of these words, or a resource's type. */
export function kindOfBlock({ type, source }: Instance): string {
  const kind = type === "module" ? (eksModuleOf(source) ?? (isVpcModule(source) ? "vpc" : type)) : type;
  if (kind === "eks" || kind === "aws_eks_cluster") return "cluster";
  return kind === "eks-managed-node-group" || kind === "aws_eks_node_group" ? "group" : kind;
}

export const blockOf = ({ blocks: [old, now] }: ArgumentChange): Instance => (now ?? old) as Instance;

const CREATES_NOTHING = ["data", "output", "provider", "terraform", "moved", "import", "removed", "check"];
const NODE_COLLECTIONS = ["eks_managed_node_groups", "self_managed_node_groups", "fargate_profiles"];

const inWords = (value: Value | undefined): string =>
  value === undefined ? "the default" : (textOf(value) ?? textsOf(value)?.join(", ") ?? formulaOf(value));

function judgeByRow(
  rows: ArgumentRow[],
  path: string[],
  change: ArgumentChange,
  section: Section,
  name: string,
): ArgumentEffect {
  const [, effect = "unknown", fact] = findRow(rows, path) ?? [];
  return {
    effect,
    loss: fact && replacement(section, name, { fact, from: inWords(change.from), to: inWords(change.to) }),
  };
}

const isSwitchedOff = (path: string[], { to }: ArgumentChange): boolean =>
  path.join() === "create" && truthOf(to) === false;

/** `path` is inside the group's own arguments. */
function judgeGroup(change: ArgumentChange, name: string, path: string[]): ArgumentEffect {
  const group = { name, path };
  const [gone, added] =
    change.path.length === 0
      ? [!change.blocks[1], !change.blocks[0]]
      : [change.to === undefined, change.from === undefined];
  if ((path.length === 0 && gone) || isSwitchedOff(path, change))
    return { effect: "destroys", loss: removal("nodeGroups", name), group };
  if (path.length === 0 && added) return { effect: "updates", group };
  if (path.length === 0) {
    const loss = replacement("cluster", name, { fact: "groups", from: inWords(change.from), to: inWords(change.to) });
    return { effect: "unknown", loss, group };
  }
  return { ...judgeByRow(GROUP_ARGUMENTS, path, change, "nodeGroups", name), group };
}

/** Whether some group has no subnets of its own, and so takes the cluster's. */
function inheritsSubnets(eks: Instance): boolean {
  const groups = eks.get("eks_managed_node_groups");
  return isMap(groups) && Object.values(groups).some((group) => valueAt(group, "subnet_ids") === undefined);
}

/** Whether the resource behind an entry of one of the module's maps is deleted, for good or to be made again. */
function destroysEntry(argument: string, { path: [, entry, key, ...inside], from, to }: ArgumentChange): boolean {
  const identity = ENTRY_IDENTITIES[argument];
  if (!identity || entry === undefined) return false;
  if (key === undefined) return to === undefined;
  const fallback = identity[key];
  const addsPolicy = key === "policy_associations" && inside.length <= 1 && from === undefined;
  return fallback !== undefined && !addsPolicy && formulaOf(from ?? fallback) !== formulaOf(to ?? fallback);
}

function judgeCluster(change: ArgumentChange, cluster: string): ArgumentEffect {
  const [written = "", name, ...rest] = change.path;
  const isModule = blockOf(change).type === "module";
  if (isModule && (written === "version" || written === "source")) return { effect: "unknown" };
  const argument = /^(cluster_)?version$/.test(written) ? "kubernetes_version" : written.replace(/^cluster_/, "");
  const [from, to] = [inWords(change.from), inWords(change.to)];
  if (NODE_COLLECTIONS.includes(argument)) {
    if (name !== undefined) return judgeGroup(change, name, rest);
    return { effect: "unknown", loss: replacement("cluster", cluster, { fact: "groups", from, to }) };
  }
  if (isSwitchedOff(change.path, change))
    return { effect: "destroys", loss: removal("cluster", cluster, "the next apply destroys it") };
  if (argument === "subnet_ids" && inheritsSubnets(blockOf(change))) {
    return {
      effect: "replaces-nodes",
      loss: replacement("cluster", cluster, { fact: "subnets", from, to }, "the groups that take them are replaced"),
    };
  }
  if (destroysEntry(argument, change)) return { effect: "destroys" };
  const verdict = judgeByRow(CLUSTER_ARGUMENTS, [argument, ...change.path.slice(1)], change, "cluster", cluster);
  const known =
    argument === "kubernetes_version" && textOf(change.from) !== undefined && textOf(change.to) !== undefined;
  return known ? { ...verdict, loss: judgeKubernetesStep(cluster, from, to) } : verdict;
}

function judgeVpc(change: ArgumentChange, cluster: string): ArgumentEffect {
  const [argument = ""] = change.path;
  if (NAT_ARGUMENTS.includes(argument)) {
    // Only a step towards fewer gateways deletes any.
    const fewer = truthOf(change.to) === (argument === "single_nat_gateway");
    return { effect: fewer ? "destroys" : "updates" };
  }
  const { from, to } = change;
  const isExtended =
    Array.isArray(from) && Array.isArray(to) && formulaOf(to.slice(0, from.length)) === formulaOf(from);
  // The module counts its subnets, so more of them at the end of a list replace none.
  if (isExtended && findRow(VPC_ARGUMENTS, change.path)) return { effect: "updates" };
  return judgeByRow(VPC_ARGUMENTS, change.path, change, "cluster", cluster);
}

const FILE_SYSTEM = "aws_fsx_lustre_file_system";

function judgeFileSystem(change: ArgumentChange): ArgumentEffect {
  const block = blockOf(change);
  if (change.path[0] !== "storage_capacity") {
    return judgeByRow(FILE_SYSTEM_ARGUMENTS, change.path, change, "resources", block.address);
  }
  const [from, to] = [numberOf(change.from), numberOf(change.to)];
  if (from === undefined || to === undefined) return { effect: "unknown" };
  // The provider's default type is the one that cannot grow.
  const canGrow = (block.get("deployment_type") ?? "SCRATCH_1") !== "SCRATCH_1";
  if (to > from && canGrow) return { effect: "updates" };
  const loss = replacement("resources", block.address, { fact: "size", from: `${from} GiB`, to: `${to} GiB` });
  return { effect: "destroys", loss };
}

function judgeWholeBlock(change: ArgumentChange, cluster: string): ArgumentEffect {
  const block = blockOf(change);
  if (block.type === "provider" || block.type === "terraform") return { effect: "unknown" };
  if (change.blocks[1] || CREATES_NOTHING.includes(block.type)) return { effect: "updates" };
  const isCluster = kindOfBlock(block) === "cluster";
  const loss = isCluster
    ? removal("cluster", cluster, "the next apply destroys it")
    : removal(
        "resources",
        block.address,
        block.type === FILE_SYSTEM ? "the next apply deletes it, with its data" : undefined,
      );
  return { effect: "destroys", loss };
}

/** Whether the EKS module, or one of its submodules, takes a policy off a role, which deletes the attachment. */
export function detachesPolicy(change: ArgumentChange): boolean {
  const { path, from, to } = change;
  if (!eksModuleOf(blockOf(change).source)) return false;
  const [last = "", parent = ""] = path.toReversed();
  if (last.endsWith("iam_role_attach_cni_policy")) return truthOf(from) !== false && truthOf(to) === false;
  if (parent.endsWith("iam_role_additional_policies")) return from !== undefined;
  const hadSome = isMap(from) && Object.keys(from).length > 0;
  return last.endsWith("iam_role_additional_policies") && hadSome && to === undefined;
}

function judgeChange(change: ArgumentChange, cluster: string): ArgumentEffect {
  const block = blockOf(change);
  const kind = kindOfBlock(block);
  if (kind === "group") return judgeGroup(change, block.name, change.path);
  if (change.path.length === 0) return judgeWholeBlock(change, cluster);
  if (kind === "cluster") return judgeCluster(change, cluster);
  if (kind === "vpc") return judgeVpc(change, cluster);
  if (kind === FILE_SYSTEM) return judgeFileSystem(change);
  if (block.address === "provider.aws" && change.path[0] === "region" && block.get("alias") === undefined) {
    return judgeByRow(CLUSTER_ARGUMENTS, change.path, change, "cluster", cluster);
  }
  const isHarmless = kind === "output" || (kind !== "module" && change.path[0] === "tags");
  return { effect: isHarmless ? "updates" : (findRow(RESOURCE_ARGUMENTS[kind] ?? [], change.path)?.[1] ?? "unknown") };
}

export function judgeTerraformChanges(changes: ArgumentChange[], cluster: string): TerraformEffect[] {
  return changes.map((change) => ({
    ...change,
    ...judgeChange(change, cluster),
    ...(detachesPolicy(change) && { effect: "destroys" }),
  }));
}
