// A NodePool's requirements: the derived ones, the checks on the user's, and the hardware that they allow.
import type { NodePoolSettings, Requirement } from "../config/schema";
import { allInstanceTypes, familyOf, type InstanceType } from "../facts/instance-types";
import { ARCHITECTURE_LABEL, CAPACITY_TYPE_LABEL, INSTANCE_TYPE_LABEL, OS_LABEL, ZONE_LABEL } from "../facts/labels";
import { unique } from "../../base/data";
import { acceleratorOf, type Hardware } from "./hardware";
import type { ConfigLocation } from "./config-location";

const AWS = "karpenter.k8s.aws/instance-";
const CATEGORY = `${AWS}category`;
const GENERATION = `${AWS}generation`;

const gpuOf = ({ device }: InstanceType): string | undefined => (device === "neuron" ? undefined : device);

/** The labels that our table can tell of a type. */
const LABELS: Record<string, (type: InstanceType) => string | undefined> = {
  [INSTANCE_TYPE_LABEL]: ({ name }) => name,
  [ARCHITECTURE_LABEL]: ({ architecture }) => architecture,
  [`${AWS}family`]: ({ name }) => familyOf(name),
  [CATEGORY]: ({ name }) => /^[a-z]+/.exec(name)?.[0],
  [GENERATION]: ({ name }) => /\d+/.exec(name)?.[0],
  [`${AWS}gpu-manufacturer`]: gpuOf,
  [`${AWS}accelerator-manufacturer`]: ({ device }) => (device === "neuron" ? "aws" : undefined),
};

function meets(value: string | undefined, { operator, values = [] }: Requirement): boolean {
  const listed = value !== undefined && values.includes(value);
  if (operator === "In" || operator === "NotIn") return listed === (operator === "In");
  if (operator === "Exists" || operator === "DoesNotExist") return (value !== undefined) === (operator === "Exists");
  return operator === "Gt" ? Number(value) > Number(values[0]) : Number(value) < Number(values[0]);
}

const asks = ({ operator }: Requirement): boolean => ["In", "Exists", "Gt"].includes(operator);

function allows(requirement: Requirement, type: InstanceType): boolean {
  const { key } = requirement;
  if (Object.hasOwn(LABELS, key)) return meets(LABELS[key]?.(type), requirement);
  // We know no GPU's name or count, but only a type that has one carries such a label.
  if (key.startsWith(`${AWS}gpu-`) && asks(requirement)) return gpuOf(type) !== undefined;
  return key.startsWith(`${AWS}accelerator-`) && asks(requirement) ? type.device === "neuron" : true;
}

const choosesTypes = (requirement: Requirement): boolean =>
  asks(requirement) && /instance-(type|family|category|gpu-|accelerator-)/.test(requirement.key);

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

/** For a pool without `instanceTypes`: what all the types that it allows have in common. */
export function hardwareAllowed(scope: ConfigLocation, requirements: Requirement[]): Hardware {
  if (!scope.isWritten(["requirements"])) return { architecture: "amd64", accelerator: undefined };
  const types = allInstanceTypes().filter((type) => requirements.every((one) => allows(one, type)));
  const architectures = unique(types.map(({ architecture }) => architecture));
  // A type whose GPU has no driver in EKS's images is never launched for a GPU pod.
  const usable = types.filter(({ device }) => !device || acceleratorOf(device));
  const accelerators = unique(usable.map(({ device }) => acceleratorOf(device)));
  if (types.length === 0) {
    const message = `no instance type in our table meets the requirements of ${scope.subject}`;
    scope.warn(["requirements"], message, "Check their values. For a new type, use instanceTypes.");
  } else if (accelerators.length > 1) {
    const message = `${scope.subject} allows types with different accelerators or none, so it gets no device plugin`;
    scope.warn(["requirements"], message, "Make one pool for each kind of accelerator.");
  }
  const [architecture] = architectures;
  return {
    architecture:
      architectures.length === 1 && (architecture === "amd64" || architecture === "arm64") ? architecture : undefined,
    accelerator: accelerators.length === 1 ? accelerators[0] : undefined,
  };
}

const OWN_KEYS: Record<string, string> = { [CAPACITY_TYPE_LABEL]: "capacityTypes", [ZONE_LABEL]: "availabilityZones" };

function faultOf({ key, operator, values = [], minValues = 0 }: Requirement): [string, string] | undefined {
  if (key === "kubernetes.io/hostname" || (/(^|\.)karpenter\.sh\//.test(key) && key !== CAPACITY_TYPE_LABEL)) {
    return [`Karpenter refuses a requirement on ${key}`, "Remove it."];
  }
  if (operator === "In" && values.length === 0) return ["In needs values", "Add `values: [...]`."];
  if (operator === "In" && minValues > values.length) return ["minValues is above the number of values", "Lower it."];
  if ((operator === "Gt" || operator === "Lt") && !/^\d+$/.test(values.join())) {
    return [`${operator} needs one whole number`, 'Write `values: ["4"]`.'];
  }
  return undefined;
}

export function checkRequirements(scope: ConfigLocation, settings: NodePoolSettings): void {
  for (const [index, requirement] of (settings.requirements ?? []).entries()) {
    const own = OWN_KEYS[requirement.key];
    const clashes = own !== undefined && (own in settings || (requirement.key === ZONE_LABEL && settings.efa));
    const fault = clashes ? [`${requirement.key} is already set by ${own}`, `Use ${own} alone.`] : faultOf(requirement);
    if (fault) scope.error(["requirements", index], fault[0] ?? "", fault[1] ?? "");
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
