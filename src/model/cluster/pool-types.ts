// The labels that follow from an instance type, and so the types that a NodePool's requirements allow.
import { unique } from "../../base/data";
import { oncePerKey } from "../../base/once";
import { allInstanceTypes, familyOf, familyTraits, instanceType } from "../facts/instance-types";
import { ARCHITECTURE_LABEL, INSTANCE_TYPE_LABEL, KARPENTER_TYPE_PREFIX } from "../facts/labels";
import { hasVariable, meets, SOME_VALUE, UNDECIDED, type Label, type LabelRequirement } from "./label-match";
import { all } from "./truth";

const TYPE_LABELS = [INSTANCE_TYPE_LABEL, "beta.kubernetes.io/instance-type"];
const ARCHITECTURE_LABELS = [ARCHITECTURE_LABEL, "beta.kubernetes.io/arch"];

/** Every type has these, with values that our table lacks. */
const UNLISTED_TRAITS = ["memory", "cpu-manufacturer", "hypervisor", "encryption-in-transit-supported"];

/** The kubelet sets these on every node. */
export const isKubeletTypeLabel = (key: string): boolean =>
  TYPE_LABELS.includes(key) || ARCHITECTURE_LABELS.includes(key);

export const followsFromType = (key: string): boolean =>
  key.startsWith(KARPENTER_TYPE_PREFIX) || isKubeletTypeLabel(key);

function deriveKarpenterLabel(type: string, trait: string): Label {
  const family = familyOf(type);
  if (trait === "family") return family;
  if (trait === "size") return type.slice(family.length + 1);
  if (trait === "cpu") return instanceType(type)?.vcpus.toString() ?? SOME_VALUE;
  if (trait === "category") return /^[a-z]+/.exec(family)?.[0] ?? SOME_VALUE;
  if (trait === "generation") return /^[a-z-]+?(?:\d+tb)?(\d+)/.exec(family)?.[1] ?? SOME_VALUE;
  const { device } = familyTraits(type);
  const describeDevice = (maker: string | undefined): Label =>
    trait.endsWith("-manufacturer") ? maker : maker && SOME_VALUE;
  if (trait.startsWith("gpu-")) return describeDevice(device === "neuron" ? undefined : device);
  if (trait.startsWith("accelerator-")) return describeDevice(device === "neuron" ? "aws" : undefined);
  return UNLISTED_TRAITS.includes(trait) ? SOME_VALUE : UNDECIDED;
}

/** The value of a label that `followsFromType`, on a node of this type or of an unknown one. */
export function deriveTypeLabel(type: string | undefined, key: string): Label {
  if (type === undefined) return isKubeletTypeLabel(key) ? SOME_VALUE : UNDECIDED;
  if (TYPE_LABELS.includes(key)) return type;
  if (ARCHITECTURE_LABELS.includes(key)) return familyTraits(type).architecture;
  return deriveKarpenterLabel(type, key.slice(KARPENTER_TYPE_PREFIX.length));
}

/** The values that a pool's requirements leave for a label, when they list any. */
export function listAllowedValues(requirements: LabelRequirement[], key: string): string[] | undefined {
  const own = requirements.filter((one) => one.key === key);
  const listed = own.find(({ operator }) => operator === "In")?.values;
  return listed?.filter((value) => own.every((one) => meets(one, value) !== false));
}

/** Only a node that has the label can meet it, and so it does more than rule some nodes out. */
export const asksForLabel = ({ operator }: LabelRequirement): boolean =>
  ["In", "Exists", "Gt", "Gte"].includes(operator);

export const choosesTypes = (requirement: LabelRequirement): boolean =>
  asksForLabel(requirement) && /instance-(type|family|category|gpu-|accelerator-)/.test(requirement.key);

export interface AllowedType {
  name: string;
  /** False when a requirement that we cannot evaluate may rule it out. */
  certain: boolean;
}

// The pools of a fleet repeat a few sets of requirements, and each set is tried on a thousand types.
const allowedTypes = oncePerKey<readonly AllowedType[]>();

/** The types that a pool lists, or else those of our table, that may meet all of its requirements. */
export function listAllowedTypes(requirements: LabelRequirement[]): readonly AllowedType[] {
  const aboutType = requirements.filter(({ key }) => followsFromType(key));
  return allowedTypes(JSON.stringify(aboutType), () => {
    const listed = listAllowedValues(aboutType, INSTANCE_TYPE_LABEL)?.filter((name) => !hasVariable(name));
    return unique(listed ?? allInstanceTypes().map(({ name }) => name)).flatMap((name) => {
      const possible = all(aboutType.map((one) => meets(one, deriveTypeLabel(name, one.key))));
      return possible === false ? [] : [{ name, certain: possible === true }];
    });
  });
}
