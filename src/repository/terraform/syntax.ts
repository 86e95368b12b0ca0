// HCL as plain data. Nothing here refers to the parser, whose trees live in WebAssembly memory.
import type { Located, Position } from "../../base/located";

export type Expression =
  | { kind: "literal"; value: string | number | boolean | null }
  | { kind: "template"; parts: Expression[] }
  | { kind: "tuple"; items: Expression[] }
  | { kind: "object"; entries: Entry[] }
  | { kind: "name"; name: string }
  | { kind: "index"; target: Expression; key: Expression }
  | { kind: "call"; name: string; args: Expression[]; spread: boolean }
  | { kind: "operator"; operator: string; operands: Expression[] }
  | { kind: "conditional"; test: Expression; yes: Expression; no: Expression }
  | ForExpression
  | { kind: "unsupported"; text?: string };

export interface ForExpression {
  kind: "for";
  keyName: string | undefined;
  valueName: string;
  collection: Expression;
  /** Set when it builds an object. */
  key: Expression | undefined;
  value: Expression;
  test: Expression | undefined;
  /** As it is written. */
  text?: string;
}

export interface Entry {
  key: Expression;
  value: Expression;
  at: Position;
}

/** A quoted string without interpolation. `start` and `end` lie inside the quotes, as offsets into the file's text. */
export interface QuotedText {
  value: string;
  start: number;
  end: number;
  at: Position;
}

export interface Attribute {
  value: Expression;
  /** Where its name is. */
  at: Position;
  /** Set when the value is written in place, so that it can be edited there. */
  quoted: QuotedText | undefined;
}

export interface Body {
  attributes: Map<string, Attribute>;
  blocks: Block[];
}

export interface Block extends Body {
  type: string;
  labels: string[];
  at: Position;
}

export interface HclFile extends Body {
  /** Set when some of the file could not be read. The top-level blocks without a fault are still there. */
  problem: Located | undefined;
}

/** `module.eks.cluster_name` as its names, for an expression that is only such a reference. */
export function referenceOf(expression: Expression): string[] | undefined {
  if (expression.kind === "name") return [expression.name];
  if (expression.kind !== "index" || expression.key.kind !== "literal") return undefined;
  const before = referenceOf(expression.target);
  return before && [...before, String(expression.key.value)];
}
