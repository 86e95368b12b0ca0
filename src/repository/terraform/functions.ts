// Terraform's pure functions that cluster definitions commonly use. A call of any other is unknown.
import { byText, sortedEntries } from "../../base/data";
import { aligned, formatCidr, isCidr, parseCidr, subnet } from "../../model/cluster/cidr";
import { isMap, isUnknown, isWhollyKnown, knownEntries, mapOf, member, numberOf, textOf, textsOf } from "./value";
import { setOf, UNKNOWN, Unknown, type Value } from "./value";

/** Returns undefined when the result cannot be told. */
type Implementation = (...args: (Value | undefined)[]) => Value | undefined;

const MOST_ZONES = 64;

function onTexts(apply: (...texts: string[]) => Value | undefined): Implementation {
  return (...args) => {
    const texts = textsOf(args.map((arg) => arg ?? null));
    return texts?.length === apply.length ? apply(...texts) : undefined;
  };
}

function merge(...maps: (Value | undefined)[]): Value {
  let entries: [string, Value][] = [];
  let whole = true;
  for (const map of maps) {
    if (map !== null && !isMap(map)) {
      // It may replace any earlier entry, but it cannot remove one.
      entries = entries.map(([key]) => [key, UNKNOWN]);
      whole = false;
    }
    entries = entries.concat(knownEntries(map));
  }
  return whole ? mapOf(entries) : new Unknown(mapOf(entries));
}

function format(pattern: Value | undefined, ...args: (Value | undefined)[]): Value | undefined {
  const texts = textsOf(args.map((arg) => arg ?? null));
  if (typeof pattern !== "string" || !texts) return undefined;
  const pieces = pattern.split(/%[svd]/);
  if (pieces.length !== texts.length + 1 || pieces.some((piece) => piece.includes("%"))) return undefined;
  return pieces.map((piece, index) => piece + (texts[index] ?? "")).join("");
}

function lookup(map: Value | undefined, key: Value | undefined, fallback: Value | undefined): Value | undefined {
  const name = textOf(key);
  if (name === undefined) return undefined;
  const found = member(map, name);
  return found === undefined ? fallback : found;
}

/** A slice of a region's zones has a known length, which tells how many subnets and zones a cluster has. */
function slice(list: Value | undefined, from: Value | undefined, to: Value | undefined): Value | undefined {
  if (typeof from !== "number" || typeof to !== "number") return undefined;
  if (Array.isArray(list)) return list.slice(from, to);
  const isZones = isUnknown(list) && /^data\.aws_availability_zones\.[\w.-]+$/.test(list.formula);
  if (!isZones || from < 0 || to > MOST_ZONES) return undefined;
  return Array.from({ length: to - from }, (_, index) => member(list, from + index) ?? UNKNOWN);
}

function cutRange(cidr: string, bits: number, index: number): string | undefined {
  const range = aligned(parseCidr(cidr));
  const areWhole = [bits, index].every((number) => Number.isInteger(number) && number >= 0);
  const fits = isCidr(cidr) && areWhole && range.prefix + bits <= 32 && index < 2 ** bits;
  return fits ? formatCidr(subnet(range, bits, index)) : undefined;
}

/** Terraform sorts keys, and escapes what HTML treats specially. */
function jsonOf(value: Value): string {
  if (Array.isArray(value)) return `[${value.map(jsonOf).join(",")}]`;
  if (isMap(value))
    return `{${sortedEntries(value)
      .map(([key, item]) => `${jsonOf(key)}:${jsonOf(item)}`)
      .join(",")}}`;
  return JSON.stringify(value).replace(
    /[<>&\u2028\u2029]/g,
    (sign) => `\\u${sign.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

export const FUNCTIONS = new Map<string, Implementation>(
  Object.entries({
    merge,
    format,
    lookup,
    toset: setOf,
    coalesce: (...args) => args.find((arg) => arg !== null && arg !== ""),
    concat: (...lists) => (lists.every((list) => Array.isArray(list)) ? lists.flat() : undefined),
    contains: (list, item) => (typeof item === "string" ? textsOf(list)?.includes(item) : undefined),
    element: (list, index) => (Array.isArray(list) ? list[(numberOf(index) ?? NaN) % list.length] : undefined),
    join: (glue, list) => (typeof glue === "string" ? textsOf(list)?.join(glue) : undefined),
    keys: (map) => (isMap(map) ? Object.keys(map).sort(byText) : undefined),
    values: (map) => (isMap(map) ? sortedEntries(map).map(([, value]) => value) : undefined),
    length: (items) => (Array.isArray(items) || isMap(items) ? Object.keys(items).length : undefined),
    range(count, ...rest) {
      const simple = typeof count === "number" && Number.isInteger(count) && rest.length === 0;
      return simple && count >= 0 && count <= 1024 ? Array.from({ length: count }, (_, index) => index) : undefined;
    },
    slice,
    cidrsubnet: onTexts((cidr, bits, index) => cutRange(cidr, Number(bits), Number(index))),
    jsonencode: (value) => (value !== undefined && isWhollyKnown(value) ? jsonOf(value) : undefined),
    zipmap(keys, values) {
      const names = textsOf(keys);
      if (!names || !Array.isArray(values) || values.length !== names.length) return undefined;
      return mapOf(names.map((name, index) => [name, values[index] ?? null]));
    },
    tolist: (list) => (Array.isArray(list) ? [...list] : undefined),
    tomap: (map) => (isMap(map) || isUnknown(map) ? map : undefined),
    tonumber: numberOf,
    tostring: textOf,
    lower: onTexts((text) => text.toLowerCase()),
    upper: onTexts((text) => text.toUpperCase()),
    trimspace: onTexts((text) => text.trim()),
    startswith: onTexts((text, start) => text.startsWith(start)),
    split: onTexts((glue, text) => (glue ? text.split(glue) : undefined)),
    replace: onTexts((text, from, to) => (/^(\/.*\/)?$/s.test(from) ? undefined : text.split(from).join(to))),
  } satisfies Record<string, Implementation>),
);
