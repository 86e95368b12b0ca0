// A NodePool's requirements as the config gives them, and the hardware that they allow.
import type { NodePoolSettings, Requirement } from "../config/schema";
import { instanceType } from "../facts/instance-types";
import {
  ARCHITECTURE_LABEL,
  CAPACITY_TYPE_LABEL,
  INSTANCE_TYPE_LABEL,
  KARPENTER_TYPE_PREFIX,
  OS_LABEL,
  ZONE_LABEL,
} from "../facts/labels";
import { unique } from "../../base/data";
import { findCommonHardware, type Hardware } from "./hardware";
import type { ConfigLocation } from "./config-location";
import { asksForLabel, choosesTypes, listAllowedTypes } from "./pool-types";

const CATEGORY = `${KARPENTER_TYPE_PREFIX}category`;
const GENERATION = `${KARPENTER_TYPE_PREFIX}generation`;

/** The user's requirements, and for a pool that chooses no types, general-purpose ones. */
export function typeRequirements({ instanceTypes = [], requirements = [] }: NodePoolSettings): Requirement[] {
  if (instanceTypes.length > 0) {
    return [{ key: INSTANCE_TYPE_LABEL, operator: "In", values: unique(instanceTypes) }, ...requirements];
  }
  if (requirements.some(choosesTypes)) return requirements;
  // Frozen for gitops-init/v1.
  const general: Requirement[] = [
    { key: ARCHITECTURE_LABEL, operator: "In", values: ["amd64"] },
    { key: CATEGORY, operator: "In", values: ["c", "m", "r"] },
    { key: GENERATION, operator: "Gt", values: ["4"] },
  ];
  const open = ({ key }: Requirement): boolean => key === CATEGORY || !requirements.some((own) => own.key === key);
  return [...general.filter(open), ...requirements];
}

/** What all the types that these requirements allow have in common. */
export function findAllowedHardware(requirements: Requirement[]): Hardware {
  return findCommonHardware(listAllowedTypes(requirements).map(({ name }) => name));
}

const TEMPLATE_KEYS = [
  INSTANCE_TYPE_LABEL,
  ARCHITECTURE_LABEL,
  CATEGORY,
  GENERATION,
  ...["family", "gpu-manufacturer", "accelerator-manufacturer"].map((trait) => KARPENTER_TYPE_PREFIX + trait),
];

const shapesTemplate = (requirement: Requirement): boolean =>
  TEMPLATE_KEYS.includes(requirement.key) ||
  (asksForLabel(requirement) && /^karpenter\.k8s\.aws\/instance-(gpu|accelerator)-/.test(requirement.key));

/**
 * The hardware that decides a pool's labels, taint, volume and expiry. Which requirements and types count here is
 * frozen for gitops-init/v1, because Karpenter replaces every node of a pool when one of those changes.
 */
export function findTemplateHardware(requirements: Requirement[]): Hardware {
  const types = listAllowedTypes(requirements.filter(shapesTemplate)).map(({ name }) => name);
  return findCommonHardware(types.filter((name) => instanceType(name)?.addedLater === false));
}

const OWN_KEYS: Record<string, string> = { [CAPACITY_TYPE_LABEL]: "capacityTypes", [ZONE_LABEL]: "availabilityZones" };

/** Refuses a requirement on a label that one of the pool's own keys sets too. */
export function refuseClashes(scope: ConfigLocation, settings: NodePoolSettings): void {
  for (const [index, { key }] of (settings.requirements ?? []).entries()) {
    const own = OWN_KEYS[key];
    if (own === undefined || !(own in settings || (key === ZONE_LABEL && settings.efa))) continue;
    scope.error(["requirements", index], `${key} is already set by ${own}`, `Use ${own} alone.`);
  }
}

export function allRequirements(
  types: Requirement[],
  zones: string[] | undefined,
  capacityTypes: string[],
): Requirement[] {
  const derived: Requirement[] = [
    { key: OS_LABEL, operator: "In", values: ["linux"] },
    { key: CAPACITY_TYPE_LABEL, operator: "In", values: capacityTypes },
    ...(zones ? [{ key: ZONE_LABEL, operator: "In" as const, values: zones }] : []),
  ];
  return [...types, ...derived.filter(({ key }) => !types.some((own) => own.key === key))];
}
