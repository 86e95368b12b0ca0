import { byText, isRecord, put, unique, type KeyPath } from "../../base/data";

/** What only `terraform plan` could tell. */
export class Unknown {
  /** Terraform would stop with an error here, which `try` and `can` catch. */
  readonly failed: boolean;
  /** For a map that is known in part, the entries that it has for certain. */
  readonly entries: ValueMap;

  constructor(entries: ValueMap = {}, failed = false) {
    this.entries = entries;
    this.failed = failed;
  }
}

export const UNKNOWN = new Unknown();
export const FAILED = new Unknown({}, true);

export type Value = null | boolean | number | string | Unknown | Value[] | ValueMap;
export interface ValueMap {
  [key: string]: Value;
}

export function isUnknown(value: unknown): value is Unknown {
  return value instanceof Unknown;
}

export function isMap(value: Value | undefined): value is ValueMap {
  return isRecord(value) && !isUnknown(value);
}

/** The entries that a map has for certain. Nothing for any other value. */
export function knownEntries(value: Value | undefined): [string, Value][] {
  return Object.entries(isUnknown(value) ? value.entries : isMap(value) ? value : {});
}

export function mapOf(entries: Iterable<readonly [string, Value]>): ValueMap {
  const map: ValueMap = {};
  for (const [key, value] of entries) put(map, key, value);
  return map;
}

/** One step into a value. Undefined when it is certain that nothing is there. */
export function member(value: Value | undefined, key: string | number): Value | undefined {
  if (isUnknown(value)) return Object.hasOwn(value.entries, key) ? value.entries[key] : value.failed ? FAILED : UNKNOWN;
  if (Array.isArray(value)) return value[Number(key)];
  return isMap(value) && Object.hasOwn(value, key) ? value[key] : undefined;
}

/** The value at a path. As for a module's inputs, `null` counts as unset. */
export function valueAt(value: Value | undefined, ...path: KeyPath): Exclude<Value, null> | undefined {
  return path.reduce(member, value) ?? undefined;
}

/** Terraform's conversion to a string. Undefined for what is unknown or has no such form. */
export function textOf(value: Value | undefined): string | undefined {
  return typeof value === "string" || typeof value === "number" || typeof value === "boolean"
    ? String(value)
    : undefined;
}

export function truthOf(value: Value | undefined): boolean | undefined {
  const text = textOf(value);
  return text === "true" ? true : text === "false" ? false : undefined;
}

export function numberOf(value: Value | undefined): number | undefined {
  if (typeof value === "string" && /^-?\d+(\.\d+)?$/.test(value)) return Number(value);
  return typeof value === "number" ? value : undefined;
}

/** A list of strings, if all of it is known. */
export function textsOf(value: Value | undefined): string[] | undefined {
  if (!Array.isArray(value)) return undefined;
  const texts = value.map(textOf);
  return texts.every((text) => text !== undefined) ? texts : undefined;
}

export function isWhollyKnown(value: Value): boolean {
  return (
    !isUnknown(value) && (value === null || typeof value !== "object" || Object.values(value).every(isWhollyKnown))
  );
}

const sets = new WeakSet<Value[]>();

/** A set of strings is a sorted list that is remembered as a set, because `for` gives its items as their own keys. */
export function setOf(list: Value | undefined): Value {
  if (!Array.isArray(list) || !list.every((item) => typeof item === "string")) return UNKNOWN;
  const set = unique(list).sort(byText);
  sets.add(set);
  return set;
}

export function isSet(value: Value): boolean {
  return Array.isArray(value) && sets.has(value);
}
