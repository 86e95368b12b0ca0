// The functions that ResourceSets commonly use. Any other, or an argument of a type that is not read here, is a fault.
import { isDeepStrictEqual } from "node:util";
import { sortedEntries } from "../../../base/data";
import { TemplateFault } from "./parse";
import { isTrue, isValueMap, printValue, requireKnown, writeGoYaml, type Value, type ValueMap } from "./values";

/** Undefined for arguments that it does not read. */
type TemplateFunction = (...values: Value[]) => Value | undefined;

function onTexts(count: number, compute: (...texts: string[]) => Value | undefined): TemplateFunction {
  return (...values) =>
    values.length === count && values.every((value) => typeof value === "string") ? compute(...values) : undefined;
}

const onMap =
  (compute: (map: ValueMap, key: string) => Value): TemplateFunction =>
  (map, key) =>
    isValueMap(map) && typeof key === "string" ? compute(map, key) : undefined;

/** Go refuses to compare an int with a float. */
const areComparable = (values: Value[]): boolean =>
  values.length > 1 && values.every((value) => typeof value !== "object" && typeof value === typeof values[0]);

const ordering =
  (holds: (a: number, b: number) => boolean): TemplateFunction =>
  (a, b) =>
    areComparable([a, b]) && (typeof a === "bigint" || typeof a === "number") ? holds(Number(a), Number(b)) : undefined;

function toInteger(value: Value): bigint | undefined {
  if (typeof value === "bigint") return value;
  if (typeof value === "number") return BigInt(Math.trunc(value));
  return typeof value === "string" && /^-?(?:0|[1-9]\d*)$/.test(value) ? BigInt(value) : undefined;
}

const arithmetic =
  (combine: (a: bigint, b: bigint) => bigint): TemplateFunction =>
  (...values) => {
    const integers = values.map(toInteger);
    return integers.length === 2 && integers.every((one) => one !== undefined) ? integers.reduce(combine) : undefined;
  };

const WIDEST_INDENT = 1000n;

function indent(width: Value, text: Value): string | undefined {
  if (typeof width !== "bigint" || width < 0n || width > WIDEST_INDENT || typeof text !== "string") return undefined;
  const padding = " ".repeat(Number(width));
  return padding + text.replaceAll("\n", `\n${padding}`);
}

/** A slug keeps whole words up to the length of a label. Other characters are spelt out by tables that we lack. */
function slugify(text: string): string | undefined {
  if (/[^ -~]|[&@"']/.test(text)) return undefined;
  const slug = text
    .toLowerCase()
    .replace(/[^\w]+/g, "-")
    .replace(/^[-_]+|[-_]+$/g, "");
  return slug.length <= 63 ? slug : undefined;
}

function printf(format: Value, ...values: Value[]): string | undefined {
  if (typeof format !== "string") return undefined;
  const verbs = format.match(/%.?/gs) ?? [];
  const fits = (verb: string, value: Value | undefined): boolean =>
    verb === "%v" || (verb === "%s" && typeof value === "string") || (verb === "%d" && typeof value === "bigint");
  if (verbs.length !== values.length || !verbs.every((verb, index) => fits(verb, values[index]))) return undefined;
  return format.replace(/%./gs, () => printValue(values.shift() ?? ""));
}

const writeJson = (value: Value): string =>
  JSON.stringify(value, (_key, item: Value) =>
    typeof item === "bigint" ? Number(item) : isValueMap(item) ? Object.fromEntries(sortedEntries(item)) : item,
  ).replace(/[<>&]/g, (sign) => `\\u00${sign.charCodeAt(0).toString(16)}`);

function index(holder: Value, ...keys: Value[]): Value | undefined {
  let here: Value | undefined = holder;
  for (const key of keys) {
    if (isValueMap(here) && typeof key === "string") here = Object.hasOwn(here, key) ? here[key] : null;
    else here = Array.isArray(here) && typeof key === "bigint" ? here[Number(key)] : undefined;
  }
  return here;
}

/** These pass a `${NAME}` on as it is. */
const CARRYING: Record<string, TemplateFunction> = {
  quote: (...values) => values.flatMap((value) => (value === null ? [] : JSON.stringify(printValue(value)))).join(" "),
  squote: (...values) => values.flatMap((value) => (value === null ? [] : `'${printValue(value)}'`)).join(" "),
  toString: printValue,
  toYaml: writeGoYaml,
  mustToYaml: writeGoYaml,
  toJson: writeJson,
  indent,
  nindent: (width, text) => indent(width, text)?.replace(/^/, "\n"),
  printf,
  list: (...values) => values,
  join: (glue, list) => (typeof glue === "string" && Array.isArray(list) ? list.map(printValue).join(glue) : undefined),
  default: (fallback, value = null) => (isTrue(value) ? value : fallback),
  ternary: (yes, no, condition) => (typeof condition === "boolean" ? (condition ? yes : no) : undefined),
};

const JUDGING: Record<string, TemplateFunction> = {
  eq: (...values) => (areComparable(values) ? values.slice(1).includes(values[0] ?? null) : undefined),
  ne: (a, b) => (areComparable([a, b]) ? a !== b : undefined),
  lt: ordering((a, b) => a < b),
  le: ordering((a, b) => a <= b),
  gt: ordering((a, b) => a > b),
  ge: ordering((a, b) => a >= b),
  not: (value) => !isTrue(value),
  empty: (value) => !isTrue(value),
  int: toInteger,
  int64: toInteger,
  add: arithmetic((a, b) => a + b),
  sub: arithmetic((a, b) => a - b),
  mul: arithmetic((a, b) => a * b),
  len: (value) => (typeof value === "object" && value !== null ? BigInt(Object.keys(value).length) : undefined),
  index,
  get: onMap((map, key) => (Object.hasOwn(map, key) ? (map[key] ?? null) : "")),
  hasKey: onMap((map, key) => Object.hasOwn(map, key)),
  has: (item, list) => (Array.isArray(list) ? list.some((one) => isDeepStrictEqual(one, item)) : undefined),
  lower: onTexts(1, (text) => text.toLowerCase()),
  upper: onTexts(1, (text) => text.toUpperCase()),
  trim: onTexts(1, (text) => text.trim()),
  slugify: onTexts(1, slugify),
  b64enc: onTexts(1, (text) => Buffer.from(text).toString("base64")),
  contains: onTexts(2, (part, text) => text.includes(part)),
  hasPrefix: onTexts(2, (part, text) => text.startsWith(part)),
  hasSuffix: onTexts(2, (part, text) => text.endsWith(part)),
  trimPrefix: onTexts(2, (part, text) => (text.startsWith(part) ? text.slice(part.length) : text)),
  trimSuffix: onTexts(2, (part, text) => (text.endsWith(part) ? text.slice(0, text.length - part.length) : text)),
  splitList: onTexts(2, (glue, text) => text.split(glue)),
  replace: onTexts(3, (old, now, text) => text.replaceAll(old, () => now)),
  trunc: (count, text) =>
    typeof count === "bigint" && count >= 0n && typeof text === "string" ? text.slice(0, Number(count)) : undefined,
};

export function callFunction(name: string, values: Value[]): Value {
  const table = [CARRYING, JUDGING].find((one) => Object.hasOwn(one, name));
  if (!table) throw new TemplateFault(`its template uses \`${name}\`, which is not read`);
  if (table === JUDGING) values.forEach(requireKnown);
  const compute = table[name];
  const result = compute && values.length >= compute.length ? compute(...values) : undefined;
  if (result === undefined) throw new TemplateFault(`its template gives \`${name}\` arguments that are not read`);
  return result;
}
