import * as z from "zod";
import { isRecord } from "../../base/data";
import { lazy } from "../../base/once";
import { configSchema } from "./schema";

/** `null` removes an inherited key, so an editor must allow it for every one. */
function allowNull(schema: unknown): void {
  if (!isRecord(schema)) return;
  if (Array.isArray(schema.anyOf)) schema.anyOf.push({ type: "null" });
  else if (schema.type !== undefined) schema.type = [schema.type, "null"].flat();
  if (Array.isArray(schema.enum)) schema.enum.push(null);
}

function loosen(schema: unknown): void {
  if (!isRecord(schema)) return;
  const values = [...Object.values(isRecord(schema.properties) ? schema.properties : {}), schema.additionalProperties];
  for (const part of [...values, schema.items, schema.anyOf].flat()) loosen(part);
  values.forEach(allowNull);
  // Editors match patterns without the Unicode flag, which `\p` needs.
  for (const part of [schema, schema.propertyNames]) {
    if (isRecord(part) && typeof part.pattern === "string" && part.pattern.includes("\\p{")) delete part.pattern;
  }
}

/** The JSON Schema from which editors complete gitops.yaml. */
export const jsonSchemaText = lazy((): string => {
  const schema = z.toJSONSchema(configSchema, { io: "input", target: "draft-7" });
  const copy: unknown = JSON.parse(JSON.stringify({ title: "gitops.yaml", ...schema }));
  loosen(copy);
  return `${JSON.stringify(copy, null, 2)}\n`;
});
