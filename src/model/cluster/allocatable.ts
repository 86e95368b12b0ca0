// What a node of some type can give to pods, once the kubelet has taken its share.
import { ACCELERATOR_RESOURCES, NEURON_CORE_RESOURCE, NEURON_CORES } from "../facts/accelerators";
import { familyOf, type InstanceType } from "../facts/instance-types";
import { DEVICE_RESOURCES } from "../facts/labels";
import type { NodeSetup } from "./node-set";
import { ANY_AMOUNT, exactly, GIB, MIB, NONE, parseAmount, subtractAmounts, type Amount } from "./quantity";

/** The part of a type's memory that Karpenter expects the system to keep, unless its settings say otherwise. */
export const KARPENTER_MEMORY_OVERHEAD = 0.075;

/** The kernel's page structures alone take 64 bytes of every 4 KiB. */
const LEAST_MEMORY_OVERHEAD = 0.015;

/** On the smallest types the kernel itself weighs more than any percentage. */
const KERNEL_MEMORY = 200 * MIB;

/** A managed group caps its nodes' pods at the first figure below 30 CPUs, and at the second from there on. */
const GROUP_POD_CAPS = [110, 250] as const;

/** The kubelet keeps this share of each further thousand millicores, and the last of all the rest. */
const CPU_SHARES = [0.06, 0.01, 0.005, 0.005];
const LAST_CPU_SHARE = 0.0025;

function reserveCpu(vcpus: number): number {
  const first = CPU_SHARES.slice(0, vcpus).reduce((sum, share) => sum + share * 1000, 0);
  return first + Math.floor(Math.max(0, vcpus - CPU_SHARES.length) * 1000 * LAST_CPU_SHARE);
}

const reserveMemory = (pods: number): number => (255 + 11 * pods) * MIB;

/** The pods that the VPC CNI has addresses for. An EFA-only interface takes a slot and brings no address. */
function countAddressedPods({ podInterfaces, addressesPerInterface }: InstanceType, setup: NodeSetup): Amount {
  if (!podInterfaces || !addressesPerInterface) return { least: 8, most: 737 };
  return exactly((podInterfaces - (setup.efaOnFirstCard ?? 0)) * (addressesPerInterface - 1) + 2);
}

function countPods(type: InstanceType, setup: NodeSetup): Amount {
  const { maxPods, podsPerCore } = setup.kubelet ?? {};
  if (typeof maxPods === "string") return { least: 8, most: Infinity };
  const { least, most } = maxPods === undefined ? countAddressedPods(type, setup) : exactly(maxPods);
  const byCores = podsPerCore && setup.amiFamily !== "bottlerocket" ? podsPerCore * type.vcpus : Infinity;
  return { least: Math.min(least, byCores), most: Math.min(most, byCores) };
}

/** An expression or a variable may stand for any share that leaves the node of use. */
function readShare(resource: string, written: string | undefined, capacity: Amount, fallback: Amount): Amount {
  if (written === undefined) return fallback;
  if (/^[\d.]+%$/.test(written)) {
    // The kubelet takes 100% to mean that there is no threshold.
    const share = (parseFloat(written) % 100) / 100;
    return { least: Math.ceil(capacity.least * share), most: Math.ceil(capacity.least * share) };
  }
  const amount = parseAmount(resource, written);
  return amount === undefined ? { least: 0, most: capacity.least / 2 } : exactly(amount);
}

const EVICTION_SIGNALS: Record<string, string> = {
  memory: "memory.available",
  "ephemeral-storage": "nodefs.available",
};

function deductKubelet(resource: string, capacity: Amount, { kubelet }: NodeSetup, reserved: Amount): Amount {
  const threshold = { memory: "100Mi", "ephemeral-storage": "10%" }[resource];
  return subtractAmounts(
    capacity,
    readShare(resource, kubelet?.kubeReserved?.[resource], capacity, reserved),
    readShare(resource, kubelet?.systemReserved?.[resource], capacity, NONE),
    readShare(resource, kubelet?.evictionHard?.[EVICTION_SIGNALS[resource] ?? ""] ?? threshold, capacity, NONE),
  );
}

function countDevices(type: InstanceType, resource: string): Amount {
  if (ACCELERATOR_RESOURCES.get(resource) !== type.device) return NONE;
  const devices = type.device === "neuron" ? type.neuronDevices : type.gpus;
  if (devices === undefined) return { least: 1, most: Infinity };
  if (resource !== NEURON_CORE_RESOURCE) return exactly(devices);
  const cores = NEURON_CORES.get(familyOf(type.name));
  return cores ? exactly(devices * cores) : { least: devices, most: Infinity };
}

/** Every image has a volume of at least this size. */
const SMALLEST_DISK = 20 * GIB;

/** What Karpenter takes a type to have before it has seen one, and counts against a pool's limits. */
export function estimateCapacity(type: InstanceType, setup: NodeSetup, resource: string): Amount {
  if (resource === "cpu") return exactly(type.vcpus * 1000);
  if (resource === "pods") return countPods(type, setup);
  if (resource === "memory") {
    if (type.memoryMiB === undefined) return { least: type.vcpus * GIB, most: Infinity };
    // Graviton keeps 64 MiB for devices.
    const size = type.memoryMiB - (type.architecture === "arm64" ? 64 : 0);
    return exactly((size - Math.ceil(size * (setup.memoryOverhead ?? KARPENTER_MEMORY_OVERHEAD))) * MIB);
  }
  if (resource === "ephemeral-storage") {
    // Our table does not have the sizes of local disks.
    return setup.disk === undefined || setup.usesLocalDisks
      ? { least: SMALLEST_DISK, most: Infinity }
      : exactly(setup.disk);
  }
  if (resource === DEVICE_RESOURCES.efa) return exactly(Math.min(setup.efaInterfaces ?? Infinity, type.efaInterfaces));
  // The VPC's controller offers these, by a table of its own.
  if (/^vpc\.amazonaws\.com\/(pod-eni|PrivateIPv4Address)$/.test(resource)) return ANY_AMOUNT;
  return ACCELERATOR_RESOURCES.has(resource) ? countDevices(type, resource) : NONE;
}

/** Karpenter's own figure, by which it decides whether to start a node. */
export function estimateAllocatable(type: InstanceType, setup: NodeSetup, resource: string): Amount {
  const capacity = estimateCapacity(type, setup, resource);
  if (resource === "cpu") return deductKubelet(resource, capacity, setup, exactly(reserveCpu(type.vcpus)));
  if (resource === "ephemeral-storage") return deductKubelet(resource, capacity, setup, exactly(GIB));
  if (resource !== "memory") return capacity;
  const pods = setup.amiFamily === "bottlerocket" ? countPods(type, setup) : countAddressedPods(type, setup);
  return deductKubelet(resource, capacity, setup, { least: reserveMemory(pods.least), most: reserveMemory(pods.most) });
}

/** Whether a node's start-up may change something. It may, when the files do not tell what it does. */
export const maySetAtBoot = ({ startup }: NodeSetup, pattern: RegExp): boolean =>
  startup === undefined || pattern.test(startup);

const mayTuneKubelet = (setup: NodeSetup): boolean => maySetAtBoot(setup, /reserved|eviction|max.?pods/i);

function boundPods(type: InstanceType, setup: NodeSetup): Amount {
  const { least, most } = countPods(type, setup);
  if (setup.kubelet) return { least, most };
  const cap = GROUP_POD_CAPS[type.vcpus < 30 ? 0 : 1];
  return { least: Math.min(least, cap), most: setup.mayDelegatePrefixes ? Math.max(most, cap) : most };
}

function boundMemory(type: InstanceType, setup: NodeSetup): Amount {
  if (type.memoryMiB === undefined) return estimateAllocatable(type, setup, "memory");
  const size = type.memoryMiB * MIB;
  const capacity = {
    least: Math.floor(size - Math.max(size * KARPENTER_MEMORY_OVERHEAD, KERNEL_MEMORY)),
    most: Math.floor(size * (1 - LEAST_MEMORY_OVERHEAD)),
  };
  // Images differ in which number of pods they reserve memory for.
  const [addressed, allowed] = [countAddressedPods(type, setup), boundPods(type, setup)];
  return deductKubelet("memory", capacity, setup, {
    least: mayTuneKubelet(setup) ? 0 : reserveMemory(Math.min(addressed.least, allowed.least)),
    most: reserveMemory(setup.kubelet ? addressed.most : Math.max(addressed.most, allowed.most)),
  });
}

/** What a node that is running reports. Its kernel and file system take shares that only it knows. */
export function boundAllocatable(type: InstanceType, setup: NodeSetup, resource: string): Amount {
  if (resource === "memory") return boundMemory(type, setup);
  if (resource === "pods") {
    const pods = boundPods(type, setup);
    return mayTuneKubelet(setup) ? { ...pods, most: Infinity } : pods;
  }
  const { least, most } = estimateAllocatable(type, setup, resource);
  // No kubelet runs on nothing, so a pod never gets every CPU.
  if (resource === "cpu") return { least, most: mayTuneKubelet(setup) ? type.vcpus * 1000 - 1 : most };
  if (resource === "ephemeral-storage") {
    const mayMove = maySetAtBoot(setup, /raid|local.?storage|local.?disks|ephemeral|nvme|mkfs|eviction/i);
    return { least: Math.floor(least * 0.95), most: mayMove ? Infinity : most };
  }
  if (resource === DEVICE_RESOURCES.nvidia && type.fractionalGpu) return exactly(1);
  // From Trainium2 on, the plugin may offer two cores as one.
  if (resource === NEURON_CORE_RESOURCE && !/^(inf|trn1)/.test(type.name)) return { least: least / 2, most };
  return { least, most };
}
