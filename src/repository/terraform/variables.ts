import { evaluate, type Scope } from "./evaluate";
import type { Expression } from "./syntax";
import { isMap, isUnknown, mapOf, member, numberOf, setOf, textOf, truthOf, UNKNOWN, type Value } from "./value";

const PRIMITIVES = new Map<string, (value: Value) => Value | undefined>([
  ["string", textOf],
  ["number", numberOf],
  ["bool", truthOf],
]);

/** A variable's value as its declared type makes it: converted, with `optional` defaults filled in. */
export function asDeclared(value: Value, type: Expression | undefined, scope: Scope): Value {
  if (value === null || !type || isUnknown(value)) return value;
  if (type.kind === "name") {
    const convert = PRIMITIVES.get(type.name);
    return convert ? (convert(value) ?? UNKNOWN) : value;
  }
  if (type.kind !== "call") return value;
  const [inner] = type.args;
  if (type.name === "optional") return asDeclared(value, inner, scope);
  if (Array.isArray(value) && (type.name === "list" || type.name === "set")) {
    const items = value.map((item) => asDeclared(item, inner, scope));
    return type.name === "set" ? setOf(items) : items;
  }
  if (!isMap(value)) return value;
  if (type.name === "map")
    return mapOf(Object.entries(value).map(([key, item]) => [key, asDeclared(item, inner, scope)]));
  if (type.name !== "object" || inner?.kind !== "object") return value;
  return mapOf(
    inner.entries.map(({ key, value: declared }) => {
      const name = textOf(evaluate(key, scope)) ?? "";
      const preset = declared.kind === "call" && declared.name === "optional" ? declared.args[1] : undefined;
      return [name, asDeclared(member(value, name) ?? (preset ? evaluate(preset, scope) : null), declared, scope)];
    }),
  );
}
