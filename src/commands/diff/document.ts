import type { Changes, DiffDocument, RepositoryDiff } from "../../repository/change/model";
import { verbOf } from "../../repository/change/objects";

function changesOf<T extends { before: unknown; after: unknown }>(items: T[], nameOf: (item: T) => string): Changes {
  const changes: Changes = { added: [], removed: [], changed: [] };
  for (const item of items) changes[verbOf(item)].push(nameOf(item));
  return changes;
}

const idOf = ({ id }: { id: string }): string => id;

export const isEmpty = (diff: RepositoryDiff): boolean => diff.releases.length + diff.clusters.length === 0;

export function diffDocument({ releases, clusters, skipped }: RepositoryDiff): DiffDocument {
  return {
    releases: releases.map(({ cluster, namespace, name, from, to, objects, crds, defaults }) => ({
      ...{ cluster, namespace, name, from, to },
      objects: changesOf(objects, idOf),
      crds: changesOf(crds, idOf),
      defaults: changesOf(defaults, ({ key }) => key),
      overridden: defaults.filter(({ overridden }) => overridden).map(({ key }) => key),
    })),
    clusters: clusters.map(({ cluster, objects }) => ({ cluster, ...changesOf(objects, idOf) })),
    skipped,
  };
}

/** Such as "4 added, 1 removed". */
export function tally(items: { before: unknown; after: unknown }[]): string {
  const lists = Object.entries({ ...changesOf(items, () => "") });
  return lists.flatMap(([verb, { length }]) => (length > 0 ? `${length} ${verb}` : [])).join(", ");
}
