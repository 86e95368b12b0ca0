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
    return second
      ? [{ path: [second], problem: `cannot be set together with ${first}`, fix: "Keep one of them." }]
      : [];
  };

export const atLeastOne =
  (...keys: string[]): ValueCheck =>
  (value) =>
    keys.some((key) => isSet(value, key))
      ? []
      : [{ path: [], problem: `needs one of ${keys.join(", ")}`, fix: "Add one.", isLack: true }];

export const exactlyOne =
  (...keys: string[]): ValueCheck =>
  (value) => [...atLeastOne(...keys)(value), ...atMostOne(...keys)(value)];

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

/** What lies at a pattern such as `containers|initContainers.*.image`, in which `*` is any entry of a list or a map. */
export function findAll(value: unknown, pattern: string): [path: KeyPath, found: unknown][] {
  let level: [KeyPath, unknown][] = [[[], value]];
  for (const step of pattern.split(".")) {
    const next: typeof level = [];
    for (const [path, here] of level) {
      const all = (): KeyPath => (Array.isArray(here) ? [...here.keys()] : Object.keys(mapAt(here)));
      for (const key of step === "*" ? all() : step.split("|")) {
        const found = dig(here, key) ?? undefined;
        if (found !== undefined) next.push([[...path, key], found]);
      }
    }
    level = next;
  }
  return level;
}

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
