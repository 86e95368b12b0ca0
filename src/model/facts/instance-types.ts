// scripts/refresh-instance-types.mjs writes the table.
import { lazy } from "../../base/once";
import table from "./instance-types.json";

interface Family {
  arch: string;
  device?: string;
  /** vCPUs, then for a size with EFA its EFA interfaces and network cards. */
  sizes: Record<string, number[]>;
}

const FAMILIES = new Map<string, Family>(Object.entries(table));

export interface InstanceType {
  name: string;
  /** `amd64`, `arm64`, or a Mac's. */
  architecture: string;
  /** The GPU's maker in lower case (`nvidia`, `amd`, `habana`), or `neuron`. */
  device: string | undefined;
  vcpus: number;
  /** 0 without EFA. */
  efaInterfaces: number;
  /** Known only for types with EFA; 1 otherwise. */
  networkCards: number;
}

export function familyOf(instanceType: string): string {
  return instanceType.split(".")[0] ?? "";
}

/** The known types of a family, from small to large. */
export function typesOfFamily(family: string): InstanceType[] {
  const { arch = "", device, sizes = {} } = FAMILIES.get(family) ?? {};
  return Object.entries(sizes).map(([size, [vcpus = 0, efaInterfaces = 0, networkCards = 1]]) => ({
    name: `${family}.${size}`,
    architecture: arch,
    device,
    vcpus,
    efaInterfaces,
    networkCards,
  }));
}

export const allInstanceTypes = lazy((): readonly InstanceType[] => [...FAMILIES.keys()].flatMap(typesOfFamily));

const typesByName = lazy(() => new Map(allInstanceTypes().map((type) => [type.name, type])));

/** Undefined for a type newer than the table. */
export function instanceType(name: string): InstanceType | undefined {
  return typesByName().get(name);
}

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
