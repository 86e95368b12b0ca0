import { dig, isRecord, listAt, mapAt, put, textAt, type KeyPath } from "../../base/data";
import { nearest } from "../../base/nearest";
import { runRule } from "./cel";
import { fieldSchema, schemaViolations, type NotRun, type Violation } from "./schema";

export type { NotRun, Violation };

const OBJECT_FIELDS = new Set(["apiVersion", "kind", "metadata"]);

function unknownField(path: KeyPath, key: string, schema: unknown): Violation {
  const meant = nearest(key, Object.keys(mapAt(schema, "properties")));
  const fix = meant ? `Did you mean "${meant}"?` : "Remove it, or pin a version that has it.";
  return { path: [...path, key], problem: "is not a known field", fix, unknownField: true, onlyWhenApplied: true };
}

const isTyped = (schema: unknown): boolean =>
  Boolean(textAt(schema, "type") ?? dig(schema, "x-kubernetes-int-or-string"));

const emptyField = (path: KeyPath): Violation => ({
  path,
  problem: "has no value",
  fix: "Remove the key, or give it a value.",
  onlyWhenApplied: true,
});

/** The value as the API server validates it: defaults filled in, nulls and unknown fields dropped. */
function admitted(value: unknown, schema: unknown, path: KeyPath, unknown: Violation[]): unknown {
  if (Array.isArray(value)) return value.map((item, i) => admitted(item, dig(schema, "items"), [...path, i], unknown));
  if (!isRecord(value) || textAt(schema, "type") !== "object") return value;
  const whole = path.length === 0 || dig(schema, "x-kubernetes-embedded-resource") === true;
  const open = dig(schema, "x-kubernetes-preserve-unknown-fields") === true;
  const result: Record<string, unknown> = {};
  for (const [key, item] of Object.entries(value)) {
    const field = fieldSchema(schema, key);
    if ((whole && OBJECT_FIELDS.has(key)) || (open && !field)) put(result, key, item);
    else if (!field) unknown.push(unknownField(path, key, schema));
    else if (item !== null || dig(field, "nullable")) put(result, key, admitted(item, field, [...path, key], unknown));
    else if (dig(field, "default") === undefined && isTyped(field)) unknown.push(emptyField([...path, key]));
  }
  for (const [key, field] of Object.entries(mapAt(schema, "properties"))) {
    const fallback = dig(field, "default");
    if (fallback !== undefined && !Object.hasOwn(result, key)) put(result, key, admitted(fallback, field, [key], []));
  }
  return result;
}

interface Place {
  value: unknown;
  schema: unknown;
  path: KeyPath;
}

function* places(value: unknown, schema: unknown, path: KeyPath): Generator<Place> {
  if (value === null || !isRecord(schema)) return;
  yield { value, schema, path };
  if (Array.isArray(value)) for (const [i, item] of value.entries()) yield* places(item, schema.items, [...path, i]);
  if (!isRecord(value)) return;
  for (const [key, item] of Object.entries(value)) yield* places(item, fieldSchema(schema, key), [...path, key]);
}

function repeats({ value, schema, path }: Place): Violation[] {
  const listType = textAt(schema, "x-kubernetes-list-type");
  if (!Array.isArray(value) || (listType !== "set" && listType !== "map")) return [];
  const keys = listAt(schema, "x-kubernetes-list-map-keys").map(String);
  const identities = value.map((item) => JSON.stringify(listType === "set" ? item : keys.map((key) => dig(item, key))));
  const problem = `repeats ${listType === "set" ? "" : `the ${keys.join(" and ")} of `}an earlier entry`;
  return identities.flatMap((identity, i) =>
    identities.indexOf(identity) < i ? [{ path: [...path, i], problem, fix: "Keep one of the two." }] : [],
  );
}

const oneLine = (text: string): string => text.replace(/\s+/g, " ").trim();

export interface Validation {
  violations: Violation[];
  notRun: NotRun[];
}

/** Judges an object by one version of its CRD, as the API server would on creation. */
export function validateResource(object: Record<string, unknown>, version: unknown): Validation {
  const schema = dig(version, "schema", "openAPIV3Schema");
  if (!isRecord(schema)) return { violations: [], notRun: [] };
  const violations: Violation[] = [];
  const value = admitted(object, schema, [], violations) as Record<string, unknown>;
  if (dig(version, "subresources", "status")) delete value.status;
  const structure = schemaViolations(schema, value);
  violations.push(...structure.violations);
  const notRun = [...structure.notRun];
  // Rules assume the right types and the required fields, so the API server does not run them otherwise either.
  const wellFormed = structure.violations.length === 0;
  for (const place of places(value, schema, [])) {
    violations.push(...repeats(place));
    for (const entry of wellFormed ? listAt(place.schema, "x-kubernetes-validations") : []) {
      const rule = textAt(entry, "rule") ?? "";
      const verdict = runRule(rule, place.value, place.schema);
      const problem = `breaks a rule: ${oneLine(textAt(entry, "message") ?? rule)}`;
      if ("notRun" in verdict) notRun.push({ rule: oneLine(rule), reason: verdict.notRun });
      else if (!verdict.holds) violations.push({ path: place.path, problem });
    }
  }
  return { violations, notRun };
}
