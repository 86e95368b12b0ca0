// Inputs that the EKS module passes over, or that AWS refuses, because of another input.
import { isBefore } from "../../base/versions";
import { PRESET_DISK_GIB } from "../../model/facts/images";
import { isGiven, isVersion21, listKarpenterModules, readSwitch } from "../../repository/cluster/terraform-module";
import type { ModuleInputs } from "../../repository/cluster/terraform-module";
import { formulaOf, numberOf, textOf } from "../../repository/terraform";
import type { RuleId } from "../findings/catalog";
import type { Gravity, Verdict } from "../cluster/verdict";
import type { Site } from "./site";

interface Combination {
  /** Separated by spaces. A dot leads into an object. */
  inputs: string;
  when: (module: ModuleInputs) => boolean | undefined;
  severity: Gravity;
  /** It follows the input's name. */
  problem: string;
  fix: string;
  rule?: RuleId;
}

const isOn = (name: string, preset: boolean) => (module: ModuleInputs) => readSwitch(module, name, preset) === true;
const isOff = (name: string, preset: boolean) => (module: ModuleInputs) => readSwitch(module, name, preset) === false;

const hasTemplate = isOn("use_custom_launch_template", true);
const buildsTemplate = (group: ModuleInputs): boolean =>
  hasTemplate(group) && isOn("create_launch_template", true)(group);
const usesEfaSwitch = isOn("enable_efa_support", false);
const leavesBootstrap = isOff("enable_bootstrap_user_data", false);

/** The kind of user data that the module writes. Before version 21 that was AL2's, unless it was told otherwise. */
function readUserDataKind(group: ModuleInputs): string | undefined {
  if (group.get("user_data_template_path") !== undefined || !buildsTemplate(group)) return undefined;
  const preset = isVersion21(group) ? "AL2023" : (group.get("platform") ?? "AL2");
  const kind = textOf((isBefore(group.version, "20.9") ? undefined : group.get("ami_type")) ?? preset)
    ?.toUpperCase()
    .split("_")[0];
  return kind === "LINUX" ? "AL2" : kind === "CUSTOM" ? undefined : kind;
}

const writes =
  (...kinds: string[]) =>
  (group: ModuleInputs) =>
    kinds.includes(readUserDataKind(group) ?? "");

const needsLargerDisk = ({ get }: ModuleInputs): boolean =>
  (numberOf(get("disk_size")) ?? 0) > PRESET_DISK_GIB && get("block_device_mappings") === undefined;

const DISK_SIZE = {
  inputs: "disk_size",
  problem: "has no effect, because the module gives the group a launch template",
  fix: "Set the size in `block_device_mappings`.",
};

const IN_TEMPLATE = `block_device_mappings network_interfaces metadata_options placement capacity_reservation_specification
  vpc_security_group_ids ami_id key_name cloudinit_pre_nodeadm pre_bootstrap_user_data bootstrap_extra_args enable_efa_support`;

const OF_GROUPS: Combination[] = [
  { ...DISK_SIZE, when: (group) => buildsTemplate(group) && needsLargerDisk(group), severity: "defect" },
  {
    ...DISK_SIZE,
    when: (group) => hasTemplate(group) && !(buildsTemplate(group) && needsLargerDisk(group)),
    severity: "doubt",
  },
  {
    inputs: "remote_access",
    when: hasTemplate,
    severity: "failure",
    problem: "is refused by EKS for a group with a launch template",
    fix: "Use `key_name` and a security group rule, or set `use_custom_launch_template = false`.",
  },
  {
    inputs: IN_TEMPLATE,
    when: (group) => isOff("use_custom_launch_template", true)(group) || isOff("create_launch_template", true)(group),
    severity: "doubt",
    problem: "has no effect, because it belongs in a launch template and the module makes none for this group",
    fix: "Remove it, or let the module make the template.",
  },
  {
    inputs: "launch_template_id",
    when: isOn("create_launch_template", true),
    severity: "defect",
    problem: "has no effect, because the module makes a template of its own",
    fix: "Set `create_launch_template = false`.",
  },
  {
    inputs: "iam_role_arn",
    when: isOn("create_iam_role", true),
    severity: "doubt",
    problem: "has no effect, because the module makes a role of its own",
    fix: "Set `create_iam_role = false`.",
  },
  {
    inputs: "ami_release_version",
    when: (group) => isOn("use_latest_ami_release_version", isVersion21(group))(group),
    severity: "doubt",
    problem: "has no effect, because the module follows the latest release, and so replaces nodes on any apply",
    fix: "Set `use_latest_ami_release_version = false`.",
  },
  {
    inputs: "ami_id",
    when: (group) =>
      leavesBootstrap(group) &&
      readUserDataKind(group) !== undefined &&
      ["cloudinit_pre_nodeadm", "pre_bootstrap_user_data", "bootstrap_extra_args"].every((name) => !group.get(name)),
    severity: "gap",
    problem: "stops EKS from adding its user data, and nothing else tells the nodes how to join",
    fix: "Set `enable_bootstrap_user_data = true`, and the `ami_type` that the image is built from.",
    rule: "node-ami",
  },
  {
    inputs: "pre_bootstrap_user_data post_bootstrap_user_data bootstrap_extra_args",
    when: writes("AL2023"),
    severity: "defect",
    problem: "has no effect on AL2023, which starts with nodeadm",
    fix: "Move it to `cloudinit_pre_nodeadm`, as a script or a NodeConfig.",
  },
  {
    inputs: "pre_bootstrap_user_data post_bootstrap_user_data cloudinit_pre_nodeadm cloudinit_post_nodeadm",
    when: writes("BOTTLEROCKET"),
    severity: "defect",
    problem: "has no effect on Bottlerocket, which takes only settings",
    fix: "Write them as TOML in `bootstrap_extra_args`.",
  },
  {
    inputs: "cloudinit_pre_nodeadm cloudinit_post_nodeadm",
    when: (group) => writes("AL2")(group) && !isBefore(group.version, "20.9"),
    severity: "defect",
    problem: "has no effect unless ami_type names an AL2023 image",
    fix: "Set `ami_type`, or use `pre_bootstrap_user_data`.",
  },
  {
    inputs: "bootstrap_extra_args post_bootstrap_user_data",
    when: (group) => writes("AL2")(group) && leavesBootstrap(group),
    severity: "defect",
    problem: "has no effect, because EKS runs the bootstrap script itself",
    fix: "Use `pre_bootstrap_user_data`, or an `ami_id` with `enable_bootstrap_user_data = true`.",
  },
  {
    inputs: "cloudinit_post_nodeadm",
    when: (group) => writes("AL2023")(group) && leavesBootstrap(group),
    severity: "defect",
    problem: "has no effect, because EKS adds nodeadm's part last",
    fix: "Move it to `cloudinit_pre_nodeadm`.",
  },
  {
    inputs: "cloudinit_pre_nodeadm",
    when: (group) =>
      writes("AL2023")(group) && formulaOf(group.get("cloudinit_pre_nodeadm") ?? "").includes("/etc/eks/bootstrap.sh"),
    severity: "doubt",
    problem: "names /etc/eks/bootstrap.sh, which does not work on AL2023",
    fix: "Give its settings as a NodeConfig.",
    rule: "node-ami",
  },
  {
    inputs: "placement.group_name",
    when: (group) => buildsTemplate(group) && (usesEfaSwitch(group) || isOn("create_placement_group", false)(group)),
    severity: "defect",
    problem: "has no effect, because the module puts the nodes in a placement group of its own",
    fix: "Turn off `enable_efa_support` and `create_placement_group`. For EFA, write out `network_interfaces` and its security rules.",
    rule: "node-efa",
  },
  {
    inputs: "network_interfaces",
    when: (group) => buildsTemplate(group) && usesEfaSwitch(group),
    severity: "doubt",
    problem: "has no effect, because enable_efa_support replaces it",
    fix: "Remove one of them.",
    rule: "node-efa",
  },
  {
    inputs: "min_size",
    when: ({ get }) => (numberOf(get("min_size")) ?? 0) > 1 && get("desired_size") === undefined,
    severity: "hazard",
    problem: "is above the module's desired_size of 1, with which EKS refuses to create the group",
    fix: "Set `desired_size`.",
    rule: "node-size",
  },
  {
    inputs: "capacity_type",
    when: (group) =>
      buildsTemplate(group) &&
      group.get("capacity_type") === "CAPACITY_BLOCK" &&
      group.get("instance_market_options", "market_type") === undefined,
    severity: "failure",
    problem: "is CAPACITY_BLOCK, but the launch template does not ask for that market",
    fix: 'Add `instance_market_options = { market_type = "capacity-block" }`.',
    rule: "node-capacity",
  },
  {
    inputs: "instance_market_options",
    when: (group) => buildsTemplate(group) && group.get("instance_market_options", "market_type") === "spot",
    severity: "failure",
    problem: "asks for spot, which EKS refuses in a managed group's launch template",
    fix: 'Remove it, and set `capacity_type = "SPOT"`.',
    rule: "node-capacity",
  },
];

const withoutIts = (inputs: string, switchName: string): Combination => ({
  inputs,
  when: isOff(switchName, true),
  severity: "doubt",
  problem: `has no effect, because ${switchName} is false`,
  fix: "Set it on what you use instead, and remove it here.",
});

const OF_CLUSTERS: Combination[] = [
  withoutIts("node_security_group_additional_rules node_security_group_tags", "create_node_security_group"),
  withoutIts("security_group_additional_rules", "create_security_group"),
  {
    inputs: "encryption_config.provider_key_arn",
    when: isOn("create_kms_key", true),
    severity: "doubt",
    problem: "has no effect, because the module makes a key of its own",
    fix: "Set `create_kms_key = false`.",
  },
  {
    inputs: "access_entries enable_cluster_creator_admin_permissions",
    when: ({ get }) => get("authentication_mode") === "CONFIG_MAP",
    severity: "failure",
    problem: "needs access entries, which EKS refuses in the authentication mode CONFIG_MAP",
    fix: 'Set `authentication_mode = "API_AND_CONFIG_MAP"`.',
    rule: "cluster-access",
  },
];

const OF_KARPENTER: Combination[] = [
  withoutIts("node_iam_role_additional_policies", "create_node_iam_role"),
  {
    inputs: "node_iam_role_arn",
    when: isOn("create_node_iam_role", true),
    severity: "doubt",
    problem: "has no effect, because the module makes a node role of its own, and lets Karpenter pass only that",
    fix: "Set `create_node_iam_role = false`.",
  },
];

function* judgeModule(
  module: ModuleInputs,
  combinations: Combination[],
  isInherited?: (name: string) => boolean,
): Generator<Verdict> {
  for (const { inputs, when, severity, problem, fix, rule = "terraform-input" } of combinations) {
    for (const input of inputs.split(/\s+/)) {
      const [name = "", ...path] = input.split(".");
      if (!isGiven(module.get(name, ...path)) || !when(module)) continue;
      // A default for all groups may be meant for the others.
      const gravity = severity === "defect" && isInherited?.(name) ? "doubt" : severity;
      yield { rule, severity: gravity, at: module.at(name, ...path), message: `${input} ${problem}`, fix };
    }
  }
}

export function* judgeCombinations({ terraform, eks, groups }: Site): Generator<Verdict> {
  yield* judgeModule(eks, OF_CLUSTERS);
  for (const module of listKarpenterModules(terraform)) yield* judgeModule(module, OF_KARPENTER);
  for (const group of groups) if (group.call.type === "module") yield* judgeModule(group, OF_GROUPS, group.isInherited);
}
