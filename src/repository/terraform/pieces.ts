// The texts that an argument is put together from, which still tell something when its whole value is unknown.
import { evaluate, type Scope } from "./evaluate";
import type { Expression } from "./syntax";
import { isUnknown, textOf, type Unknown, type Value } from "./value";

/** In a text, `*` stands for each part that is unknown. */
export type Piece = string | Unknown;

function flatten(value: Value): Piece[] {
  if (typeof value === "string" || isUnknown(value)) return [value];
  return value !== null && typeof value === "object" ? Object.values(value).flatMap(flatten) : [];
}

export function listPieces(expression: Expression, scope: Scope): Piece[] {
  const listAll = (parts: Expression[]): Piece[] => parts.flatMap((part) => listPieces(part, scope));
  if (expression.kind === "tuple") return listAll(expression.items);
  if (expression.kind === "object") return listAll(expression.entries.map(({ value }) => value));
  if (expression.kind === "call" && expression.name === "jsonencode") return listAll(expression.args);
  if (expression.kind === "template")
    return [expression.parts.map((part) => textOf(evaluate(part, scope)) ?? "*").join("")];
  if (expression.kind === "unsupported" && expression.text?.startsWith("<<") && !expression.text.includes("%{")) {
    return [expression.text.replace(/\$\{[^}]*\}/g, "*")];
  }
  return flatten(evaluate(expression, scope));
}
