import { located } from "../../base/located";
import { dig, isDataMap, listAt, mapAt, mergeMaps, put, textAt, type Data, type DataMap } from "../../base/data";
import { mapScalars, type Scalar } from "./credentials";
import type { FluxObject, Lookup, Problem, ProblemKind } from "./model";
import { entriesOf, isCiphertext, objectId, referenceIn } from "./object";
import { parseValues } from "./parse";
import { listUnknownAt } from "./variables";

const LONGEST_LIST = 65_536;

/** Helm's `--set` syntax for a key: dots nest unless escaped, and `[n]` indexes a list. */
function keysOf(targetPath: string): (string | number)[] {
  return [...targetPath.matchAll(/\[(\d+)\]|(?:\\.|[^.[])+/gs)].map(([text, index]) =>
    index === undefined ? unescaped(text) : Math.min(Number(index), LONGEST_LIST),
  );
}

const unescaped = (text: string): string => text.replace(/\\(.)/gs, "$1");

function typed(text: string): Data {
  if (/^(?:true|false|null)$/i.test(text)) return JSON.parse(text.toLowerCase()) as Data;
  return /^(?:0|[+-]?[1-9]\d*)$/.test(text) && Number.isSafeInteger(Number(text)) ? Number(text) : text;
}

/** Writes into `under`, as Helm does. Only a list that has to grow is copied. */
function setValueAt(under: Data | undefined, [key, ...rest]: (string | number)[], value: Data): Data {
  if (key === undefined) return value;
  if (typeof key === "number") {
    const old = Array.isArray(under) ? under : [];
    const items = key < old.length ? old : Array.from({ length: key + 1 }, (_, index) => old[index] ?? null);
    items[key] = setValueAt(items[key], rest, value);
    return items;
  }
  const map = isDataMap(under) ? under : {};
  put(map, key, setValueAt(dig(map, key) as Data | undefined, rest, value));
  return map;
}

/** Changes `values` as `helm --set targetPath=text` does, or `--set-string` for quoted text. Undefined when Helm would refuse it. */
export function withTargetPath(
  values: DataMap,
  targetPath: string,
  text: string,
  literal = false,
): DataMap | undefined {
  const set = (into: Data, path: string, value: Data): DataMap | undefined => {
    const result = setValueAt(into, keysOf(path), value);
    return isDataMap(result) ? result : undefined;
  };
  if (literal) return set(values, targetPath, text);
  const quoted = /^(["']).*\1$/s.test(text);
  const bare = quoted ? text.replace(/^["']+|["']+$/g, "") : text;
  const scalar = (item: string): Data => (quoted ? unescaped(item) : typed(unescaped(item)));
  const pieces = (list: string): string[] => list.split(/(?<!\\),/);
  if (/^\{.*\}$/s.test(bare)) return set(values, targetPath, pieces(bare.slice(1, -1)).map(scalar));
  // An unescaped comma starts another assignment.
  const [first = "", ...others] = pieces(bare);
  let result = set(values, targetPath, scalar(first));
  for (const other of others.filter(Boolean)) {
    const equals = other.indexOf("=");
    result = result && equals > 0 ? set(result, other.slice(0, equals), scalar(other.slice(equals + 1))) : undefined;
  }
  return result;
}

/** Every string and number in some data, as text. */
export function leavesOf(value: unknown): string[] {
  if (typeof value === "string" || typeof value === "number") return [String(value)];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(leavesOf) : [];
}

export interface ReleaseValues {
  values: DataMap;
  partial: boolean;
  secrets: string[];
  problems: Problem[];
}

type Replace = (secret: Scalar, keys: string[]) => Scalar;

/** Reads one entry of `valuesFrom`. With a target path, the result includes `under`. */
function readEntry(entry: unknown, text: string, under: DataMap, replace: Replace | undefined): DataMap | undefined {
  const targetPath = textAt(entry, "targetPath");
  if (!targetPath) {
    const values = parseValues(text);
    return values && replace ? (mapScalars(values, replace) as DataMap) : values;
  }
  const values = withTargetPath(
    replace ? structuredClone(under) : under,
    targetPath,
    text,
    dig(entry, "literal") === true,
  );
  if (!values || !replace) return values;
  // What follows a comma in a secret becomes further keys, which are left out here.
  const keys = keysOf(targetPath);
  const names = keys.filter((key) => typeof key === "string");
  return setValueAt(under, keys, mapScalars((dig(values, ...keys) ?? null) as Data, replace, names)) as DataMap;
}

/** Merges a HelmRelease's values as helm-controller does. `replace` is given each value that comes from a Secret. */
export function valuesOf(release: FluxObject, find: Lookup, replace?: Replace): ReleaseValues {
  const inline = structuredClone(mapAt(release.value, "spec", "values")) as DataMap;
  const result: ReleaseValues = { values: {}, partial: release.encrypted, secrets: [], problems: [] };
  for (const [index, entry] of listAt(release.value, "spec", "valuesFrom").entries()) {
    const reference = referenceIn(release, entry, "ConfigMap");
    const id = objectId(reference);
    const key = textAt(entry, "valuesKey") ?? "values.yaml";
    const source = find(reference);
    const report = (kind: ProblemKind, message: string, fix: string): void => {
      result.partial = true;
      const at = release.at(["spec", "valuesFrom", index, "name"]);
      const unknown = [
        ...listUnknownAt(release, "spec", "valuesFrom", index),
        ...(source ? listUnknownAt(source, "data", key) : []),
      ];
      const isExcused = kind === "invalid-object" && unknown.length > 0;
      const fault = isExcused
        ? located(at, `${message} while only the cluster knows ${unknown.join(", ")}`, "")
        : located(at, message, fix);
      result.problems.push({ ...fault, kind: isExcused ? "missing-values" : kind, name: release.id });
    };
    const text = source && entriesOf(source).get(key);
    if (text === undefined) {
      if (dig(entry, "optional") === true) result.partial ||= !source;
      else if (source) report("invalid-object", `${id} has no key "${key}"`, "Correct `valuesKey`, or add the key.");
      else
        report(
          "missing-values",
          `${id} is not in the repository, so its values are left out`,
          "Add it, unless something else creates it on the cluster.",
        );
      continue;
    }
    if (isCiphertext(text)) {
      report("encrypted-values", `${id} is encrypted, so its values are left out`, "");
      continue;
    }
    const targetPath = textAt(entry, "targetPath");
    // The inline values are merged in again at the end. As in helm-controller, a target path still wins where it writes
    // into a map or list that this merge shares with them: not at the top, nor in a map that an earlier entry has too.
    const read = readEntry(
      entry,
      text,
      mergeMaps(result.values, inline),
      reference.kind === "Secret" ? replace : undefined,
    );
    if (reference.kind === "Secret")
      result.secrets.push(...(targetPath ? [text, ...leavesOf(withTargetPath({}, targetPath, text))] : leavesOf(read)));
    if (read) result.values = targetPath ? read : mergeMaps(result.values, read);
    else if (targetPath)
      report(
        "invalid-object",
        `Helm cannot set ${targetPath} to "${key}" of ${id}`,
        "Escape its commas with a backslash.",
      );
    else
      report(
        "invalid-object",
        `"${key}" of ${id} is not a YAML map`,
        "Correct it, or give a `targetPath` for a single value.",
      );
  }
  return { ...result, values: mergeMaps(result.values, inline) };
}
