// What the two formats of patch do to one object.
import { dig, isDataMap, textAt } from "../../../base/data";
import { findTyped, listChildren, listItems, makeUp, withEntries, withItems, type Typed } from "./typed";

export interface Edited {
  /** Undefined when the patch deletes the object. */
  typed: Typed | undefined;
  /** The parts for which the patch uses something that we do not model. */
  unmodelled: string[][];
  /** Why kustomize refuses the patch. */
  failure?: string;
}

/** None of the modelled kinds has a list that kustomize merges by a key, so a list replaces the one before it. */
export function mergePatch(object: Typed, patch: Typed): Edited {
  const unmodelled: string[][] = [];

  function merge(under: Typed | undefined, over: Typed, path: string[]): Typed | undefined {
    const { value } = over;
    if (Array.isArray(value) && value.some((item) => dig(item, "$patch") !== undefined)) unmodelled.push(path);
    if (!isDataMap(value)) return value === null ? undefined : over;
    if (value.$patch === "delete") return undefined;
    if (value.$patch === "replace" && path.length === 0) unmodelled.push(path);
    const kept = under && isDataMap(under.value) && value.$patch !== "replace" ? under : undefined;
    const children = listChildren(kept);
    for (const [key, child] of listChildren(over)) {
      if (/^\$(?:retainKeys|setElementOrder|deleteFromPrimitiveList)/.test(String(key))) unmodelled.push(path);
      const merged = key === "$patch" ? undefined : merge(children.get(key), child, [...path, String(key)]);
      if (merged) children.set(key, merged);
      else children.delete(key);
    }
    return withEntries(kept ?? over, children);
  }

  return { typed: merge(object, patch, []), unmodelled };
}

export function splitPointer(pointer: string | undefined): string[] {
  return (pointer?.split("/").slice(1) ?? []).map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));
}

/** Undefined when the path leads nowhere. */
function operate(typed: Typed | undefined, op: string, [key = "", ...rest]: string[], value: Typed): Typed | undefined {
  if (typed && Array.isArray(typed.value)) {
    const items = listItems(typed);
    const isInsert = op === "add" && rest.length === 0;
    const index = key === "-" && isInsert ? items.length : Number(/^\d+$/.exec(key)?.[0]);
    if (!(index < items.length + Number(isInsert))) return undefined;
    const item = rest.length > 0 ? operate(items[index], op, rest, value) : value;
    const added = op === "remove" && rest.length === 0 ? [] : item && [item];
    return added && withItems(typed, items.toSpliced(index, isInsert ? 0 : 1, ...added));
  }
  if (!typed || !isDataMap(typed.value)) return undefined;
  const children = listChildren(typed);
  if (op === "remove" && rest.length === 0) return children.delete(key) ? withEntries(typed, children) : undefined;
  // Unlike RFC 6902, kustomize lets `replace` set a key that is not there.
  const child = rest.length > 0 ? operate(children.get(key), op, rest, value) : value;
  return child && withEntries(typed, children.set(key, child));
}

export function applyOperations(object: Typed, operations: Typed): Edited {
  const unmodelled: string[][] = [];
  let typed = object;
  for (const operation of listItems(operations)) {
    const [op = "", pointer, from] = ["op", "path", "from"].map((key) => textAt(operation.value, key));
    const path = splitPointer(pointer);
    if (!["add", "replace", "remove"].includes(op) || path.length === 0 || path.some((key) => /^-\d/.test(key))) {
      // An index may shift its neighbours, so the whole list is in doubt.
      const paths = from === undefined ? [path] : [path, splitPointer(from)];
      unmodelled.push(...paths.map(cutAtList));
      continue;
    }
    const next = operate(typed, op, path, findTyped(operation, "value") ?? makeUp(null));
    if (next) typed = next;
    else if (unmodelled.length > 0) unmodelled.push(cutAtList(path));
    else return { typed, unmodelled, failure: `the patch cannot ${op} ${pointer}, which is not there` };
  }
  return { typed, unmodelled };
}

/** The part of a path that comes before any index, wildcard or filter. */
export function cutAtList(path: string[]): string[] {
  const end = path.findIndex((key) => /^(?:-?\d*|\*)$|[[\]\\]/.test(key));
  return end < 0 ? path : path.slice(0, end);
}
