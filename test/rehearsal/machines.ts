// The nodes that the emulator's groups and instances would register. Their capacity never comes from Karpenter's guess.
import type { Manifest } from "../manifests/samples";
import { listItems, type AwsData } from "./aws/client";
import type { Emulator } from "./aws/emulator";
import { listEfaInterfaces, listNodeGroups, readInstanceType, readSubnet } from "./aws/read";
import type { Machine } from "./kubelet";

/** AL2023 allocates 5,128 pages of 2 MiB on a node with EFA. */
const EFA_HUGE_PAGES = "10256Mi";

function describeCapacity(type: AwsData, template: AwsData) {
  const efa = listEfaInterfaces(template).length;
  const gpus = listItems(type.gpuInfo?.gpus).find(({ manufacturer }) => manufacturer === "NVIDIA");
  return {
    cpu: type.vCpuInfo.defaultVCpus,
    memory: `${type.memoryInfo.sizeInMiB}Mi`,
    pods: "110",
    "ephemeral-storage": "100Gi",
    "hugepages-2Mi": efa > 0 ? EFA_HUGE_PAGES : "0",
    "vpc.amazonaws.com/efa": String(efa),
    "nvidia.com/gpu": gpus?.count ?? "0",
  };
}

/** EKS spells `NoSchedule` as `NO_SCHEDULE`. */
function convertTaint(taint: AwsData) {
  const effect = taint.effect.toLowerCase().replace(/(?:^|_)(.)/g, (_: string, first: string) => first.toUpperCase());
  return { ...taint, effect };
}

export async function listGroupMachines(aws: Emulator) {
  const machines: Machine[] = [];
  for (const group of await listNodeGroups(aws)) {
    const type = await readInstanceType(aws, group.template.instanceType ?? group.instanceTypes[0]);
    const isArm = listItems(type.processorInfo.supportedArchitectures).includes("arm64");
    for (let index = 0; index < group.scalingConfig.desiredSize; index++) {
      const { availabilityZone } = await readSubnet(aws, group.subnets[index % group.subnets.length]);
      machines.push({
        name: `${group.nodegroupName}-${index}`,
        labels: {
          ...group.labels,
          "eks.amazonaws.com/nodegroup": group.nodegroupName,
          "kubernetes.io/arch": isArm ? "arm64" : "amd64",
          "node.kubernetes.io/instance-type": type.instanceType,
          "topology.kubernetes.io/zone": availabilityZone,
        },
        taints: group.taints?.map(convertTaint),
        capacity: describeCapacity(type, group.template),
      });
    }
  }
  return machines;
}

export function findLaunchTemplate(aws: Emulator, claim: Manifest) {
  return aws.launches.get(claim.status.providerID.split("/").at(-1));
}

/** Karpenter adds the claim's labels and taints when the node registers. */
export async function describeClaimMachine(aws: Emulator, claim: Manifest): Promise<Machine> {
  const type = await readInstanceType(aws, claim.metadata.labels["node.kubernetes.io/instance-type"]);
  return {
    name: claim.metadata.name,
    providerID: claim.status.providerID,
    taints: [{ key: "karpenter.sh/unregistered", effect: "NoExecute" }],
    capacity: describeCapacity(type, findLaunchTemplate(aws, claim)),
  };
}
