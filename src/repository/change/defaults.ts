import { isDeepStrictEqual } from "node:util";
import { dig, isDataMap, mergeMaps, put, type Data, type DataMap } from "../../base/data";
import { describeUnreadDefaults } from "../render/chart";
import type { Chart } from "../render/model";
import type { DefaultChange } from "./model";
import { pairsOf } from "./pairs";

/** With each subchart's own defaults under its key, since a release can set those too. */
function defaultsOf({ defaults, subcharts }: Chart): DataMap {
  const inner: DataMap = {};
  for (const [key, subchart] of Object.entries(subcharts)) {
    const values = defaultsOf(subchart);
    if (subchart.metadata.type !== "library" && Object.keys(values).length > 0) put(inner, key, values);
  }
  return mergeMaps(inner, defaults);
}

interface Leaf {
  path: string[];
  value: Data;
}

const hasKeys = (value: unknown): value is DataMap =>
  isDataMap(value as Data) && Object.keys(value as DataMap).length > 0;

function leavesOf(map: DataMap, above: string[] = []): Leaf[] {
  return Object.entries(map).flatMap(([key, value]) =>
    hasKeys(value) ? leavesOf(value, [...above, key]) : { path: [...above, key], value },
  );
}

/** Maps merge, so a map above the key overrides nothing; `null` or any other value there does. */
function isOverridden(values: DataMap, path: string[]): boolean {
  let here: Data | undefined = values;
  for (const key of path) {
    if (!isDataMap(here)) break;
    here = dig(here, key) as Data | undefined;
  }
  return here !== undefined;
}

export function defaultChanges(before: DataMap, after: DataMap, values: DataMap): DefaultChange[] {
  return pairsOf(leavesOf(before), leavesOf(after), ({ path }) => path.join("\0")).flatMap(([old, now]) => {
    const { path, value } = now ?? old ?? { path: [], value: null };
    if (isDeepStrictEqual(old?.value, now?.value)) return [];
    // An empty key that gains entries, or loses its last, is still there: its entries tell the story.
    const isEmpty = value === null || isDataMap(value);
    if (isEmpty && hasKeys(dig(now ? before : after, ...path))) return [];
    return [{ key: path.join("."), before: old?.value, after: now?.value, overridden: isOverridden(values, path) }];
  });
}

/** Most changes leave values.yaml as it was, and then it need not be compared key by key. */
export function chartDefaultChanges(before: Chart, after: Chart, values: DataMap): DefaultChange[] {
  const sourcesOf = ({ files, subcharts }: Chart): unknown[] => [
    files.get("values.yaml"),
    Object.entries(subcharts).map(([key, subchart]) => [key, sourcesOf(subchart)]),
  ];
  if (isDeepStrictEqual(sourcesOf(before), sourcesOf(after))) return [];
  if ([before, after].some(describeUnreadDefaults)) return [];
  return defaultChanges(defaultsOf(before), defaultsOf(after), values);
}
