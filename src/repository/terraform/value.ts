import { byText, isRecord, put, unique, type KeyPath, sortedEntries } from "../../base/data";
import { fnv1a } from "../../base/hash";

/** What only `terraform plan` could tell. */
export class Unknown {
  /** Terraform would stop with an error here, which `try` and `can` catch. */
  readonly failed: boolean;
  /** For a map that is known in part, the entries that it has for certain. */
  readonly entries: ValueMap;
  /** How it is worked out, such as `module.eks.cluster_name`. Two unknowns with one formula have one value. */
  readonly formula: string;

  constructor(entries: ValueMap = {}, failed = false, formula = "") {
    this.formula = formula;
    this.entries = entries;
    this.failed = failed;
  }
}

export const UNKNOWN = new Unknown();
export const FAILED = new Unknown({}, true);

const LONGEST_FORMULA = 400;

/** A long formula keeps its start and a hash of the whole, so that formulas of formulas stay small. */
export function unknownAs(formula: string, entries: ValueMap = {}): Unknown {
  const isLong = formula.length > LONGEST_FORMULA;
  return new Unknown(
    entries,
    false,
    isLong ? `${formula.slice(0, LONGEST_FORMULA / 2)}… (${fnv1a(formula).toString(16)})` : formula,
  );
}

/** A value on one line, much as HCL writes it. Equal values give equal text. */
export function formulaOf(value: Value): string {
  if (isUnknown(value)) return value.formula || "(unknown)";
  if (Array.isArray(value)) return `[${value.map(formulaOf).join(", ")}]`;
  if (!isMap(value)) return JSON.stringify(value);
  const entries = sortedEntries(value).map(
    ([key, item]) => `${/^[\w-]+$/.test(key) ? key : JSON.stringify(key)} = ${formulaOf(item)}`,
  );
  return entries.length > 0 ? `{ ${entries.join(", ")} }` : "{}";
}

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
  if (isUnknown(value)) {
    if (Object.hasOwn(value.entries, key)) return value.entries[key];
    return value.failed ? FAILED : unknownAs(`${formulaOf(value)}${/^\d+$/.test(`${key}`) ? `[${key}]` : `.${key}`}`);
  }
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
