// From a node set to the kinds of node that it can hold.
import { groupBy } from "../../base/data";
import { oncePerKey } from "../../base/once";
import { hasVariable, meets, SOME_VALUE, UNDECIDED, type Label } from "../../model/cluster/label-match";
import type { DescribedNodeSet, DescribedPool } from "../../model/cluster/node-set";
import {
  followsFromType,
  isKubeletTypeLabel,
  listAllowedTypes,
  listAllowedValues,
} from "../../model/cluster/pool-types";
import { all, type Truth } from "../../model/cluster/truth";
import { familyTraits, instanceType, isMac, typesOfFamily } from "../../model/facts/instance-types";
import {
  DEVICE_LABELS,
  INSTANCE_TYPE_LABEL,
  KARPENTER_TYPE_PREFIX,
  NODE_GROUP_LABEL,
  ZONE_LABEL,
} from "../../model/facts/labels";
import { isStartupTaint } from "../../model/facts/startup-taints";
import { deriveGpuLabel, listGivenLabels, mayHaveLabel } from "./labels";
import type { ExpandedSet, Node } from "./model";
import type { Requirement } from "./pod";
import { deriveExactLabel } from "./type-labels";

type TypeClass = Pick<Node, "types" | "certain">;

const FAMILY_LABEL = `${KARPENTER_TYPE_PREFIX}family`;

function listPoolTypes({ usesAwsKarpenter, requirements }: DescribedPool): TypeClass[] {
  const aboutType = requirements.filter(({ key }) => followsFromType(key));
  const allows = (type: string | undefined): Truth =>
    all(aboutType.map((one) => meets(one, deriveExactLabel(type, one.key))));
  const types = (usesAwsKarpenter ? listAllowedTypes(requirements) : []).flatMap(({ name }) => {
    const allowed = !isMac(name) && allows(name);
    return allowed === false ? [] : { types: [name], certain: allowed === true };
  });
  if (types.length > 0) return types;
  const families = listAllowedValues(aboutType, FAMILY_LABEL);
  const isNamed = listAllowedValues(aboutType, INSTANCE_TYPE_LABEL)?.every((name) => !hasVariable(name));
  if (usesAwsKarpenter && (isNamed || families?.every((family) => typesOfFamily(family).length > 0))) return [];
  // The requirements may describe a type that is newer than our table.
  const possible = allows(undefined);
  return possible === false ? [] : [{ types: [], certain: possible === true }];
}

function listTypes(set: DescribedNodeSet): TypeClass[] {
  if (set.kind === "nodePool") return listPoolTypes(set);
  return set.instanceTypes?.map((name) => ({ types: [name], certain: true })) ?? [{ types: [], certain: true }];
}

const mayHaveEfa = (type: string | undefined): boolean => instanceType(type ?? "")?.efaInterfaces !== 0;

function mergeTypes(singles: TypeClass[], requirements: Requirement[]): TypeClass[] {
  const alike = groupBy(singles, ({ types: [type], certain }) => {
    const answers = requirements.map((one) => meets(one, deriveExactLabel(type, one.key)));
    return [certain, type && familyTraits(type).device, mayHaveEfa(type), ...answers].join();
  });
  return [...alike.values()].map((same) => ({ types: same.flatMap(({ types }) => types), certain: same[0].certain }));
}

// The sets and the pods of a fleet repeat, and each pool is tried on a thousand types.
const knownTypes = oncePerKey<{ singles: TypeClass[]; merged: ReturnType<typeof oncePerKey<TypeClass[]>> }>();

function openTypes(set: DescribedNodeSet): (requirements: Requirement[]) => TypeClass[] {
  const choice =
    set.kind === "nodePool"
      ? [set.usesAwsKarpenter, set.requirements.filter(({ key }) => followsFromType(key))]
      : [set.instanceTypes];
  const { singles, merged } = knownTypes(JSON.stringify(choice), () => ({
    singles: listTypes(set),
    merged: oncePerKey(),
  }));
  return (requirements) => {
    const key = JSON.stringify(requirements.map(({ key, operator, values }) => [key, operator, values]));
    return merged(key, () => mergeTypes(singles, requirements));
  };
}

/** Karpenter labels a node with each requirement's key. Undefined stands for any value. */
function listRequiredLabels(set: DescribedNodeSet): [string, string[] | undefined][] {
  if (set.kind === "nodeGroup") return set.zones ? [[ZONE_LABEL, set.zones]] : [];
  return set.requirements
    .filter(({ key, operator }) => !followsFromType(key) && operator !== "DoesNotExist")
    .map(({ key }) => [key, listAllowedValues(set.requirements, key)]);
}

/** Terraform ends such a name with a long run of digits and letters. */
const mayBeNamed = (prefix: string, name: string): boolean =>
  hasVariable(name) || (name.startsWith(`${prefix}-`) && /^[\da-z]{16,}$/.test(name.slice(prefix.length + 1)));

export function expandNodeSet(set: DescribedNodeSet, kubernetes: string | undefined): ExpandedSet {
  const required = new Map(listRequiredLabels(set));
  const given = new Map(listGivenLabels(set));
  const labels = new Map<string, Label>([
    ...given,
    ...[...required].map(([key, values]): [string, Label] => [key, values?.length === 1 ? values[0] : SOME_VALUE]),
    ...Object.entries(set.labels).map(([key, value]): [string, Label] => [key, value ?? SOME_VALUE]),
  ]);
  const gpuLabel = deriveGpuLabel(set, (set.kind === "nodeGroup" && set.kubernetesVersion) || kubernetes);
  const isTypeLabel = set.kind === "nodePool" ? followsFromType : isKubeletTypeLabel;
  const classify = openTypes(set);

  function createNode({ types, certain }: TypeClass): Node {
    const [type] = types;
    const has = (device: string): Truth => (type === undefined ? undefined : familyTraits(type).device === device);
    const nvidia = has("nvidia");
    function label(key: string): Label {
      if (labels.has(key)) return labels.get(key);
      if (isTypeLabel(key)) return deriveExactLabel(type, key);
      if (key === DEVICE_LABELS.nvidia) return nvidia === undefined ? UNDECIDED : nvidia ? gpuLabel : undefined;
      return mayHaveLabel(set, key) ? UNDECIDED : undefined;
    }
    return { types, label, devices: { efa: mayHaveEfa(type) && set.efa, nvidia, neuron: has("neuron") }, certain };
  }

  function listChoices(key: string, asked: string[]): Label[] | undefined {
    const prefix = set.kind === "nodeGroup" && key === NODE_GROUP_LABEL ? set.namePrefix : undefined;
    if (prefix !== undefined)
      return asked.some((name) => mayBeNamed(prefix, name)) ? undefined : [`${prefix}-<suffix>`];
    if (!required.has(key) || Object.hasOwn(set.labels, key)) return undefined;
    const listed = required.get(key);
    if (listed || set.kind === "nodeGroup" || given.has(key)) return listed?.length === 1 ? undefined : listed;
    // Where a pool leaves a label of the user's own open, Karpenter gives it the value that the pod asks for.
    const own = set.requirements.filter((one) => one.key === key);
    return [...asked.filter((value) => own.every((one) => meets(one, value))), "<any other>"];
  }

  return {
    ...set,
    // A group has no other way to say that a taint is only there at the start.
    taints: set.kind === "nodeGroup" ? set.taints?.filter(({ key }) => !isStartupTaint(key)) : set.taints,
    startupTaints:
      set.kind === "nodeGroup" ? (set.taints ?? []).filter(({ key }) => isStartupTaint(key)) : set.startupTaints,
    listNodes: (requirements) => classify(requirements.filter(({ key }) => isTypeLabel(key))).map(createNode),
    listChoices,
  };
}
