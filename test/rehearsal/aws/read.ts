// Reads back what Terraform and Karpenter have made.
import { listItems, type AwsClient, type AwsData } from "./client";

/** `template` names it by `LaunchTemplateId` or by `LaunchTemplateName`. */
export async function readLaunchTemplate(aws: AwsClient, template: Record<string, string>, version = "$Latest") {
  const answer = await aws.ec2("DescribeLaunchTemplateVersions", { ...template, "LaunchTemplateVersion.1": version });
  return listItems(answer.launchTemplateVersionSet)[0].launchTemplateData;
}

export function listInterfaces(template: AwsData) {
  return listItems(template.networkInterfaceSet).map((one) => ({
    card: Number(one.networkCardIndex ?? 0),
    device: Number(one.deviceIndex),
    type: (one.interfaceType ?? "interface") as string,
    securityGroups: [one.groupSet?.groupId ?? one.groupSet?.item ?? []].flat().sort() as string[],
  }));
}

export function listEfaInterfaces(template: AwsData) {
  return listInterfaces(template).filter(({ type }) => type.startsWith("efa"));
}

export async function readSubnet(aws: AwsClient, id: string) {
  return listItems((await aws.ec2("DescribeSubnets", { "SubnetId.1": id })).subnetSet)[0];
}

export async function readInstanceType(aws: AwsClient, name: string) {
  return listItems((await aws.ec2("DescribeInstanceTypes", { "InstanceType.1": name })).instanceTypeSet)[0];
}

export async function listInstances(aws: AwsClient) {
  const reservations = listItems((await aws.ec2("DescribeInstances")).reservationSet);
  const instances = reservations.flatMap(({ instancesSet }) => listItems(instancesSet));
  return instances.filter(({ instanceState }) => instanceState.name !== "terminated");
}

/** Each managed group of every cluster, with the launch template version that it runs, if it has one. */
export async function listNodeGroups(aws: AwsClient) {
  const groups: AwsData[] = [];
  for (const cluster of (await aws.eks("/clusters")).clusters) {
    const path = `/clusters/${cluster}/node-groups`;
    for (const name of (await aws.eks(path)).nodegroups) {
      const { nodegroup } = await aws.eks(`${path}/${name}`);
      const { id, version } = nodegroup.launchTemplate ?? {};
      groups.push({
        ...nodegroup,
        template: id ? await readLaunchTemplate(aws, { LaunchTemplateId: id }, version) : {},
      });
    }
  }
  return groups;
}

/** The security groups that let EFA through: they allow every protocol from themselves and to themselves. */
export async function listEfaSecurityGroups(aws: AwsClient): Promise<string[]> {
  const groups = listItems((await aws.ec2("DescribeSecurityGroups")).securityGroupInfo);
  const allowsItself = (rules: AwsData, id: string) =>
    listItems(rules).some((rule) => rule.ipProtocol === "-1" && listItems(rule.groups).some((to) => to.groupId === id));
  return groups
    .filter((one) => allowsItself(one.ipPermissions, one.groupId) && allowsItself(one.ipPermissionsEgress, one.groupId))
    .map(({ groupId }) => groupId);
}

const EC2_RESOURCES = [
  ["DescribeVpcs", "vpcSet", "vpcId"],
  ["DescribeSubnets", "subnetSet", "subnetId"],
  ["DescribeRouteTables", "routeTableSet", "routeTableId"],
  ["DescribeInternetGateways", "internetGatewaySet", "internetGatewayId"],
  ["DescribeNatGateways", "natGatewaySet", "natGatewayId"],
  ["DescribeAddresses", "addressesSet", "allocationId"],
  ["DescribeVpcEndpoints", "vpcEndpointSet", "vpcEndpointId"],
  ["DescribeSecurityGroups", "securityGroupInfo", "groupId"],
  ["DescribeLaunchTemplates", "launchTemplates", "launchTemplateName"],
  ["DescribePlacementGroups", "placementGroupSet", "groupName"],
  ["DescribeVolumes", "volumeSet", "volumeId"],
] as const;

const IAM_RESOURCES = [
  ["ListRoles", "Roles"],
  ["ListPolicies", "Policies"],
  ["ListInstanceProfiles", "InstanceProfiles"],
  ["ListOpenIDConnectProviders", "OpenIDConnectProviderList"],
] as const;

/** Everything in the account, of the kinds that a cluster makes. */
export async function listResources(aws: AwsClient) {
  const found: string[] = [];
  const add = (kind: string, names: string[]) => found.push(...names.map((name) => `${kind} ${name}`));
  const pick = (items: AwsData[], field: string) => items.map((item) => item[field]);
  for (const [action, list, id] of EC2_RESOURCES) {
    const items = listItems((await aws.ec2(action))[list]).filter(({ state }) => state !== "deleted");
    add(list, pick(items, id));
  }
  for (const [action, list] of IAM_RESOURCES) {
    add(list, pick(listItems((await aws.iam(action, { Scope: "Local" }))[list]), "Arn"));
  }
  add("instance", pick(await listInstances(aws), "instanceId"));
  add("cluster", (await aws.eks("/clusters")).clusters);
  add("file system", pick((await aws.call("fsx", "DescribeFileSystems")).FileSystems, "FileSystemId"));
  add("queue", (await aws.call("sqs", "ListQueues")).QueueUrls ?? []);
  add("rule", pick((await aws.call("events", "ListRules")).Rules, "Name"));
  add("log group", pick((await aws.call("logs", "DescribeLogGroups")).logGroups, "logGroupName"));
  for (const { KeyId } of (await aws.call("kms", "ListKeys")).Keys) {
    const { KeyMetadata } = await aws.call("kms", "DescribeKey", { KeyId });
    if (KeyMetadata.KeyState !== "PendingDeletion") add("key", [KeyId]);
  }
  return found.sort();
}
