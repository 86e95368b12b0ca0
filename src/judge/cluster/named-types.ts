import type { Position } from "../../base/located";
import type { DescribedNodeSet } from "../../model/cluster/node-set";
import { listAllowedTypes, listAllowedValues } from "../../model/cluster/pool-types";
import { INSTANCE_TYPE_LABEL, KARPENTER_TYPE_PREFIX } from "../../model/facts/labels";

/** The types that a set asks for by name or by family, as opposed to those that a wide requirement lets in. */
export function listNamedTypes(set: DescribedNodeSet): string[] {
  const listed = set.instanceTypes ?? [];
  if (set.kind === "nodeGroup" || listed.length > 0) return listed;
  const namesSome = [INSTANCE_TYPE_LABEL, `${KARPENTER_TYPE_PREFIX}family`].some((key) =>
    listAllowedValues(set.requirements, key),
  );
  return namesSome ? listAllowedTypes(set.requirements).map(({ name }) => name) : [];
}

/** Where a set asks for one of its named types. */
export function locateType(set: DescribedNodeSet, type: string): Position {
  const index = set.instanceTypes?.indexOf(type) ?? -1;
  return set.at(index < 0 ? ["requirements"] : ["instanceTypes", index]);
}
