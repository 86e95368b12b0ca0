import { byText, unique } from "../../base/data";

export type Pair<T> = [before: T | undefined, after: T | undefined];

/** Matches two lists by key, in the keys' order. Of two items with one key, the later counts. */
export function pairsOf<T>(before: T[], after: T[], keyOf: (item: T) => string): Pair<T>[] {
  const index = (items: T[]): Map<string, T> => new Map(items.map((item) => [keyOf(item), item]));
  const [old, now] = [index(before), index(after)];
  return unique([...old.keys(), ...now.keys()])
    .sort(byText)
    .map((key) => [old.get(key), now.get(key)]);
}
