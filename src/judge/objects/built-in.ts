// Judges Kubernetes' own kinds, and any object's metadata, by the schemas that we carry.
import { dig, isRecord, mapAt, textAt, textsAt, unique } from "../../base/data";
import { lazy, memoize } from "../../base/once";
import { loadKubernetesSchemas, type SchemaTable } from "../../model/facts/schemas";
import type { KubeObject } from "../../repository/flux/model";
import { CHECKS, GO_TYPE, validateValue, type Place } from "../crd/validate";
import type { ValueCheck, Violation } from "../crd/violation";
import { isBuiltIn } from "./apis";
import { KEYWORDS, NAME_SHAPES, OPTIONAL_FIELDS, REQUIRED_FIELDS, VALUE_CHECKS } from "./constraints";
import { dnsLabel, dnsName } from "./shapes";

type Schema = Place["schema"];

/** The keys by which the constraints may name a type, or a field of it. */
const listConstraintKeys = (type: string, field?: string): string[] =>
  [type, type.slice(type.lastIndexOf(".") + 1)].map((name) => (field ? `${name}.${field}` : name));

function addChecks(schema: Schema, keys: string[]): Schema {
  const checks = keys.flatMap((key) => VALUE_CHECKS[key] ?? []);
  return checks.length > 0 ? { ...schema, [CHECKS]: [...(schema[CHECKS] ?? []), ...checks] } : schema;
}

/** Gives a type's schema with the types that it names put in, and with our constraints. */
function createLinker({ types }: SchemaTable): (type: string) => Schema {
  function resolve(schema: unknown): Schema {
    const reference = textAt(schema, "$ref");
    if (reference) return link(reference);
    const resolved: Schema = { ...mapAt(schema), [GO_TYPE]: true };
    for (const key of ["items", "additionalProperties"]) if (resolved[key]) resolved[key] = resolve(resolved[key]);
    // Go reads a null in a list as an empty entry.
    if (isRecord(resolved.items)) resolved.items = { ...resolved.items, nullable: true };
    return resolved;
  }

  const link = memoize((type): Schema => {
    const schema = resolve(types[type]);
    const isListed = (fields: string[], field: string): boolean =>
      listConstraintKeys(type, field).some((key) => fields.includes(key));
    const fields = Object.entries(mapAt(schema, "properties")).map(([name, written]): [string, Schema] => {
      const keys = listConstraintKeys(type, name);
      const field = { ...resolve(written), ...keys.map((key) => KEYWORDS[key]).find(Boolean) };
      return [name, addChecks(isListed(REQUIRED_FIELDS, name) ? { ...field, minLength: 1, minItems: 1 } : field, keys)];
    });
    if (fields.length > 0) {
      const added = fields.map(([name]) => name).filter((name) => isListed(REQUIRED_FIELDS, name));
      schema.properties = Object.fromEntries(fields);
      schema.required = unique([...textsAt(schema, "required"), ...added]).filter(
        (name) => !isListed(OPTIONAL_FIELDS, name),
      );
    }
    return addChecks(schema, listConstraintKeys(type));
  });
  return link;
}

export interface BuiltInJudge {
  /** The Kubernetes minor that the schemas are from. */
  version: string;
  /** Undefined for a kind that we have no schema of. */
  isNamespaced(object: KubeObject): boolean | undefined;
  validate(object: KubeObject): Violation[] | undefined;
  /** For an object of any other kind. */
  validateMetadata(object: KubeObject): Violation[];
}

const [OBJECT_NAME, NAMESPACE_NAME] = [dnsName(), dnsLabel()];

function checkNames(object: KubeObject): Violation[] {
  const check = (key: string, shape: ValueCheck): Violation[] =>
    [...shape(dig(object.value, "metadata", key))].map((found) => ({ ...found, path: ["metadata", key] }));
  const shape = isBuiltIn(object) ? NAME_SHAPES.get(object.kind) : undefined;
  return [...check("name", shape ?? OBJECT_NAME), ...(object.namespace ? check("namespace", NAMESPACE_NAME) : [])];
}

export const loadBuiltInJudge = lazy(async (): Promise<BuiltInJudge> => {
  const table = await loadKubernetesSchemas();
  const link = createLinker(table);
  const findKind = ({ apiVersion, kind }: KubeObject): SchemaTable["kinds"][string] | undefined =>
    table.kinds[`${apiVersion}/${kind}`];
  const envelope = lazy(() => ({
    type: "object",
    [GO_TYPE]: true,
    properties: { metadata: link("meta.v1.ObjectMeta") },
  }));
  return {
    version: table.version,
    isNamespaced: (object) => findKind(object)?.namespaced,
    validate(object) {
      const type = findKind(object)?.type;
      return type ? [...checkNames(object), ...validateValue(object.value, link(type)).violations] : undefined;
    },
    validateMetadata: (object) => [
      ...checkNames(object),
      ...validateValue({ metadata: object.value.metadata }, envelope()).violations,
    ],
  };
});
