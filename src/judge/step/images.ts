import { textAt } from "../../base/data";
import type { RepositoryDiff } from "../../repository/change/model";
import { pairsOf } from "../../repository/change/pairs";
import { containersOf, podSpecOf } from "./privileges";
import { listObjectChanges } from "./risks";

export interface ImageChange {
  cluster: string;
  /** `Kind/namespace/name`. */
  object: string;
  /** Null for a container that is new, or gone. */
  from: string | null;
  to: string | null;
}

export function listImageChanges(diff: RepositoryDiff): ImageChange[] {
  const images = listObjectChanges(diff).flatMap(({ cluster, change: { id, before, after, held } }) => {
    if (held && !after) return [];
    const [old = [], now = []] = [before, after].map((object) => containersOf(podSpecOf(object)));
    return pairsOf(old, now, (container) => textAt(container, "name") ?? "").flatMap((pair) => {
      const [from = null, to = null] = pair.map((container) => textAt(container, "image"));
      return from === to ? [] : [{ cluster, object: id, from, to }];
    });
  });
  return [...new Map(images.map((image) => [JSON.stringify(image), image])).values()];
}
