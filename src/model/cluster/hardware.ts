// What follows from a set's instance types.
import { familyTraits, instanceType } from "../facts/instance-types";
import { unique } from "../../base/data";
import type { Accelerator, Architecture, NetworkInterface, NodeSet } from "./model";

export interface Hardware {
  architecture: Architecture | undefined;
  accelerator: Accelerator | undefined;
}

export function acceleratorOf(device: string | undefined): Accelerator | undefined {
  return device === "nvidia" || device === "neuron" ? device : undefined;
}

/** The accelerators of these types, with undefined for none. */
export function listAccelerators(types: string[]): (Accelerator | undefined)[] {
  // A type whose GPU has no driver in EKS's images is never launched for a GPU pod.
  const devices = unique(types.map((type) => familyTraits(type).device));
  return devices.filter((device) => !device || acceleratorOf(device)).map(acceleratorOf);
}

/** What all of these types have in common. */
export function findCommonHardware(types: string[]): Hardware {
  const [architecture, ...others] = unique(types.map((type) => familyTraits(type).architecture));
  const accelerators = listAccelerators(types);
  return {
    architecture:
      others.length === 0 && (architecture === "amd64" || architecture === "arm64") ? architecture : undefined,
    accelerator: accelerators.length === 1 ? accelerators[0] : undefined,
  };
}

/** The first type stands for a list, because one that mixes hardware is refused. */
export function findListedHardware(types: string[]): Hardware {
  return findCommonHardware(types.slice(0, 1));
}

/** One interface for every card that has EFA. Empty when no type is in our table. */
export function efaInterfaces(kind: NodeSet["kind"], types: string[]): NetworkInterface[] {
  const known = unique(types.map(instanceType)).find((type) => type?.efaInterfaces);
  if (!known) return [];
  // Where there are more cards than EFA interfaces, as on p6-b300, the first card has none.
  const first = known.networkCards - known.efaInterfaces;
  const cards = Array.from({ length: known.efaInterfaces }, (_, index) => first + index);
  return kind === "nodePool" ? poolInterfaces(cards) : groupInterfaces(cards);
}

function groupInterfaces(cards: number[]): NetworkInterface[] {
  const others = cards.filter((card) => card > 0).map((card) => ({ card, device: 1, type: "efa-only" as const }));
  return [{ card: 0, device: 0, type: cards.includes(0) ? "efa" : "interface" }, ...others];
}

/** Karpenter counts only `efa-only` interfaces as EFA capacity, so card 0 needs one beside the primary interface. */
export function poolInterfaces(cards: number[]): NetworkInterface[] {
  const efa = cards.map((card) => ({ card, device: card === 0 ? 1 : 0, type: "efa-only" as const }));
  return [{ card: 0, device: 0, type: "interface" }, ...efa];
}
