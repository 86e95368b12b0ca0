// Walks a value and its OpenAPI schema together. Compiling each schema first would cost far more than it saves.
import { isDeepStrictEqual } from "node:util";
import { isRecord, type KeyPath } from "../../base/data";
import { messageOf } from "../../base/located";
import { memoize } from "../../base/once";
import { goPattern } from "./pattern";
import { explainChoice } from "./slips";
import { missingField, type Validation, type Violation } from "./violation";

type Schema = Record<string, unknown>;

const TYPES = new Map<unknown, [name: string, fits: (value: unknown) => boolean]>([
  ["object", ["a map", isRecord]],
  ["array", ["a list", Array.isArray]],
  ["string", ["text", (value) => typeof value === "string"]],
  ["integer", ["a whole number", Number.isInteger]],
  ["number", ["a number", (value) => typeof value === "number"]],
  ["boolean", ["true or false", (value) => typeof value === "boolean"]],
]);

function explainType(value: unknown, schema: Schema, path: KeyPath): Violation | undefined {
  const type = schema["x-kubernetes-int-or-string"] === true ? ["integer", "string"] : schema.type;
  const types: unknown[] = Array.isArray(type) ? type : [type];
  if (types.some((one) => TYPES.get(one)?.[1](value) ?? true)) return undefined;
  const problem = `must be ${types.map((one) => TYPES.get(one)?.[0]).join(" or ")}`;
  if (types.includes("string") && typeof value !== "object") return { path, problem, fix: "Put the value in quotes." };
  const isQuoted = typeof value === "string" && /^(\d+|true|false)$/.test(value) && !types.includes("array");
  return { path, problem, fix: isQuoted ? "Take the quotes away." : undefined };
}

function explainSize(size: number, least: unknown, most: unknown, unit: string): string | undefined {
  if (typeof least === "number" && size < least)
    return least === 1 ? "must not be empty" : `must have at least ${least} ${unit}`;
  return typeof most === "number" && size > most ? `must have at most ${most} ${unit}` : undefined;
}

function explainNumber(value: number, schema: Schema): string | undefined {
  const { minimum, maximum, exclusiveMinimum, exclusiveMaximum, multipleOf } = schema;
  if (typeof minimum === "number" && (exclusiveMinimum ? value <= minimum : value < minimum))
    return `must be ${exclusiveMinimum ? "above" : "at least"} ${minimum}`;
  if (typeof maximum === "number" && (exclusiveMaximum ? value >= maximum : value > maximum))
    return `must be ${exclusiveMaximum ? "below" : "at most"} ${maximum}`;
  if (schema.format === "int32" && (value >= 2 ** 31 || value < -(2 ** 31))) return "does not fit in 32 bits";
  const isMultiple = typeof multipleOf !== "number" || Number.isInteger(Number((value / multipleOf).toFixed(9)));
  return isMultiple ? undefined : `must be a multiple of ${multipleOf}`;
}

function explainBounds(value: unknown, schema: Schema): string | undefined {
  if (typeof value === "number") return explainNumber(value, schema);
  if (Array.isArray(value)) return explainSize(value.length, schema.minItems, schema.maxItems, "entries");
  if (isRecord(value))
    return explainSize(Object.keys(value).length, schema.minProperties, schema.maxProperties, "keys");
  if (typeof value !== "string" || (schema.minLength ?? schema.maxLength) === undefined) return undefined;
  return explainSize(Array.from(value).length, schema.minLength, schema.maxLength, "characters");
}

/** Gives the reason in place of a pattern that cannot be run. */
const compilePattern = memoize((pattern): RegExp | string => {
  try {
    return goPattern(pattern);
  } catch (error) {
    return messageOf(error);
  }
});

function checkPattern(text: string, pattern: string, path: KeyPath, result: Validation): void {
  const compiled = compilePattern(pattern);
  if (typeof compiled === "string") result.notRun.push({ reason: compiled });
  else if (!compiled.test(text)) {
    const fix = pattern.includes("(ms|s|m") ? "Write a duration such as 30s, 10m or 24h." : undefined;
    result.violations.push({ path, problem: `must match the pattern ${pattern}`, fix });
  }
}

/** What each alternative lacks is no fault by itself, so one violation stands for them all. */
function checkAlternatives(value: unknown, schema: Schema, path: KeyPath, result: Validation): void {
  const { allOf, anyOf, oneOf, not } = schema;
  const fits = (option: unknown): boolean => {
    const trial: Validation = { violations: [], notRun: result.notRun };
    checkStructure(value, option, path, trial);
    return trial.violations.length === 0;
  };
  const refuse = (problem: string): void => void result.violations.push({ path, problem });
  if (Array.isArray(allOf)) for (const part of allOf) checkStructure(value, part, path, result);
  if (Array.isArray(anyOf) && anyOf.length > 0 && !anyOf.some(fits)) refuse("must have one of the allowed forms");
  if (Array.isArray(oneOf) && oneOf.length > 0 && oneOf.filter(fits).length !== 1)
    refuse("must have exactly one of the allowed forms");
  if (isRecord(not) && fits(not)) refuse("has a form that is not allowed");
}

/** The schema of a map's key. */
export function fieldSchema(schema: unknown, key: string): unknown {
  if (!isRecord(schema)) return undefined;
  const { properties, additionalProperties } = schema;
  return isRecord(properties) && Object.hasOwn(properties, key) ? properties[key] : additionalProperties || undefined;
}

/** Adds what breaks the schema's types, choices, bounds, patterns and required fields. */
export function checkStructure(value: unknown, schema: unknown, path: KeyPath, result: Validation): void {
  if (!isRecord(schema) || (value === null && schema.nullable === true)) return;
  const { violations } = result;
  const wrongType = explainType(value, schema, path);
  if (wrongType) return void violations.push(wrongType);
  const { enum: choices, pattern, required } = schema;
  if (Array.isArray(choices) && !choices.some((choice) => isDeepStrictEqual(choice, value)))
    violations.push(explainChoice(value, choices, path));
  const problem = explainBounds(value, schema);
  if (problem) violations.push({ path, problem });
  if (typeof value === "string" && typeof pattern === "string") checkPattern(value, pattern, path, result);
  if (schema.allOf ?? schema.anyOf ?? schema.oneOf ?? schema.not) checkAlternatives(value, schema, path, result);
  if (Array.isArray(value)) value.forEach((item, i) => checkStructure(item, schema.items, [...path, i], result));
  if (!isRecord(value)) return;
  for (const key of Array.isArray(required) ? required.map(String) : [])
    if (!Object.hasOwn(value, key)) violations.push(missingField([...path, key]));
  for (const key of Object.keys(value)) checkStructure(value[key], fieldSchema(schema, key), [...path, key], result);
}
