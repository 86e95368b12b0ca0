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

/**
 * One interface for every card that has EFA. Empty when AWS is to be asked for a group's cards, or no type is in our
 * table. Other interfaces replace every node, so a type that the table gained later keeps those that it got as an
 * unknown one, unless no node could start with them: a pool had EFA on card 0, and a group on every card.
 */
export function efaInterfaces(kind: NodeSet["kind"], types: string[], runningInterfaces?: number): NetworkInterface[] {
  const capable = types.flatMap((name) => instanceType(name) ?? []).filter((type) => type.efaInterfaces > 0);
  const type = capable.find(({ addedLater }) => !addedLater) ?? capable.find(({ name }) => name === types[0]);
  if (!type) return [];
  const { efaCards, networkCards, addedLater } = type;
  if (!addedLater) return kind === "nodePool" ? poolInterfaces(efaCards) : groupInterfaces(efaCards);
  // AWS's layout for p6e-gb200 puts each EFA interface at device 0, in a group too.
  if (!efaCards.includes(0)) return poolInterfaces(efaCards);
  if (kind === "nodePool") return poolInterfaces(runningInterfaces === 1 ? [0] : efaCards);
  return efaCards.length === networkCards ? [] : groupInterfaces(efaCards);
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
