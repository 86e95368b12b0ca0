// The labels of an instance type that only placement looks at. `generate` must not, since a pool's labels and taints
// follow from the types that it is taken to allow, and changing those replaces its nodes.
import type { Label } from "../../model/cluster/label-match";
import { deriveTypeLabel } from "../../model/cluster/pool-types";
import { ACCELERATOR_NAMES } from "../../model/facts/accelerators";
import { familyOf, instanceType, type InstanceType } from "../../model/facts/instance-types";
import { KARPENTER_TYPE_PREFIX } from "../../model/facts/labels";

const nameAccelerator = ({ name }: InstanceType): string | undefined => ACCELERATOR_NAMES.get(familyOf(name));

const EXACT_TRAITS: Record<string, (type: InstanceType) => string | number | undefined> = {
  memory: ({ memoryMiB }) => memoryMiB,
  "gpu-count": ({ gpus }) => gpus,
  "gpu-name": nameAccelerator,
  "accelerator-count": ({ neuronDevices }) => neuronDevices,
  "accelerator-name": nameAccelerator,
};

const EXACT_LABELS = new Map(
  Object.entries(EXACT_TRAITS).map(([trait, read]) => [KARPENTER_TYPE_PREFIX + trait, read]),
);

export function deriveExactLabel(name: string | undefined, key: string): Label {
  const label = deriveTypeLabel(name, key);
  const type = instanceType(name ?? "");
  return (label !== undefined && type && EXACT_LABELS.get(key)?.(type)?.toString()) || label;
}

/** Every label that Karpenter derives from a type. */
export const TYPE_TRAIT_LABELS = [
  ...["category", "family", "generation", "size", "hypervisor", "tenancy", "capability-flex", "local-nvme"],
  ...["cpu", "cpu-manufacturer", "cpu-sustained-clock-speed-mhz", "memory"],
  ...["ebs-bandwidth", "network-bandwidth", "encryption-in-transit-supported"],
  ...["gpu-name", "gpu-manufacturer", "gpu-count", "gpu-memory"],
  ...["accelerator-name", "accelerator-manufacturer", "accelerator-count"],
].map((trait) => KARPENTER_TYPE_PREFIX + trait);

export const isTypeTrait = (key: string): boolean => TYPE_TRAIT_LABELS.includes(key);
