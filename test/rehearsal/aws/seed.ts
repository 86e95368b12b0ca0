// Puts into the account what a cluster's config says is there already.
import { ACCOUNT, encodeTags, type AwsData } from "./client";
import type { Emulator } from "./emulator";

async function createSubnets(aws: Emulator, zones: string[], tags: Record<string, string>) {
  const { vpcId } = (await aws.ec2("CreateVpc", { CidrBlock: "10.0.0.0/16" })).vpc;
  const subnets: string[] = [];
  for (const [index, zone] of zones.entries()) {
    const subnet = { VpcId: vpcId, AvailabilityZone: zone, CidrBlock: `10.0.${index * 16}.0/20` };
    subnets.push((await aws.ec2("CreateSubnet", { ...subnet, ...encodeTags("subnet", tags) })).subnet.subnetId);
  }
  return { vpcId, subnets };
}

async function seedVpc(aws: Emulator, vpc: AwsData) {
  const named = Object.values<AwsData>(vpc.subnets).flatMap((byZone) => Object.entries<string>(byZone));
  const zones = named.map(([zone]) => zone);
  const { vpcId, subnets } = await createSubnets(aws, zones, { Name: "existing" });
  aws.aliases.set(vpc.id, vpcId);
  for (const [index, [, alias]] of named.entries()) aws.aliases.set(alias, subnets[index]!);
}

async function seedRunningCluster(aws: Emulator, { name, kubernetesVersion, karpenter, nodeGroups }: AwsData) {
  const discovery = { "karpenter.sh/discovery": name };
  const { vpcId, subnets } = await createSubnets(aws, [`${aws.region}a`, `${aws.region}b`], discovery);
  const group = { GroupName: "nodes", GroupDescription: "Nodes", VpcId: vpcId };
  await aws.ec2("CreateSecurityGroup", { ...group, ...encodeTags("security-group", discovery) });
  const trust = { Effect: "Allow", Action: "sts:AssumeRole", Principal: { Service: "ec2.amazonaws.com" } };
  const policy = JSON.stringify({ Version: "2012-10-17", Statement: [trust] });
  await aws.iam("CreateRole", { RoleName: karpenter.nodeRole, AssumeRolePolicyDocument: policy });
  await aws.call("sqs", "CreateQueue", { QueueName: karpenter.interruptionQueue });
  await aws.eks("/clusters", { name, version: kubernetesVersion, resourcesVpcConfig: { subnetIds: subnets } });
  for (const [nodegroupName, set] of Object.entries<AwsData>(nodeGroups).filter(([, set]) => set)) {
    await aws.eks(`/clusters/${name}/node-groups`, {
      nodegroupName,
      subnets,
      nodeRole: `arn:aws:iam::${ACCOUNT}:role/${karpenter.nodeRole}`,
      instanceTypes: set.instanceTypes,
      scalingConfig: { desiredSize: set.minSize },
    });
  }
}

/** `cluster` is a cluster's entry in `gitops.yaml`, with its name and the file's defaults. */
export async function seedAccount(aws: Emulator, cluster: AwsData) {
  if (cluster.terraform === false) await seedRunningCluster(aws, cluster);
  else if (cluster.vpc?.id) await seedVpc(aws, cluster.vpc);
  for (const set of [cluster.nodeGroups, cluster.nodePools].flatMap((sets) => Object.values<AwsData>(sets ?? {}))) {
    for (const id of [set.capacityReservation ?? []].flat()) {
      const block = [set.capacityType, set.capacityTypes].flat().includes("capacity-block");
      aws.reservations.push({ id, type: set.instanceTypes[0], zone: set.availabilityZones[0], block });
    }
  }
}
