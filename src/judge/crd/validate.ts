// Judges an object by a schema, as the API server would on creation.
import { dig, isRecord, listAt, mapAt, put, textAt, type KeyPath } from "../../base/data";
import { memoizeWeakly } from "../../base/once";
import { checkStructure, fieldSchema } from "./schema";
import { explainUnknownField, type Holder } from "./slips";
import type { Validation, ValueCheck, Violation } from "./violation";

/** A schema of a built-in type has this key, since Go reads a null, and an empty choice, as no value. */
export const GO_TYPE = "x-go-type";
/** A schema may have a list of `ValueCheck` under this key. */
export const CHECKS = Symbol("checks");

const OBJECT_FIELDS = new Set(["apiVersion", "kind", "metadata"]);

const isTyped = (schema: unknown): boolean =>
  Boolean(textAt(schema, "type") ?? dig(schema, "x-kubernetes-int-or-string"));

const emptyField = (path: KeyPath): Violation => ({
  path,
  problem: "has no value",
  fix: "Remove the key, or give it a value.",
  onlyWhenApplied: true,
});

const listDefaulted = memoizeWeakly((schema: object) =>
  Object.entries(mapAt(schema, "properties")).filter(([, field]) => dig(field, "default") !== undefined),
);

/** The value as the API server validates it: defaults filled in, nulls and unknown fields dropped. */
function admit(value: unknown, holder: Holder, dropped: Violation[]): unknown {
  const { schema, path, parent } = holder;
  if (typeof value !== "object" || !isRecord(schema)) return value;
  if (Array.isArray(value))
    return value.map((item, i) => admit(item, { schema: schema.items, path: [...path, i], parent }, dropped));
  if (!isRecord(value) || schema.type !== "object") return value;
  const isGo = schema[GO_TYPE] === true;
  const whole = !isGo && (path.length === 0 || schema["x-kubernetes-embedded-resource"] === true);
  const open = schema["x-kubernetes-preserve-unknown-fields"] === true;
  const result: Record<string, unknown> = {};
  for (const [key, item] of Object.entries(value)) {
    const field = fieldSchema(schema, key);
    if ((whole && OBJECT_FIELDS.has(key)) || (open && !field)) put(result, key, item);
    else if (!field) dropped.push(explainUnknownField(holder, key));
    else if (isGo && (item === null || (item === "" && dig(field, "enum")))) {
      if (schema.additionalProperties && dig(field, "type") === "string") put(result, key, "");
    } else if (item !== null || dig(field, "nullable"))
      put(result, key, admit(item, { schema: field, path: [...path, key], parent: holder }, dropped));
    else if (dig(field, "default") === undefined && isTyped(field)) dropped.push(emptyField([...path, key]));
  }
  for (const [key, field] of listDefaulted(schema)) {
    if (!Object.hasOwn(result, key))
      put(result, key, admit(dig(field, "default"), { schema: field, path: [key], parent: undefined }, []));
  }
  return result;
}

export interface Place {
  value: unknown;
  schema: Record<string, unknown> & { [CHECKS]?: ValueCheck[] };
  path: KeyPath;
}

/** The values whose schemas have rules that go beyond their structure. */
function findRuled(value: unknown, schema: unknown, path: KeyPath, places: Place[]): void {
  if (value === null || !isRecord(schema)) return;
  if (CHECKS in schema || schema["x-kubernetes-list-type"] || schema["x-kubernetes-validations"])
    places.push({ value, schema, path });
  if (Array.isArray(value)) value.forEach((item, i) => findRuled(item, schema.items, [...path, i], places));
  if (!isRecord(value)) return;
  for (const key of Object.keys(value)) findRuled(value[key], fieldSchema(schema, key), [...path, key], places);
}

function findRepeats({ value, schema, path }: Place): Violation[] {
  const listType = schema["x-kubernetes-list-type"];
  if (!Array.isArray(value) || value.length < 2 || (listType !== "set" && listType !== "map")) return [];
  const keys = listAt(schema, "x-kubernetes-list-map-keys").map(String);
  const identities = value.map((item) => JSON.stringify(listType === "set" ? item : keys.map((key) => dig(item, key))));
  const problem = `repeats ${listType === "set" ? "" : `the ${keys.join(" and ")} of `}an earlier entry`;
  // A plain create of a built-in kind takes many such lists, and those that it refuses have a check of their own.
  const onlyWhenApplied = schema[GO_TYPE] === true;
  return identities.flatMap((identity, i) =>
    identities.indexOf(identity) < i
      ? [{ path: [...path, i], problem, fix: "Keep one of the two.", onlyWhenApplied }]
      : [],
  );
}

export interface SchemaValidation extends Validation {
  /** The values that have CEL rules, unless a fault of the structure keeps the API server from running those. */
  withRules: Place[];
}

/** All but the CEL rules. `ignoresStatus` is for a kind whose status is a subresource. */
export function validateValue(object: unknown, schema: unknown, ignoresStatus = false): SchemaValidation {
  const dropped: Violation[] = [];
  const value = admit(object, { schema, path: [], parent: undefined }, dropped);
  if (ignoresStatus && isRecord(value)) delete value.status;
  const structure: Validation = { violations: [], notRun: [] };
  checkStructure(value, schema, [], structure);
  const places: Place[] = [];
  findRuled(value, schema, [], places);
  const violations = [...dropped, ...structure.violations];
  const isReported = ({ path }: Violation): boolean =>
    violations.some((other) => !other.onlyWhenApplied && other.path.every((key, i) => key === path[i]));
  for (const place of places) {
    for (const check of place.schema[CHECKS] ?? []) {
      for (const found of check(place.value)) {
        const violation = { ...found, path: [...place.path, ...found.path] };
        if (!isReported(violation)) violations.push(violation);
      }
    }
  }
  const isNamed = ({ path }: Violation): boolean =>
    violations.some((other) => other.problem.startsWith("repeats") && path.every((key, i) => key === other.path[i]));
  violations.push(...places.flatMap(findRepeats).filter((repeat) => !isNamed(repeat)));
  const withRules =
    structure.violations.length > 0 ? [] : places.filter((one) => one.schema["x-kubernetes-validations"]);
  return { violations, notRun: structure.notRun, withRules };
}

const oneLine = (text: string): string => text.replace(/\s+/g, " ").trim();

/** Judges a custom resource by one version of its CRD. */
export async function validateResource(object: Record<string, unknown>, version: unknown): Promise<Validation> {
  const schema = dig(version, "schema", "openAPIV3Schema");
  const { violations, notRun, withRules } = validateValue(
    object,
    schema,
    Boolean(dig(version, "subresources", "status")),
  );
  for (const place of withRules) {
    const { runRule } = await import("./cel");
    for (const entry of listAt(place.schema, "x-kubernetes-validations")) {
      const rule = textAt(entry, "rule") ?? "";
      const verdict = runRule(rule, place.value, place.schema);
      const problem = `breaks a rule: ${oneLine(textAt(entry, "message") ?? rule)}`;
      if ("notRun" in verdict) notRun.push({ rule: oneLine(rule), reason: verdict.notRun });
      else if (!verdict.holds) violations.push({ path: place.path, problem });
    }
  }
  return { violations, notRun };
}
