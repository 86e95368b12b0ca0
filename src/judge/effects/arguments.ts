// What a change of each Terraform argument does, from the modules' source and the AWS provider's documentation.
// An argument that no row names has an unknown effect.
import type { GuardedFact } from "./losses";

/** From worst to mildest. */
export const EFFECTS = ["replaces-cluster", "destroys", "replaces-nodes", "unknown", "updates"] as const;

export type Effect = (typeof EFFECTS)[number];

/** The names of some arguments, with dots for the keys inside one; their effect; and the guarded fact that they are. */
export type ArgumentRow = [names: string, effect: Effect, fact?: GuardedFact];

/** Of the EKS module and of `aws_eks_cluster`. Before version 21, the module put `cluster_` in front of many. */
export const CLUSTER_ARGUMENTS: ArgumentRow[] = [
  ["name", "replaces-cluster", "name"],
  ["region", "replaces-cluster", "region"],
  ["vpc_id", "replaces-cluster", "vpc"],
  ["service_ipv4_cidr kubernetes_network_config.service_ipv4_cidr", "replaces-cluster", "serviceCidr"],
  ["ip_family kubernetes_network_config.ip_family", "replaces-cluster", "ipFamily"],
  [
    "create_iam_role iam_role_arn iam_role_name iam_role_path iam_role_use_name_prefix role_arn",
    "replaces-cluster",
    "role",
  ],
  ["create_kms_key encryption_config", "destroys", "secretsKey"],
  // Managed groups follow the control plane's version, and their launch templates hold the tags.
  ["kubernetes_version tags", "replaces-nodes"],
  [
    `access_entries addons cloudwatch_log_group_retention_in_days control_plane_subnet_ids deletion_protection
    enable_cluster_creator_admin_permissions enabled_log_types endpoint_private_access endpoint_public_access
    endpoint_public_access_cidrs kms_key_administrators node_security_group_additional_rules node_security_group_tags
    security_group_additional_rules subnet_ids timeouts upgrade_policy`,
    "updates",
  ],
];

const RULE_IDENTITY = {
  type: "ingress",
  protocol: "tcp",
  from_port: null,
  to_port: null,
  cidr_blocks: null,
  ipv6_cidr_blocks: null,
  prefix_list_ids: null,
  self: false,
  source_security_group_id: null,
  source_cluster_security_group: false,
  source_node_security_group: false,
};

/** The EKS module makes a resource of each entry of these maps. A change of these keys, with these defaults, replaces it. */
export const ENTRY_IDENTITIES: Record<string, Record<string, string | boolean | null>> = {
  addons: { name: null, before_compute: false },
  access_entries: { principal_arn: null, type: "STANDARD", policy_associations: null },
  security_group_additional_rules: RULE_IDENTITY,
  node_security_group_additional_rules: RULE_IDENTITY,
};

/** Of an entry of `eks_managed_node_groups`, of that submodule, and of `aws_eks_node_group`. */
export const GROUP_ARGUMENTS: ArgumentRow[] = [
  ["name use_name_prefix node_group_name node_group_name_prefix", "replaces-nodes", "name"],
  ["instance_types", "replaces-nodes", "instanceTypes"],
  ["capacity_type", "replaces-nodes", "capacityType"],
  ["ami_type", "replaces-nodes", "amiFamily"],
  ["subnet_ids", "replaces-nodes", "subnets"],
  [
    `create_launch_template use_custom_launch_template launch_template_id launch_template_name
    launch_template_use_name_prefix launch_template.id launch_template.name`,
    "replaces-nodes",
    "launchTemplate",
  ],
  [
    "create_iam_role iam_role_arn iam_role_name iam_role_path iam_role_use_name_prefix node_role_arn",
    "replaces-nodes",
    "role",
  ],
  ["remote_access", "replaces-nodes", "settings"],
  // A new version of the launch template, or of the image, makes EKS drain and replace the nodes.
  [
    `ami_id ami_release_version block_device_mappings bootstrap_extra_args capacity_reservation_specification
    cloudinit_post_nodeadm cloudinit_pre_nodeadm create_placement_group enable_efa_support enable_monitoring
    instance_market_options key_name kubernetes_version launch_template.version launch_template_tags
    launch_template_version metadata_options network_interfaces placement post_bootstrap_user_data
    pre_bootstrap_user_data release_version tags vpc_security_group_ids`,
    "replaces-nodes",
  ],
  [
    `desired_size force_update_version iam_role_additional_policies iam_role_attach_cni_policy labels max_size min_size
    node_repair_config scaling_config taint taints timeouts update_config`,
    "updates",
  ],
];

export const VPC_ARGUMENTS: ArgumentRow[] = [
  ["cidr", "replaces-cluster", "vpc"],
  ["azs", "destroys", "zones"],
  ["private_subnets intra_subnets public_subnets", "destroys", "subnets"],
  ["name tags private_subnet_tags public_subnet_tags intra_subnet_tags", "updates"],
];

/** Of `aws_fsx_lustre_file_system`. Its size is judged apart, because only a smaller one replaces it. */
export const FILE_SYSTEM_ARGUMENTS: ArgumentRow[] = [
  ["subnet_ids", "destroys", "subnets"],
  [
    `backup_id copy_tags_to_backups deployment_type drive_cache_type efa_enabled export_path import_path
    imported_file_chunk_size kms_key_id region security_group_ids storage_type`,
    "destroys",
    "settings",
  ],
  [
    `automatic_backup_retention_days daily_automatic_backup_start_time data_compression_type depends_on
    per_unit_storage_throughput tags weekly_maintenance_start_time`,
    "updates",
  ],
];

export const NAT_ARGUMENTS = ["enable_nat_gateway", "single_nat_gateway", "one_nat_gateway_per_az"];

/** By the type of a resource, or the name of one of the EKS module's submodules. Tags never replace a resource. */
export const RESOURCE_ARGUMENTS: Record<string, ArgumentRow[]> = {
  karpenter: [
    ["iam_role_name node_iam_role_name queue_name namespace service_account", "destroys"],
    ["node_iam_role_additional_policies node_iam_role_attach_cni_policy", "updates"],
  ],
  aws_iam_role: [
    ["name path", "destroys"],
    ["assume_role_policy description", "updates"],
  ],
  aws_iam_role_policy: [["policy", "updates"]],
  aws_iam_role_policy_attachment: [["role policy_arn", "destroys"]],
  aws_eks_pod_identity_association: [
    ["namespace service_account", "destroys"],
    ["role_arn", "updates"],
  ],
  aws_security_group: [["name description vpc_id", "destroys"]],
  aws_placement_group: [["name strategy", "destroys"]],
  aws_subnet: [["availability_zone cidr_block vpc_id", "destroys"]],
  aws_nat_gateway: [["allocation_id subnet_id", "destroys"]],
  aws_eip: [["domain", "destroys"]],
  aws_route_table: [["vpc_id", "destroys"]],
  aws_route_table_association: [
    ["subnet_id", "destroys"],
    ["route_table_id", "updates"],
  ],
  aws_route: [
    ["route_table_id destination_cidr_block", "destroys"],
    ["nat_gateway_id", "updates"],
  ],
  aws_vpc_security_group_egress_rule: [
    ["security_group_id", "destroys"],
    ["description ip_protocol referenced_security_group_id", "updates"],
  ],
  aws_vpc_endpoint: [
    ["service_name vpc_id", "destroys"],
    ["route_table_ids", "updates"],
  ],
};

/** The first row that names the path, or an argument that holds it. */
export function findRow(rows: ArgumentRow[], path: string[]): ArgumentRow | undefined {
  const dotted = `${path.join(".")}.`;
  return rows.find(([names]) => names.split(/\s+/).some((name) => dotted.startsWith(`${name}.`)));
}
