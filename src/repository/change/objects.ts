import { isDeepStrictEqual } from "node:util";
import type { KubeObject } from "../flux/model";
import { groupOf } from "../flux/object";
import { dig, isDataMap, put, type Data, type DataMap } from "../../base/data";
import { concealChange } from "./conceal";
import type { ObjectChange } from "./model";
import { pairsOf } from "./pairs";

export type Tidy = (object: KubeObject) => DataMap;

const asItIs: Tidy = (object) => object.value;

/** Two API groups may have a kind of the same name. */
export const objectKey = (object: KubeObject): string => `${object.id} ${groupOf(object.apiVersion)}`;

export function objectChanges(
  before: (KubeObject & { text?: string })[],
  after: (KubeObject & { text?: string })[],
  [tidyBefore, tidyAfter]: [Tidy, Tidy] = [asItIs, asItIs],
): ObjectChange[] {
  return pairsOf(before, after, objectKey).flatMap(([old, now]) => {
    const object = now ?? old;
    if (!object || (old?.text !== undefined && old.text === now?.text)) return [];
    const change = { id: object.id, kind: object.kind, before: old && tidyBefore(old), after: now && tidyAfter(now) };
    if (isDeepStrictEqual(change.before, change.after)) return [];
    const tidyStandIn = (side: KubeObject | undefined, tidy: Tidy): DataMap | undefined =>
      side?.standIn && tidy({ ...side, value: side.standIn });
    return [concealChange(change, [tidyStandIn(old, tidyBefore), tidyStandIn(now, tidyAfter)])];
  });
}

export type Verb = "added" | "removed" | "changed";

export function verbOf({ before, after }: { before: unknown; after: unknown }): Verb {
  return before === undefined ? "added" : after === undefined ? "removed" : "changed";
}

const VERSION_LABELS = ["helm.sh/chart", "app.kubernetes.io/version"];
const CHECKSUM = /(?:^|[/.-])checksums?(?:$|[/-])/i;

function quietMetadata(metadata: DataMap, chartLabel: string): DataMap {
  const quiet = { ...metadata };
  for (const field of ["labels", "annotations"]) {
    const entries = metadata[field] ?? {};
    if (!isDataMap(entries)) continue;
    const kept = Object.entries(entries).filter(
      ([key, value]) => !VERSION_LABELS.includes(key) && value !== chartLabel && !CHECKSUM.test(key),
    );
    if (kept.length > 0) quiet[field] = Object.fromEntries(kept);
    else delete quiet[field];
  }
  return quiet;
}

/**
 * Without what changes at every release of a chart: version labels and checksums. Selectors and claim templates keep
 * theirs, because Kubernetes refuses to change them.
 */
export function withoutNoise(value: DataMap, chartLabel: string): DataMap {
  const quiet: DataMap = {};
  for (const [key, item] of Object.entries(value)) {
    if (!isDataMap(item)) put(quiet, key, item);
    else put(quiet, key, key === "metadata" ? quietMetadata(item, chartLabel) : withoutNoise(item, chartLabel));
  }
  return quiet;
}

const GENERATED = "(generated at each render)";

/** `value`, with a placeholder wherever two renderings of the same input disagree. */
export function withoutRandom(value: Data, first: unknown, second: unknown): Data {
  if (first === undefined || second === undefined || isDeepStrictEqual(first, second)) return value;
  if (Array.isArray(value)) return value.map((item, at) => withoutRandom(item, dig(first, at), dig(second, at)));
  if (!isDataMap(value)) return GENERATED;
  const entries = Object.entries(value);
  return Object.fromEntries(
    entries.map(([key, item]) => [key, withoutRandom(item, dig(first, key), dig(second, key))]),
  );
}
