import { Ajv, type ErrorObject, type ValidateFunction } from "ajv";
import { messageOf } from "../../base/located";
import { dig, isRecord, listAt, mapAt, textAt, type KeyPath } from "../../base/data";
import { nearest } from "../../base/nearest";
import { goPattern } from "./pattern";

export interface Violation {
  path: KeyPath;
  /** What is wrong, to follow the field's name. */
  problem: string;
  fix?: string;
  /** The key is at fault, not its value. */
  unknownField?: boolean;
  /** Server-side apply, which Flux uses, refuses it. A plain create drops the field. */
  onlyWhenApplied?: boolean;
}

export interface NotRun {
  /** The CEL rule; undefined for a `pattern`. */
  rule?: string;
  reason: string;
}

const BOUNDS = ["minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties", "multipleOf"];
const COPIED = ["type", "enum", "required", ...BOUNDS];

/** A CRD's OpenAPI 3.0 schema as JSON Schema. */
function asJsonSchema(schema: unknown, notRun: NotRun[]): Record<string, unknown> {
  if (!isRecord(schema)) return {};
  const convert = (inner: unknown): unknown => asJsonSchema(inner, notRun);
  const result: Record<string, unknown> = {};
  for (const key of COPIED)
    if (schema[key] !== undefined && schema[key] !== null && schema[key] !== "") result[key] = schema[key];
  if (schema["x-kubernetes-int-or-string"] === true) result.type = ["integer", "string"];
  if (schema.nullable === true && result.type) result.type = [result.type, "null"].flat();
  if (schema.minimum !== undefined) result[schema.exclusiveMinimum ? "exclusiveMinimum" : "minimum"] = schema.minimum;
  if (schema.maximum !== undefined) result[schema.exclusiveMaximum ? "exclusiveMaximum" : "maximum"] = schema.maximum;
  for (const key of ["items", "additionalProperties", "not"])
    if (isRecord(schema[key])) result[key] = convert(schema[key]);
  for (const key of ["allOf", "anyOf", "oneOf"])
    if (listAt(schema, key).length > 0) result[key] = listAt(schema, key).map(convert);
  if (isRecord(schema.properties)) {
    result.properties = Object.fromEntries(Object.entries(schema.properties).map(([key, one]) => [key, convert(one)]));
  }
  if (typeof schema.pattern === "string") {
    try {
      goPattern(schema.pattern);
      result.pattern = schema.pattern;
    } catch (error) {
      notRun.push({ reason: messageOf(error) });
    }
  }
  return result;
}

const ajv = new Ajv({
  allErrors: true,
  strict: false,
  meta: false,
  validateSchema: false,
  ownProperties: true,
  logger: false,
  code: { optimize: false, regExp: Object.assign((pattern: string) => goPattern(pattern), { code: "goPattern" }) },
});
const compiled = new WeakMap<object, { validate: ValidateFunction; notRun: NotRun[] }>();

const TYPE_NAMES: Record<string, string> = {
  object: "a map",
  array: "a list",
  string: "text",
  integer: "a whole number",
  number: "a number",
  boolean: "true or false",
};

function explain(error: ErrorObject, object: unknown): Violation {
  const path: (string | number)[] = [];
  for (const part of error.instancePath.split("/").slice(1)) {
    path.push(Array.isArray(dig(object, ...path)) ? Number(part) : part.replaceAll("~1", "/").replaceAll("~0", "~"));
  }
  const value = dig(object, ...path);
  if (error.keyword === "required") {
    return { path: [...path, textAt(error.params, "missingProperty") ?? ""], problem: "is required", fix: "Add it." };
  }
  if (error.keyword === "enum") {
    const allowed = listAt(error.params, "allowedValues").map(String);
    const meant = typeof value === "string" ? nearest(value, allowed) : undefined;
    return { path, problem: `must be one of ${allowed.join(", ")}`, fix: meant && `Did you mean "${meant}"?` };
  }
  if (error.keyword !== "type") return { path, problem: error.message ?? "is not valid" };
  const types = [dig(error.params, "type")].flat().map(String);
  const quote = types.includes("string") && typeof value !== "object";
  const problem = `must be ${types.map((type) => TYPE_NAMES[type] ?? type).join(" or ")}`;
  return { path, problem, fix: quote ? "Put the value in quotes." : undefined };
}

/** What breaks the schema's types, bounds, patterns and required fields. */
export function schemaViolations(schema: object, object: unknown): { violations: Violation[]; notRun: NotRun[] } {
  let entry = compiled.get(schema);
  if (!entry) {
    const notRun: NotRun[] = [];
    compiled.set(schema, (entry = { validate: ajv.compile(asJsonSchema(schema, notRun)), notRun }));
  }
  entry.validate(object);
  // What each alternative lacks is no fault by itself; the error of the `anyOf` or `oneOf` stands for them.
  const errors = (entry.validate.errors ?? []).filter(({ schemaPath }) => !/\/(anyOf|oneOf)\/\d+\//.test(schemaPath));
  return { violations: errors.map((error) => explain(error, object)), notRun: entry.notRun };
}

/** The schema of a map's key. */
export function fieldSchema(schema: unknown, key: string): unknown {
  return dig(mapAt(schema, "properties"), key) ?? (dig(schema, "additionalProperties") || undefined);
}
