// What eksctl and the Terraform module call our keys. People type these from habit, or paste them.

const EKSCTL: Record<string, string> = {
  managedNodeGroups: "nodeGroups",
  instanceType: "instanceTypes",
  desiredCapacity: "desiredSize",
  efaEnabled: "efa",
  spot: "capacityType",
  releaseVersion: "amiVersion",
  volumeIOPS: "volumeIops",
  placement: "placementGroup",
  updateConfig: "update",
  nodeRepairConfig: "repair",
  attachPolicyARNs: "iamPolicies",
  permissionPolicyARNs: "iamPolicies",
  configurationValues: "configuration",
  serviceAccountRoleARN: "roleArn",
  serviceAccountName: "serviceAccount",
  version: "kubernetesVersion",
  cloudWatch: "logging",
  keyARN: "kmsKeyArn",
  accessConfig: "accessEntries",
  clusterEndpoints: "endpoint",
  publicAccess: "public",
  privateAccess: "private",
  publicAccessCIDRs: "publicCidrs",
  serviceIPv4CIDR: "serviceCidr",
  enableTypes: "types",
  logRetentionInDays: "retentionDays",
  nat: "natGateway",
};

const TERRAFORM: Record<string, string> = {
  eks_managed_node_groups: "nodeGroups",
  cluster_name: "name",
  cluster_version: "kubernetesVersion",
  cluster_addons: "addons",
  azs: "availabilityZones",
  enable_efa_support: "efa",
  ami_type: "amiFamily",
  ami_release_version: "amiVersion",
  disk_size: "volumeSize",
  block_device_mappings: "volumeSize",
  launch_template_id: "launchTemplate",
  capacity_reservation_specification: "capacityReservation",
  iam_role_additional_policies: "iamPolicies",
  update_config: "update",
  node_repair_config: "repair",
  addon_version: "version",
  most_recent: "version",
  configuration_values: "configuration",
  service_account_role_arn: "roleArn",
  vpc_id: "vpc",
  subnet_ids: "vpc",
  single_nat_gateway: "natGateway",
  endpoint_public_access: "endpoint",
  endpoint_private_access: "endpoint",
  endpoint_public_access_cidrs: "endpoint",
  service_ipv4_cidr: "serviceCidr",
  enabled_log_types: "logging",
  encryption_config: "secretsEncryption",
};

/** Whose name `typed` is, and for which of the keys that are allowed here. */
export function foreignKey(typed: string, allowed: string[]): { owner: string; ours: string } | undefined {
  const camelCase = typed.replace(/_([a-z])/g, (_underscore, letter: string) => letter.toUpperCase());
  return [
    { owner: "eksctl", ours: EKSCTL[typed] ?? "" },
    { owner: "Terraform", ours: TERRAFORM[typed] ?? camelCase },
  ].find(({ ours }) => allowed.includes(ours));
}
