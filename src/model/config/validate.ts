// Walks the schema and the document together. Zod judges each scalar; walking ourselves lets a number be taken as the
// text that was typed, and lets every fault point at its own line with a message for that kind of slip.
import * as z from "zod";
import { located, type Located, type Position } from "../../base/located";
import { isDataMap, put, type Data, type DataMap, type KeyPath } from "../../base/data";
import { nearest } from "../../base/nearest";
import type { YamlDocument } from "../../base/yaml";
import { foreignKey } from "./foreign-keys";

type Schema = z.core.$ZodType;
type Shape = "map" | "list" | "scalar";

export interface Validated {
  /** With scalars in the types that the schema wants. A `null` stays, since it removes an inherited key. */
  value: Data;
  errors: Located[];
  warnings: Located[];
}

const CURLY = /^[“”‘’]|[“”‘’]$/;
const WRAPPED_IN_CURLY = /^[“”‘’].*[“”‘’]$/s;
/** kustomize reads its own JSON as YAML, in which these are line breaks or errors. */
const MANGLED = /[\u007F-\u009F\uFFFE\uFFFF\p{Cs}]/u;
const STRAIGHTEN = `Retype them as straight quotes (").`;

/** The alternatives of a schema, without optional and transforming wrappers. */
export function branchesOf(schema: Schema): Schema[] {
  if (schema instanceof z.ZodOptional) return branchesOf(schema.unwrap());
  if (schema instanceof z.ZodPipe) return branchesOf(schema.in);
  return schema instanceof z.ZodUnion ? schema.options.flatMap(branchesOf) : [schema];
}

function shapeOfSchema(schema: Schema): Shape {
  if (schema instanceof z.ZodArray) return "list";
  return schema instanceof z.ZodObject || schema instanceof z.ZodRecord ? "map" : "scalar";
}

const shapeOf = (value: Data): Shape => (Array.isArray(value) ? "list" : isDataMap(value) ? "map" : "scalar");

function choicesOf(schema: Schema): string[] {
  if (schema instanceof z.ZodEnum) return schema.options.map(String);
  return schema instanceof z.ZodLiteral ? [...schema.values].map(String) : [];
}

function expectation(schema: Schema, value: Data): string {
  if (shapeOfSchema(schema) !== "scalar") return `a ${shapeOfSchema(schema)}`;
  if (schema instanceof z.ZodBoolean) return "true or false";
  const choices = choicesOf(schema);
  if (choices.length > 0) return choices.length === 1 ? `${choices[0]}` : `one of ${choices.join(", ")}`;
  const message = z.safeParse(schema, value).error?.issues[0]?.message ?? "";
  return message.startsWith("Invalid input") ? "text" : message;
}

const quoted = (text: string): string => JSON.stringify(text.length > 80 ? `${text.slice(0, 80)}…` : text);

function nameOf(path: KeyPath): string {
  const key = path.findLast((step) => typeof step === "string");
  if (key === undefined) return "the file";
  return typeof path.at(-1) === "number" ? `an item of ${key}` : key;
}

export function validate(schema: Schema, document: YamlDocument): Validated {
  const errors: Located[] = [];
  const warnings: Located[] = [];
  const fail = (at: Position, message: string, fix: string): null => (errors.push(located(at, message, fix)), null);

  function visit(schema: Schema, value: Data, path: KeyPath): Data {
    if (value === null) {
      return typeof path.at(-1) === "number" ? fail(document.at(path), `${nameOf(path)} is empty`, "Remove it.") : null;
    }
    const branches = branchesOf(schema);
    const fitting = branches.filter((branch) => shapeOfSchema(branch) === shapeOf(value));
    const [first] = fitting;
    if (!first) return wrongShape(branches, value, path);
    if (Array.isArray(value)) return value.map((item, i) => visit((first as z.ZodArray).element, item, [...path, i]));
    if (!isDataMap(value)) return visitScalar(fitting, branches, value, path);
    if (first instanceof z.ZodRecord && first.valueType instanceof z.ZodUnknown) return visitFree(value, path);
    return first instanceof z.ZodObject
      ? visitObject(first, value, path)
      : visitRecord(first as z.ZodRecord, value, path);
  }

  function wrongShape(branches: Schema[], value: Data, path: KeyPath): null {
    const expected = [...new Set(branches.map((branch) => expectation(branch, value)))].join(", or ");
    const found = shapeOf(value) === "scalar" ? quoted(document.sourceAt(path) ?? "") : `a ${shapeOf(value)}`;
    const wantsMap = branches.some((branch) => shapeOfSchema(branch) === "map");
    const fix = wantsMap
      ? "Write `name: value` lines below it, indented, with a space after each colon and no leading dash."
      : "Check the indentation, and quote text that holds ': ' or starts with { or [.";
    return fail(document.at(path), `${nameOf(path)} must be ${expected}, not ${found}`, fix);
  }

  function visitScalar(fitting: Schema[], branches: Schema[], value: Data, path: KeyPath): Data {
    const typed = typeof value === "string" ? value : (document.sourceAt(path) ?? "");
    const unquoted = /^\d+$/.test(typed) ? Number(typed) : typed === "true" ? true : typed === "false" ? false : typed;
    for (const candidate of WRAPPED_IN_CURLY.test(typed) ? [] : new Set([value, unquoted, typed])) {
      if (fitting.some((branch) => z.safeParse(branch, candidate).success)) return candidate;
    }
    if (CURLY.test(typed)) return fail(document.at(path), `${quoted(typed)} has curly quotes`, STRAIGHTEN);
    const shown = branches.filter((branch) => !(branch instanceof z.ZodArray));
    const expected = shown.map((branch) => expectation(branch, typed)).join(", or ");
    const near = nearest(typed, fitting.flatMap(choicesOf));
    const listed = typed.includes(",") && shown.length < branches.length;
    const fix = near ? `Did you mean ${near}?` : listed ? "Put a list in brackets: [a, b]." : `Write ${expected}.`;
    const message = `${quoted(typed)} is not valid for ${nameOf(path)}`;
    return fail(document.at(path), near || listed ? `${message}, which takes ${expected}` : message, fix);
  }

  function unknownKey(key: string, allowed: string[], path: KeyPath): void {
    const at = document.keyAt([...path, key]);
    const foreign = foreignKey(key, allowed);
    const near = nearest(key, allowed);
    if (CURLY.test(key)) fail(at, `the key ${quoted(key)} has curly quotes`, STRAIGHTEN);
    else if (key.includes("\u00a0")) fail(at, `the key ${quoted(key)} has a no-break space`, "Use plain spaces.");
    else if (foreign) fail(at, `unknown key "${key}": that is ${foreign.owner}'s name`, `Use "${foreign.ours}".`);
    else {
      const fix = near ? `Did you mean "${near}"?` : `Check its indentation. The keys here are: ${allowed.join(", ")}.`;
      fail(at, `unknown key ${quoted(key)}`, fix);
    }
  }

  function visitObject(schema: z.ZodObject, value: DataMap, path: KeyPath): DataMap {
    const shape = schema.shape as Record<string, Schema>;
    const map: DataMap = {};
    for (const [key, item] of Object.entries(value)) {
      const field = Object.hasOwn(shape, key) ? shape[key] : undefined;
      if (field) map[key] = visit(field, item, [...path, key]);
      else unknownKey(key, Object.keys(shape), path);
    }
    for (const [key, field] of Object.entries(shape)) {
      if (field instanceof z.ZodOptional || (value[key] ?? null) !== null) continue;
      fail(document.at(path), `${nameOf(path)} needs "${key}"`, `Add ${key}: with ${describe(field)}.`);
    }
    return map;
  }

  function visitRecord(schema: z.ZodRecord, value: DataMap, path: KeyPath): DataMap {
    const map: DataMap = {};
    for (const [key, item] of Object.entries(value)) {
      const at = (): Position => document.keyAt([...path, key]);
      if (WRAPPED_IN_CURLY.test(key)) fail(at(), `the key ${quoted(key)} has curly quotes`, STRAIGHTEN);
      else if (key === "__proto__") fail(at(), `"__proto__" cannot be a key here`, "Choose another name.");
      else if (!z.safeParse(schema.keyType, key).success) {
        fail(at(), `${quoted(key)} is not a valid key in ${nameOf(path)}`, `Write ${describe(schema.keyType)}.`);
      } else map[key] = visit(schema.valueType, item, [...path, key]);
    }
    return map;
  }

  function isMangled(text: string, path: KeyPath): boolean {
    const code = MANGLED.exec(text)?.[0].charCodeAt(0).toString(16).toUpperCase().padStart(4, "0");
    if (code) fail(document.at(path), `kustomize cannot pass on the character U+${code}`, "Remove it, or use base64.");
    return code !== undefined;
  }

  /** Passed on as written, so only what YAML would silently change gets a word. */
  function visitFree(value: Data, path: KeyPath): Data {
    if (Array.isArray(value)) return value.map((item, i) => visitFree(item, [...path, i]));
    if (isDataMap(value)) {
      const map: DataMap = {};
      for (const [key, item] of Object.entries(value)) {
        const at = [...path, key];
        if (key === "<<") fail(document.keyAt(at), `kustomize would read "<<" as a merge`, "Rename the key.");
        put(map, key, isMangled(key, at) ? null : visitFree(item, at));
      }
      return map;
    }
    if (typeof value === "string" && isMangled(value, path)) return null;
    if (typeof value === "string" && WRAPPED_IN_CURLY.test(value)) {
      warnings.push(located(document.at(path), `the curly quotes become part of the value`, STRAIGHTEN));
    }
    if (typeof value !== "number") return value;
    const typed = document.sourceAt(path) ?? "";
    if (!Number.isFinite(value) || (Number.isInteger(value) && !Number.isSafeInteger(value))) {
      return fail(document.at(path), `${typed} cannot be passed on as a number`, `Quote it: "${typed}".`);
    }
    if (/^0\d|\.\d+0$/.test(typed)) {
      const fix = `If it is text, such as a version or an id, quote it: "${typed}".`;
      warnings.push(located(document.at(path), `${typed} is read as the number ${value}`, fix));
    }
    return value;
  }

  return { value: visit(schema, document.value, []), errors, warnings };
}

function describe(schema: Schema): string {
  const branches = branchesOf(schema).filter((branch) => !(branch instanceof z.ZodArray));
  return branches.map((branch) => expectation(branch, null)).join(", or ");
}

/** Valid data without the keys that are `null`. Inside free-form maps they stay, for Helm. */
export function withoutNulls(schema: Schema, value: Data): Data {
  const branch = branchesOf(schema).find((one) => shapeOfSchema(one) === shapeOf(value));
  if (branch instanceof z.ZodArray && Array.isArray(value)) return value.map((v) => withoutNulls(branch.element, v));
  if (!isDataMap(value) || (branch instanceof z.ZodRecord && branch.valueType instanceof z.ZodUnknown)) return value;
  const schemaOf = (key: string): Schema =>
    branch instanceof z.ZodRecord ? branch.valueType : ((branch as z.ZodObject).shape[key] as Schema);
  const kept = Object.entries(value).filter(([, item]) => item !== null);
  return Object.fromEntries(kept.map(([key, item]) => [key, withoutNulls(schemaOf(key), item)]));
}
