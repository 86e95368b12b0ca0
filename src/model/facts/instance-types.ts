// scripts/refresh-instance-types.mjs writes the table. The row of p6e-gb200 is
// from the EC2 User Guide.
import { lazy } from "../../base/once";
import table from "./instance-types.json";

/** A figure that no source gives is null. `devices` is below 1 for a share of a GPU. */
type Row = [
  vcpus: number,
  memoryMiB?: number | null,
  interfaces?: number | null,
  addressesPerInterface?: number | null,
  devices?: number | null,
  efaInterfaces?: number,
  networkCards?: number,
  efaCards?: number[],
];

interface Family {
  arch: string;
  device?: string;
  added?: string[];
  sizes: Record<string, unknown[]>;
}

const FAMILIES = new Map<string, Family>(Object.entries(table));

export interface InstanceType {
  name: string;
  /** `amd64`, `arm64`, or a Mac's. */
  architecture: string;
  /** The GPU's maker in lower case (`nvidia`, `amd`, `habana`), or `neuron`. */
  device: string | undefined;
  vcpus: number;
  memoryMiB: number | undefined;
  /** Whole GPUs, as EC2 and Karpenter count them. */
  gpus: number | undefined;
  /** It has a share of one GPU, and so `gpus` is 0. */
  fractionalGpu: boolean;
  neuronDevices: number | undefined;
  /** 0 without EFA. */
  efaInterfaces: number;
  /** Known only for types with EFA; 1 otherwise. */
  networkCards: number;
  /** The card of each EFA interface. */
  efaCards: number[];
  /** The interfaces of the first card, which is the only one that pods get addresses from. */
  podInterfaces: number | undefined;
  addressesPerInterface: number | undefined;
  /** What the VPC CNI has addresses for, without prefix delegation. A managed group's kubelet may allow fewer. */
  maxPods: number | undefined;
  /** The first table of gitops-init/v1 lacked it, so clusters may run it with what was guessed from its name. */
  addedLater: boolean;
}

function readRow(family: string, size: string, { arch, device, added, sizes }: Family): InstanceType {
  const [vcpus, memoryMiB, interfaces, addresses, devices, efaInterfaces = 0, networkCards = 1, efaCards] = sizes[
    size
  ] as Row;
  const wholeDevices = devices ? Math.floor(devices) : undefined;
  return {
    name: `${family}.${size}`,
    architecture: arch,
    device,
    vcpus,
    memoryMiB: memoryMiB ?? undefined,
    gpus: device && device !== "neuron" ? wholeDevices : 0,
    fractionalGpu: wholeDevices === 0,
    neuronDevices: device === "neuron" ? wholeDevices : 0,
    efaInterfaces,
    networkCards,
    efaCards: efaCards ?? Array.from({ length: efaInterfaces }, (_, card) => card),
    podInterfaces: interfaces ?? undefined,
    addressesPerInterface: addresses ?? undefined,
    // Each interface keeps one address for itself, and the CNI's and kube-proxy's pods need none.
    maxPods: interfaces && addresses ? interfaces * (addresses - 1) + 2 : undefined,
    addedLater: added?.includes(size) ?? false,
  };
}

export function familyOf(instanceType: string): string {
  return instanceType.split(".")[0] ?? "";
}

/** The known types of a family, from small to large. */
export function typesOfFamily(family: string): InstanceType[] {
  const known = FAMILIES.get(family);
  return known ? Object.keys(known.sizes).map((size) => readRow(family, size, known)) : [];
}

export const allInstanceTypes = lazy((): readonly InstanceType[] => [...FAMILIES.keys()].flatMap(typesOfFamily));

const typesByName = lazy(() => new Map(allInstanceTypes().map((type) => [type.name, type])));

/** Undefined for a type newer than the table. */
export function instanceType(name: string): InstanceType | undefined {
  return typesByName().get(name);
}

export const isAddedLater = (name: string): boolean => instanceType(name)?.addedLater === true;

/** EKS cannot run a Mac as a node. */
export const isMac = (name: string): boolean => !/^(amd|arm)64$/.test(familyTraits(name).architecture);

/** What a type has in common with its family; for a family newer than the table, what AWS's naming says. */
export function familyTraits(name: string): Pick<InstanceType, "architecture" | "device"> {
  const family = familyOf(name);
  const known = FAMILIES.get(family);
  if (known) return { architecture: known.arch, device: known.device };
  return {
    architecture: /^[a-z]+\d+g|-gb\d/.test(family) ? "arm64" : "amd64",
    device: /^(inf|trn)\d/.test(family) ? "neuron" : /^(p|gr?)\d/.test(family) ? "nvidia" : undefined,
  };
}
