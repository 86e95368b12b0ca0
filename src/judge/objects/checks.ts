// The building blocks of the rules that the API server has in code.
import { dig, listAt, mapAt, textAt, textsAt, type KeyPath } from "../../base/data";
import { meets } from "../../model/cluster/label-match";
import { all, type Truth } from "../../model/cluster/truth";
import type { ValueCheck, Violation } from "../crd/violation";

/** Go cannot tell empty text, or an empty list, from none. */
export function isSet(value: unknown, ...path: KeyPath): boolean {
  const found = dig(value, ...path) ?? "";
  return found !== "" && !(Array.isArray(found) && found.length === 0);
}

/** Moves violations of a part to the paths that they have in the whole. */
export function* under(path: KeyPath, violations: Iterable<Violation>): Generator<Violation> {
  for (const violation of violations) yield { ...violation, path: [...path, ...violation.path] };
}

export const atMostOne =
  (...keys: string[]): ValueCheck =>
  (value) => {
    const [first, second] = keys.filter((key) => isSet(value, key));
    return second ? [{ path: [second], problem: `cannot be set together with ${first}`, fix: "Keep one of them." }] : [];
  };

export const exactlyOne =
  (...keys: string[]): ValueCheck =>
  (value) =>
    keys.some((key) => isSet(value, key))
      ? atMostOne(...keys)(value)
      : [{ path: [], problem: `needs one of ${keys.join(", ")}`, fix: "Add one.", isLack: true }];

/** `key` may be set only while `other` has one of the allowed values. `fallback` is the default of `other`. */
export const onlyWith =
  (key: string, other: string, fallback: string, ...allowed: string[]): ValueCheck =>
  (value) => {
    const actual = textAt(value, other) || fallback;
    if (!isSet(value, key) || allowed.includes(actual) || actual.includes("${")) return [];
    const problem = `can be set only when ${other} is ${allowed.join(" or ")}`;
    return [{ path: [key], problem, fix: "Remove it.", isLack: !isSet(value, other) }];
  };

/** The entries of some lists, each with its path. */
export const listEntries = (value: unknown, ...lists: string[]): [path: KeyPath, entry: unknown][] =>
  lists.flatMap((list) => listAt(value, list).map((entry, i): [KeyPath, unknown] => [[list, i], entry]));

export const uniqueBy =
  (key: string, ...lists: string[]): ValueCheck =>
  (value) => {
    const seen = new Set<unknown>();
    return listEntries(value, ...lists).flatMap(([path, entry]): Violation[] => {
      if (!isSet(entry, key) || seen.size < seen.add(dig(entry, key)).size) return [];
      return [{ path: [...path, key], problem: `repeats the ${key} of an earlier entry`, fix: "Change one of them." }];
    });
  };

/** Whether a label selector picks an object that has these labels. */
export function selects(selector: unknown, labels: Record<string, unknown>): Truth {
  const requirements = [
    ...Object.entries(mapAt(selector, "matchLabels")).map(([key, value]) => ({ key, operator: "In", values: [value] })),
    ...listAt(selector, "matchExpressions"),
  ];
  if (Object.keys(labels).some((key) => key.includes("${"))) return undefined;
  return all(
    requirements.map((one) => {
      const [key, operator] = [textAt(one, "key") ?? "", textAt(one, "operator") ?? ""];
      const [label, values] = [dig(labels, key), textsAt(one, "values")];
      if ((label !== undefined && typeof label !== "string") || values.length < listAt(one, "values").length)
        return undefined;
      return meets({ key, operator, values }, label);
    }),
  );
}
