// Finds the objects that a pod refers to.
import { groupBy } from "../../base/data";
import type { PlacedObject } from "../../repository/cluster/node-pools";
import type { KubeObject } from "../../repository/flux/model";
import { readGroupKind } from "./pod-templates";

export type Placed = KubeObject & PlacedObject;

export interface ObjectIndex {
  /** By `group/Kind`. */
  list(groupKind: string): Placed[];
  /** Without a namespace, for a kind that has none. */
  find(groupKind: string, name: string | undefined, namespace?: string): Placed | undefined;
}

export function indexObjects(objects: Placed[]): ObjectIndex {
  const byKind = groupBy(objects, ({ value }) => readGroupKind(value));
  const list: ObjectIndex["list"] = (groupKind) => byKind.get(groupKind) ?? [];
  return {
    list,
    find: (groupKind, name, namespace) =>
      list(groupKind).find((one) => one.name === name && (namespace === undefined || one.namespace === namespace)),
  };
}
