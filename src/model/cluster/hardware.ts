// What follows from a set's instance types.
import { allInstanceTypes, familyOf, familyTraits, instanceType, typesOfFamily } from "../facts/instance-types";
import { unique } from "../../base/data";
import { nearest } from "../../base/nearest";
import type { Accelerator, Architecture, NetworkInterface, NodeSet } from "./model";
import type { ConfigLocation } from "./config-location";

export interface Hardware {
  architecture: Architecture | undefined;
  accelerator: Accelerator | undefined;
}

export function acceleratorOf(device: string | undefined): Accelerator | undefined {
  return device === "nvidia" || device === "neuron" ? device : undefined;
}

/** Reports the first type that differs from the first one. */
function checkAlike(
  scope: ConfigLocation,
  types: string[],
  what: string,
  trait: (type: string) => string | undefined,
): void {
  const known = types.filter((type) => trait(type) !== undefined);
  const [first = ""] = known;
  const other = known.find((type) => trait(type) !== trait(first));
  if (!other) return;
  scope.error(
    ["instanceTypes", types.indexOf(other)],
    `${scope.subject} mixes ${what}: ${first} has ${trait(first)}, ${other} has ${trait(other)}`,
    "Split it in two.",
  );
}

function checkKnown(scope: ConfigLocation, type: string, index: number): void {
  const at = ["instanceTypes", index];
  const { architecture, device } = familyTraits(type);
  if (!instanceType(type)) {
    const near = nearest(
      type,
      allInstanceTypes().map(({ name }) => name),
    );
    const guess = `${architecture}, ${device ?? "no"} accelerator`;
    const fix = near ? `Did you mean ${near}?` : "If it is new, there is nothing to do.";
    scope.warn(at, `${type} is not in our table of instance types; going by its name: ${guess}`, fix);
  }
  if (architecture !== "amd64" && architecture !== "arm64") {
    scope.error(at, `${type} is a Mac, which EKS cannot run as a node`, "Choose a Linux instance type.");
  } else if (device && !acceleratorOf(device)) {
    const message = `EKS's images have no driver for the ${device} accelerator of ${type}`;
    scope.warn(at, message, "Add its driver and device plugin under apps.");
  }
}

export function resolveHardware(scope: ConfigLocation, types: string[]): Hardware {
  types.forEach((type, index) => checkKnown(scope, type, index));
  checkAlike(scope, types, "architectures", (type) => familyTraits(type).architecture);
  checkAlike(scope, types, "accelerators", (type) => acceleratorOf(familyTraits(type).device) ?? "none");
  const [first] = types.map(familyTraits);
  return {
    architecture: first && (first.architecture === "arm64" ? "arm64" : "amd64"),
    accelerator: acceleratorOf(first?.device),
  };
}

export function checkEfa(scope: ConfigLocation, types: string[]): void {
  for (const [index, type] of types.entries()) {
    if (instanceType(type)?.efaInterfaces !== 0) continue;
    const family = familyOf(type);
    const smallest = typesOfFamily(family).find(({ efaInterfaces }) => efaInterfaces > 0);
    scope.error(
      ["instanceTypes", index],
      `${type} has no EFA interface, but ${scope.subject} sets efa: true`,
      smallest
        ? `The smallest ${family} with EFA is ${smallest.name}.`
        : `No ${family} has EFA. Choose another family.`,
    );
  }
  checkAlike(scope, types, "network card counts", (type) => {
    const known = instanceType(type);
    return known?.efaInterfaces ? String(known.networkCards) : undefined;
  });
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
