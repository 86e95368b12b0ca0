/** What YAML and JSON can hold. */
export type Data = null | boolean | number | string | Data[] | DataMap;
export interface DataMap {
  [key: string]: Data;
}

export type KeyPath = readonly (string | number)[];

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function isDataMap(value: Data | undefined): value is DataMap {
  return isRecord(value);
}

/** The value at a path in other people's data, or undefined wherever the shape differs. */
export function dig(value: unknown, ...path: KeyPath): unknown {
  let here = value;
  for (const key of path) {
    if (typeof here !== "object" || here === null || !Object.hasOwn(here, key)) return undefined;
    here = (here as Record<string | number, unknown>)[key];
  }
  return here;
}

export function textAt(value: unknown, ...path: KeyPath): string | undefined {
  const found = dig(value, ...path);
  return typeof found === "string" ? found : undefined;
}

export function listAt(value: unknown, ...path: KeyPath): unknown[] {
  const found = dig(value, ...path);
  return Array.isArray(found) ? found : [];
}

export function textsAt(value: unknown, ...path: KeyPath): string[] {
  return listAt(value, ...path).filter((item) => typeof item === "string");
}

export function mapAt(value: unknown, ...path: KeyPath): Record<string, unknown> {
  const found = dig(value, ...path);
  return isRecord(found) ? found : {};
}

/** Sets a key that came from a user. Plain assignment would lose `__proto__`. */
export function put<T>(map: Record<string, T>, key: string, value: T): void {
  if (key === "__proto__")
    Object.defineProperty(map, key, { value, enumerable: true, writable: true, configurable: true });
  else map[key] = value;
}

/** Maps merge; anything else in `over`, `null` included, replaces. */
export function mergeMaps(under: DataMap, over: DataMap): DataMap {
  const merged = { ...under };
  for (const [key, value] of Object.entries(over)) {
    const old = Object.hasOwn(merged, key) ? merged[key] : undefined;
    put(merged, key, isDataMap(old) && isDataMap(value) ? mergeMaps(old, value) : value);
  }
  return merged;
}

/** Orders text the same way in every locale. */
export function byText(a: string, b: string): number {
  return a < b ? -1 : a > b ? 1 : 0;
}

export function sortedEntries<T>(map: Record<string, T>): [string, T][] {
  return Object.entries(map).sort(([a], [b]) => byText(a, b));
}

export function unique<T>(items: Iterable<T>): T[] {
  return [...new Set(items)];
}

/** `Map.groupBy`, which Node.js 20 lacks. */
export function groupBy<T, K>(items: Iterable<T>, keyOf: (item: T) => K): Map<K, [T, ...T[]]> {
  const groups = new Map<K, [T, ...T[]]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}
