// The inputs of terraform-aws-modules/eks, from version 19.0 on. A name with a version, as in `a@20.4`, came with that
// version; one with two, as in `a@19.0-21`, went with the second.
import { lazy } from "../../base/once";
import { isBefore } from "../../base/versions";

/** A later version may have inputs that the table lacks. */
export const KNOWN_MODULE_VERSIONS = { oldest: "19", newest: "21.19.99999" };

/** The names that start with a stem: `expand("iam_role_", "name arn")`. */
const expand = (stem: string, endings: string, versions = ""): string =>
  endings.replace(/\S+/g, (ending) => (ending.includes("@") ? stem + ending : stem + ending + versions));

/** Version 21 dropped `cluster_` from these. */
const ONCE_PREFIXED = `additional_security_group_ids addons addons_timeouts enabled_log_types encryption_config identity_providers
  ip_family name service_ipv4_cidr service_ipv6_cidr timeouts endpoint_private_access endpoint_public_access
  endpoint_public_access_cidrs compute_config force_update_version remote_network_config upgrade_policy zonal_shift_config
  ${expand("encryption_policy_", "description name path tags use_name_prefix")}
  ${expand("security_group_", "additional_rules description id name tags use_name_prefix")}`;

const OLDER_NAMES = new Map([
  ...ONCE_PREFIXED.split(/\s+/).map((name) => [name, `cluster_${name}`] as const),
  ["kubernetes_version", "cluster_version"],
  ["attach_encryption_policy", "attach_cluster_encryption_policy"],
  ["create_security_group", "create_cluster_security_group"],
  ["create_primary_security_group_tags", "create_cluster_primary_security_group_tags"],
]);

/** What an input was called before version 21. */
export const findOlderName = (name: string): string | undefined => OLDER_NAMES.get(name);

const NEWER_NAMES = new Map([...OLDER_NAMES].map(([name, older]) => [older, name]));

export const findNewerName = (name: string): string | undefined => NEWER_NAMES.get(name);

const ROLE = "description name path permissions_boundary tags use_name_prefix additional_policies";

const GROUP_ROLE = `create name tags subnet_ids ${expand("iam_role_", `${ROLE} arn attach_cni_policy policy_statements@20.16`)}
  create_iam_role_policy@20.16`;

const ANY_GROUP = `${GROUP_ROLE} use_name_prefix min_size max_size desired_size ami_id key_name kernel_id ram_disk_id ebs_optimized
  bootstrap_extra_args pre_bootstrap_user_data post_bootstrap_user_data user_data_template_path cloudinit_pre_nodeadm@20.8
  cloudinit_post_nodeadm@20.8 block_device_mappings capacity_reservation_specification credit_specification
  license_specifications tag_specifications@19.4 cpu_options enclave_options instance_market_options maintenance_options
  metadata_options private_dns_name_options disable_api_termination enable_monitoring network_interfaces placement
  vpc_security_group_ids enable_efa_support@20.4 enable_efa_only@20.28 efa_indices@20.28 create_launch_template
  update_launch_template_default_version
  ${expand("launch_template_", "default_version description id name tags use_name_prefix version")}
  ${expand("security_group_", "description egress_rules ingress_rules name tags use_name_prefix", "@21")}
  create_security_group@21 kubernetes_version@21 placement_group_az@20.22-21
  ${expand("", "cluster_version platform elastic_gpu_specifications elastic_inference_accelerator create_schedule schedules", "@19-21")}`;

const MANAGED_GROUP = `${ANY_GROUP} ami_type ami_release_version use_latest_ami_release_version@20.6 capacity_type disk_size
  instance_types labels taints remote_access update_config force_update_version node_repair_config@20.33 timeouts
  create_iam_role enable_bootstrap_user_data use_custom_launch_template create_placement_group@20.7
  placement_group_strategy@20.7-21`;

const RULE =
  "type protocol from_port to_port description self cidr_blocks ipv6_cidr_blocks prefix_list_ids source_security_group_id";

const GROUP_RULE =
  "name description ip_protocol from_port to_port self cidr_ipv4 cidr_ipv6 prefix_list_id referenced_security_group_id tags";

/** By the module, or by the input whose objects have them. `!` marks a name that is required. */
const NAMES: Record<string, string> = {
  eks: `create putin_khuylo region@21 tags cluster_tags prefix_separator vpc_id subnet_ids control_plane_subnet_ids outpost_config
    ${[...OLDER_NAMES].map(([name, older]) => `${name}@21 ${older}@19-21`).join(" ")}
    ${expand("", "eks_managed_node_group self_managed_node_group fargate_profile").replace(/\S+/g, "$&s $&_defaults@19-21")}
    ${expand("cloudwatch_log_group_", "kms_key_id retention_in_days tags@19.21 class@20")} create_cloudwatch_log_group
    ${expand("iam_role_", `${ROLE} arn`)} create_iam_role ${expand("node_iam_role_", ROLE, "@20.31")} create_node_iam_role@20.31
    ${expand("kms_key_", "administrators aliases deletion_window_in_days description enable_default_policy owners users")}
    ${expand("kms_key_", "service_users source_policy_documents override_policy_documents rotation_period_in_days@21.4")}
    create_kms_key enable_kms_key_rotation create_cni_ipv6_iam_policy create_node_security_group
    ${expand("node_security_group_", "additional_rules description enable_recommended_rules id name tags use_name_prefix")}
    enable_irsa openid_connect_audiences custom_oidc_thumbprints include_oidc_root_ca_thumbprint@19.20
    dataplane_wait_duration@19.9 access_entries@20 authentication_mode@20 enable_cluster_creator_admin_permissions@20
    ${expand("aws_auth_", "accounts roles users fargate_profile_pod_execution_role_arns", "@19-20")}
    ${expand("aws_auth_node_iam_role_arns_", "windows non_windows", "@19-20")}
    ${expand("", "create_aws_auth_configmap manage_aws_auth_configmap cluster_iam_role_dns_suffix", "@19-20")}
    enable_node_custom_tags_permissions@20.31-20.31.4 node_iam_role_policy_statements@20.31-20.31.4
    bootstrap_self_managed_addons@20.18-21 enable_efa_support@20.4-21 enable_security_groups_for_pods@20.31-21
    enable_auto_mode_custom_tags@20.31 create_auto_mode_iam_resources@21.3 deletion_protection@21.1
    control_plane_scaling_config@21.10`,
  karpenter: `create region@21 tags cluster_name cluster_ip_family create_iam_role create_instance_profile enable_spot_termination
    rule_name_prefix@19.7 ${expand("iam_role_", "description max_session_duration name path tags use_name_prefix")}
    ${expand("iam_role_", "additional_policies arn attach_cni_policy permissions_boundary", "@19-20")}
    ${expand("iam_role_", "permissions_boundary_arn@20 policies@20 source_assume_policy_documents override_assume_policy_documents", "@21")}
    ${expand("iam_policy_", "description name path use_name_prefix statements@20.16", "@20")}
    ${expand("node_iam_role_", `${ROLE} arn attach_cni_policy max_session_duration`, "@20")}
    ${expand("queue_", "name kms_master_key_id kms_data_key_reuse_period_seconds managed_sse_enabled policy_statements@21.5")}
    ${expand("irsa_", "description max_session_duration name path permissions_boundary_arn policy_name tags", "@19-20")}
    ${expand("irsa_", "ssm_parameter_arns subnet_account_id tag_key tag_values use_name_prefix", "@19-20")}
    ${expand("irsa_", "assume_role_condition_test namespace_service_accounts oidc_provider_arn", "@19-21")}
    ${expand("", "create_irsa policies enable_karpenter_instance_profile_creation", "@19-20")}
    ${expand("", "access_entry_type ami_id_ssm_parameter_arns create_access_entry create_node_iam_role", "@20")}
    ${expand("", "create_pod_identity_association namespace service_account", "@20.10")}
    enable_irsa@20-21 enable_pod_identity@20.2-21 enable_v1_permissions@20.24-21 enable_inline_policy@21.8`,
  "eks-managed-node-group": `${MANAGED_GROUP} region@21 partition@21 account_id@21
    ${expand("cluster_", "name endpoint auth_base64 ip_family primary_security_group_id service_cidr@20.5 service_ipv4_cidr@19-21")}`,
  eks_managed_node_groups: `${MANAGED_GROUP} attach_cluster_primary_security_group cluster_primary_security_group_id@21`,
  self_managed_node_groups: `${ANY_GROUP} ami_type@20.9 instance_type instance_requirements instance_refresh availability_zones
    attach_cluster_primary_security_group create_autoscaling_group autoscaling_group_tags capacity_rebalance context
    create_iam_instance_profile iam_instance_profile_arn create_access_entry@20 default_instance_warmup enabled_metrics
    metrics_granularity force_delete health_check_grace_period health_check_type initial_lifecycle_hooks max_instance_lifetime
    instance_initiated_shutdown_behavior instance_maintenance_policy@20 mixed_instances_policy use_mixed_instances_policy
    placement_group create_placement_group@20.22 protect_from_scale_in suspended_processes termination_policies
    ignore_failed_scaling_activities@20.20 desired_size_type@20.26 additional_cluster_dns_ips@20.36 timeouts@21
    use_custom_launch_template@21
    ${expand("", "default_cooldown delete_timeout force_delete_warm_pool warm_pool hibernation_options min_elb_capacity", "@19-21")}
    ${expand("", "service_linked_role_arn target_group_arns wait_for_capacity_timeout wait_for_elb_capacity", "@19-21")}`,
  fargate_profiles: `${GROUP_ROLE} create_iam_role selectors timeouts`,
  selectors: "namespace! labels",
  addons: `name addon_version most_recent before_compute@19.9 configuration_values@19.1 preserve service_account_role_arn
    pod_identity_association@20.29 resolve_conflicts@19-20 resolve_conflicts_on_create@20 resolve_conflicts_on_update@20
    timeouts tags@20.3`,
  pod_identity_association: "role_arn! service_account!",
  access_entries: "principal_arn! type user_name kubernetes_groups policy_associations tags",
  policy_associations: "policy_arn! access_scope!",
  access_scope: "type! namespaces",
  compute_config: "enabled node_pools node_role_arn",
  encryption_config: "provider_key_arn resources",
  upgrade_policy: "support_type",
  security_group_additional_rules: `${RULE} source_node_security_group`,
  node_security_group_additional_rules: `${RULE} source_cluster_security_group`,
  security_group_ingress_rules: GROUP_RULE,
  security_group_egress_rules: GROUP_RULE,
  taints: "key! value effect!",
  remote_access: "ec2_ssh_key source_security_group_ids",
  update_config: "max_unavailable max_unavailable_percentage update_strategy@21.14",
  cloudinit_pre_nodeadm: "content! content_type filename merge_type",
  cloudinit_post_nodeadm: "content! content_type filename merge_type",
  block_device_mappings: "device_name ebs no_device virtual_name",
  ebs: "volume_size volume_type iops throughput encrypted kms_key_id snapshot_id delete_on_termination volume_initialization_rate@21",
  capacity_reservation_specification: "capacity_reservation_preference capacity_reservation_target",
  capacity_reservation_target: "capacity_reservation_id capacity_reservation_resource_group_arn",
  cpu_options: "amd_sev_snp core_count threads_per_core",
  instance_market_options: "market_type spot_options",
  metadata_options: "http_endpoint http_protocol_ipv6 http_put_response_hop_limit http_tokens instance_metadata_tags",
  placement:
    "affinity availability_zone group_name host_id host_resource_group_arn partition_number spread_domain tenancy",
  network_interfaces: `description device_index network_card_index interface_type delete_on_termination security_groups subnet_id
    network_interface_id private_ip_address primary_ipv6 associate_public_ip_address associate_carrier_ip_address
    connection_tracking_specification ena_srd_specification
    ${["ipv4_", "ipv6_"].map((stem) => expand(stem, "address_count addresses prefix_count prefixes")).join(" ")}`,
};

export interface InputName {
  since: string | undefined;
  until: string | undefined;
  isRequired: boolean;
}

function parseName(word: string): [string, InputName] {
  const [, name = "", mark, since, until] = /^(\w+)(!)?(?:@([\d.]+)(?:-([\d.]+))?)?$/.exec(word) ?? [];
  return [name, { since, until, isRequired: mark !== undefined }];
}

const readTable = lazy(
  () => new Map(Object.entries(NAMES).map(([holder, words]) => [holder, new Map(words.split(/\s+/).map(parseName))])),
);

/** The names that a module, or the objects of an input, have had in any version. Undefined where we keep none. */
export const listInputNames = (holder: string): ReadonlyMap<string, InputName> | undefined => readTable().get(holder);

export const existsIn = ({ since = "0", until }: InputName, version: string): boolean =>
  !isBefore(version, since) && (until === undefined || isBefore(version, until));

/** The inputs that hold several objects, or several texts, with the form that version 21 demands. */
export const COLLECTIONS: ReadonlyMap<string, "map" | "list"> = new Map([
  ...`eks_managed_node_groups self_managed_node_groups fargate_profiles addons access_entries policy_associations taints labels
    block_device_mappings security_group_additional_rules node_security_group_additional_rules security_group_ingress_rules
    security_group_egress_rules iam_role_additional_policies node_iam_role_additional_policies`
    .split(/\s+/)
    .map((name) => [name, "map"] as const),
  ...`selectors pod_identity_association network_interfaces cloudinit_pre_nodeadm cloudinit_post_nodeadm instance_types subnet_ids`
    .split(" ")
    .map((name) => [name, "list"] as const),
]);

const AMI_TYPES = `CUSTOM AL2_x86_64 AL2_x86_64_GPU AL2_ARM_64 AL2023_x86_64_NEURON
  ${["x86_64", "ARM_64"].map((cpu) => `${expand(`AL2023_${cpu}_`, "STANDARD NVIDIA")} BOTTLEROCKET_${cpu} ${expand(`BOTTLEROCKET_${cpu}_`, "FIPS NVIDIA NVIDIA_FIPS")}`).join(" ")}
  ${["CORE", "FULL"].map((edition) => expand(`WINDOWS_${edition}_`, "2019 2022 2025", "_x86_64")).join(" ")}`;

/** The values that AWS takes, by an input's name alone or after its holder's. */
export const CHOICES: ReadonlyMap<string, string[]> = new Map(
  Object.entries({
    ami_type: AMI_TYPES,
    capacity_type: "ON_DEMAND SPOT CAPACITY_BLOCK",
    authentication_mode: "API API_AND_CONFIG_MAP CONFIG_MAP",
    ip_family: "ipv4 ipv6",
    enabled_log_types: "api audit authenticator controllerManager scheduler",
    resolve_conflicts_on_create: "NONE OVERWRITE",
    resolve_conflicts_on_update: "NONE OVERWRITE PRESERVE",
    support_type: "STANDARD EXTENDED",
    update_strategy: "DEFAULT MINIMAL",
    volume_type: "gp3 gp2 io1 io2 sc1 st1 standard",
    interface_type: "interface efa efa-only",
    http_tokens: "required optional",
    "taints.effect": "NO_SCHEDULE NO_EXECUTE PREFER_NO_SCHEDULE",
    "access_scope.type": "cluster namespace",
    "access_entries.type": "STANDARD EC2 EC2_LINUX EC2_WINDOWS FARGATE_LINUX HYBRID_LINUX HYPERPOD_LINUX",
  }).map(([name, values]) => [name, values.split(/\s+/)]),
);

/** What users write for an input, from the module's early versions, the provider's resource or eksctl. */
export const OTHER_SPELLINGS: ReadonlyMap<string, string> = new Map(
  Object.entries({
    desired_capacity: "desired_size",
    min_capacity: "min_size",
    max_capacity: "max_size",
    asg_desired_capacity: "desired_size",
    asg_min_size: "min_size",
    asg_max_size: "max_size",
    scaling_config: "min_size",
    k8s_labels: "labels",
    node_labels: "labels",
    k8s_taints: "taints",
    node_taints: "taints",
    subnets: "subnet_ids",
    availability_zones: "subnet_ids",
    volume_size: "block_device_mappings",
    root_volume_size: "block_device_mappings",
    kubelet_extra_args: "cloudinit_pre_nodeadm",
    release_version: "ami_release_version",
    efa_enabled: "enable_efa_support",
    version: "addon_version",
    role_arn: "service_account_role_arn",
    configuration: "configuration_values",
    groups: "kubernetes_groups",
    cluster_version: "kubernetes_version",
    kubernetes_version: "cluster_version",
  }),
);

/** The TCP ports on which the module lets the control plane reach nodes, by the key of each rule. */
export function listControlPlanePorts(version: string, recommended: boolean): [key: string, port: number][] {
  const webhooks = [4443, 6443, 8443, 9443, ...(isBefore(version, "21.7") ? [] : [10251])];
  return [
    ["ingress_cluster_443", 443],
    ["ingress_cluster_kubelet", 10250],
    ...(recommended ? webhooks : []).map((port): [string, number] => [`ingress_cluster_${port}_webhook`, port]),
  ];
}

/** The characters of Karpenter's policy without any name, and how often it holds the cluster's name and the region. */
export const KARPENTER_POLICY_SIZES = [
  { since: "21.19", bare: 5403, clusters: 16, regions: 32 },
  { since: "21.18", bare: 5229, clusters: 15, regions: 31 },
  { since: "21.3.1", bare: 5167, clusters: 15, regions: 30 },
  { since: "21.2", bare: 5132, clusters: 15, regions: 30 },
  { since: "21", bare: 4978, clusters: 15, regions: 29 },
];

/** Of those, the statement about the interruption queue has this many, and the region once. */
export const QUEUE_STATEMENT_SIZE = 164;

export const LARGEST_MANAGED_POLICY = 6144;
