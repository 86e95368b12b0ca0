// Data whose every part knows where it is typed, even after patches have put it together from several files.
import { dig, isDataMap, put, type Data, type DataMap, type KeyPath } from "../../../base/data";
import type { Position } from "../../../base/located";

/** A piece of text in a file. */
export interface Slot extends Position {
  text: string;
  /** Where it starts in the file's decoded text; undefined when it is not written there in one piece. */
  offset: number | undefined;
  /** An unquoted YAML value, which must not come to read as a number. */
  bare: boolean;
  /** Why we must not change it. */
  locked?: string;
}

/** The places in one YAML document, which may itself be a string in another. */
export interface DocumentPlaces {
  at(path: KeyPath): Position;
  slot(path: KeyPath): Slot | undefined;
  /** The documents in the string at `path`, which now reads `text`. Throws an InputError when it is not YAML. */
  inner(path: KeyPath, text: string): Typed[];
}

type Key = KeyPath[number];

/** It is never changed, so an overlay shares with its base all that it leaves alone. */
export interface Typed {
  value: Data;
  /** Undefined for what kustomize makes up, such as a prefixed name. */
  places: DocumentPlaces | undefined;
  path: KeyPath;
  /** Its parts, once they no longer all come from `places`. */
  children?: Map<Key, Typed>;
}

export const makeUp = (value: Data): Typed => ({ value, places: undefined, path: [] });

function findChild({ value, places, path, children }: Typed, key: Key): Typed | undefined {
  if (children) return children.get(key);
  const child = dig(value, key) as Data | undefined;
  return child === undefined ? undefined : { value: child, places, path: [...path, key] };
}

export function findTyped(typed: Typed | undefined, ...path: KeyPath): Typed | undefined {
  return path.reduce((here, key) => here && findChild(here, key), typed);
}

export function listChildren(typed: Typed | undefined): Map<Key, Typed> {
  if (!typed || typed.children) return new Map(typed?.children);
  const { value, places, path } = typed;
  const entries = Array.isArray(value) ? [...value.entries()] : isDataMap(value) ? Object.entries(value) : [];
  return new Map(entries.map(([key, item]: [Key, Data]) => [key, { value: item, places, path: [...path, key] }]));
}

export const listItems = (typed: Typed | undefined): Typed[] =>
  Array.isArray(typed?.value) ? [...listChildren(typed).values()] : [];

export function withItems(list: Typed, items: Typed[]): Typed {
  return { ...list, value: items.map(({ value }) => value), children: new Map(items.entries()) };
}

export function withEntries(map: Typed, children: Map<Key, Typed>): Typed {
  const value: DataMap = {};
  for (const [key, child] of children) put(value, String(key), child.value);
  return { ...map, value, children };
}

/** Sets a value below maps, which are made where they are missing. */
export function withTyped(typed: Typed | undefined, [key, ...rest]: string[], value: Typed): Typed {
  if (key === undefined) return value;
  const map = typed && isDataMap(typed.value) ? typed : makeUp({});
  return withEntries(map, listChildren(map).set(key, withTyped(findChild(map, key), rest, value)));
}

/** The scalar at a path, as it is typed. */
export function findSlot(typed: Typed | undefined, ...path: KeyPath): Slot | undefined {
  const found = findTyped(typed, ...path);
  return found && typeof found.value !== "object" ? found.places?.slot(found.path) : undefined;
}

/** Where the value at a path is typed; else the nearest place around it. */
export function locateTyped(typed: Typed, [key, ...rest]: KeyPath = []): Position | undefined {
  const child = key === undefined ? undefined : findChild(typed, key);
  return (child && locateTyped(child, rest)) ?? typed.places?.at(typed.path);
}

/** Replaces the strings that `change` gives another value for. Each keeps its place. */
export function mapTexts(typed: Typed, change: (text: string) => Data): Typed {
  if (typeof typed.value === "string") {
    const value = change(typed.value);
    return value === typed.value ? typed : { ...typed, value };
  }
  const before = listChildren(typed);
  const after = new Map([...before].map(([key, child]) => [key, mapTexts(child, change)]));
  if ([...after].every(([key, child]) => child === before.get(key))) return typed;
  return Array.isArray(typed.value) ? withItems(typed, [...after.values()]) : withEntries(typed, after);
}
