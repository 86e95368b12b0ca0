import { isDeepStrictEqual } from "node:util";
import { dig, isDataMap, type Data, type DataMap } from "../../base/data";
import { kubeObject } from "../flux/object";
import { HIDDEN } from "../flux/secrets";
import { maskData } from "../flux/stand-ins";
import type { ObjectChange } from "./model";
import type { Pair } from "./pairs";

export const CHANGED = "(hidden, changed)";

/** Marks the hidden text that looks as it did, though the real text differs. */
export function markText(shown: string, shownBefore: unknown, real: unknown, realBefore: unknown): string {
  if (typeof shownBefore !== "string" || !shown.includes(HIDDEN) || isDeepStrictEqual(real, realBefore)) return shown;
  const split = (text: unknown): string[] => (typeof text === "string" ? text.split("\n") : []);
  const [lines, realLines] = [split(shown), split(real)];
  if (lines.length > 1 && lines.length === realLines.length) {
    const [old, realOld] = [new Set(split(shownBefore)), new Set(split(realBefore))];
    const isChanged = (line: string, index: number): boolean => old.has(line) && !realOld.has(realLines[index] ?? "");
    return lines.map((line, index) => (isChanged(line, index) ? line.replace(HIDDEN, CHANGED) : line)).join("\n");
  }
  return shown === shownBefore ? shown.replace(HIDDEN, CHANGED) : shown;
}

function markChanges(shown: Data, shownBefore: unknown, real: unknown, realBefore: unknown): Data {
  if (typeof shown === "string") return markText(shown, shownBefore, real, realBefore);
  const mark = (item: Data, key: string | number): Data =>
    markChanges(item, dig(shownBefore, key), dig(real, key), dig(realBefore, key));
  if (Array.isArray(shown)) return shown.map(mark);
  if (!isDataMap(shown)) return shown;
  return Object.fromEntries(Object.entries(shown).map(([key, item]) => [key, mark(item, key)]));
}

/** Leaves of each side of a change what its stand-in has too. */
export function concealChange(change: ObjectChange, [oldStandIn, newStandIn]: Pair<DataMap>): ObjectChange {
  if (!oldStandIn && !newStandIn) return change;
  const mask = (real: DataMap | undefined, standIn: DataMap | undefined): DataMap | undefined =>
    real && standIn ? (maskData(real, standIn) as DataMap) : real;
  const [before, after] = [mask(change.before, oldStandIn), mask(change.after, newStandIn)];
  const names = (value: DataMap | undefined): unknown[] =>
    ["name", "namespace"].map((key) => dig(value, "metadata", key));
  const isRenamed = !isDeepStrictEqual(names(after ?? before), names(change.after ?? change.before));
  return {
    ...change,
    id: isRenamed ? (kubeObject(after ?? before)?.id ?? `${change.kind}/${HIDDEN}`) : change.id,
    before,
    after: after && (markChanges(after, before, change.after, change.before) as DataMap),
  };
}
