// From a node set to the kinds of node that it can hold.
import { meets, SOME_VALUE, UNDECIDED, type Label } from "../../model/cluster/label-match";
import type { DescribedNodeSet, DescribedPool } from "../../model/cluster/node-set";
import {
  deriveTypeLabel,
  followsFromType,
  isKubeletTypeLabel,
  listAllowedTypes,
  listAllowedValues,
} from "../../model/cluster/pool-types";
import { all, type Truth } from "../../model/cluster/truth";
import { familyTraits, instanceType, isMac } from "../../model/facts/instance-types";
import { DEVICE_LABELS, ZONE_LABEL } from "../../model/facts/labels";
import { deriveGpuLabel, listGivenLabels, mayHaveLabel } from "./labels";
import type { ExpandedSet, Node } from "./model";

interface Candidate {
  /** Undefined when the repository does not tell the type. */
  name: string | undefined;
  certain: boolean;
}

function listPoolCandidates({ usesAwsKarpenter, requirements }: DescribedPool): Candidate[] {
  const types = usesAwsKarpenter ? listAllowedTypes(requirements).filter(({ name }) => !isMac(name)) : [];
  if (types.length > 0) return types;
  // The requirements may describe a type that is newer than our table.
  const aboutType = requirements.filter(({ key }) => followsFromType(key));
  const possible = all(aboutType.map((one) => meets(one, deriveTypeLabel(undefined, one.key))));
  return possible === false ? [] : [{ name: undefined, certain: possible === true }];
}

function listCandidates(set: DescribedNodeSet): Candidate[] {
  if (set.kind === "nodePool") return listPoolCandidates(set);
  return (set.instanceTypes ?? [undefined]).map((name) => ({ name, certain: true }));
}

/** Karpenter labels a node with each requirement's key. Undefined stands for any value. */
function listRequiredLabels(set: DescribedNodeSet): [string, string[] | undefined][] {
  if (set.kind === "nodeGroup") return set.zones ? [[ZONE_LABEL, set.zones]] : [];
  return set.requirements
    .filter(({ key, operator }) => !followsFromType(key) && operator !== "DoesNotExist")
    .map(({ key }) => [key, listAllowedValues(set.requirements, key)]);
}

export function expandNodeSet(set: DescribedNodeSet, clusterKubernetes: string | undefined): ExpandedSet {
  const required = listRequiredLabels(set);
  const labels = new Map<string, Label>([
    ...listGivenLabels(set),
    ...required.map(([key, values]): [string, Label] => [key, values?.length === 1 ? values[0] : SOME_VALUE]),
    ...Object.entries(set.labels).map(([key, value]): [string, Label] => [key, value ?? SOME_VALUE]),
  ]);
  const gpuLabel = deriveGpuLabel(set, (set.kind === "nodeGroup" && set.kubernetesVersion) || clusterKubernetes);
  const isTypeLabel = set.kind === "nodePool" ? followsFromType : isKubeletTypeLabel;

  function createNode({ name: type, certain }: Candidate): Node {
    const has = (device: string): Truth => (type === undefined ? undefined : familyTraits(type).device === device);
    const nvidia = has("nvidia");
    const capable = type === undefined || instanceType(type)?.efaInterfaces !== 0;
    function label(key: string): Label {
      if (labels.has(key)) return labels.get(key);
      if (isTypeLabel(key)) return deriveTypeLabel(type, key);
      if (key === DEVICE_LABELS.nvidia) return nvidia === undefined ? UNDECIDED : nvidia ? gpuLabel : undefined;
      return mayHaveLabel(set, key) ? UNDECIDED : undefined;
    }
    return { instanceType: type, label, devices: { efa: capable && set.efa, nvidia, neuron: has("neuron") }, certain };
  }

  const choices = new Map(required.flatMap(([key, values]) => (values ? [[key, values] as const] : [])));
  return { ...set, nodes: listCandidates(set).map(createNode), choices };
}
