// HCL as plain data. Nothing here refers to the parser, whose trees live in WebAssembly memory.
import type { Located, Position } from "../../base/located";

export type Expression =
  | { kind: "literal"; value: string | number | boolean | null; quoted?: QuotedText }
  | { kind: "template"; parts: Expression[] }
  | { kind: "tuple"; items: Expression[] }
  | { kind: "object"; entries: Entry[] }
  | { kind: "name"; name: string }
  | { kind: "index"; target: Expression; key: Expression }
  | { kind: "call"; name: string; args: Expression[]; spread: boolean }
  | { kind: "operator"; operator: string; operands: Expression[] }
  | { kind: "conditional"; test: Expression; yes: Expression; no: Expression }
  | ForExpression
  | ({ kind: "unsupported" } & Opaque);

/** What tells whether an expression that we cannot follow has changed. */
interface Opaque {
  /** As it is written, without comments or layout. */
  text?: string;
  /** The names that it reads, each with its first step, such as `local.zones`. */
  reads?: Expression[];
}

export interface ForExpression extends Opaque {
  kind: "for";
  keyName: string | undefined;
  valueName: string;
  collection: Expression;
  /** Set when it builds an object. */
  key: Expression | undefined;
  value: Expression;
  test: Expression | undefined;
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
  /** The value's text in the file. */
  written: string;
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

function operandsOf(expression: Expression): Expression[] {
  switch (expression.kind) {
    case "template":
      return expression.parts;
    case "tuple":
      return expression.items;
    case "object":
      return expression.entries.flatMap(({ key, value }) => [key, value]);
    case "index":
      return [expression.target, expression.key];
    case "call":
      return expression.args;
    case "operator":
      return expression.operands;
    case "conditional":
      return [expression.test, expression.yes, expression.no];
    case "for":
    case "unsupported":
      return expression.reads ?? [];
    default:
      return [];
  }
}

/** An expression and all those inside it. */
export function listSubexpressions(expression: Expression): Expression[] {
  return [expression, ...operandsOf(expression).flatMap(listSubexpressions)];
}

/** Two expressions that differ only in comments or layout have one fingerprint. */
export function fingerprintExpression(expression: Expression): string {
  return JSON.stringify(expression, (key, value: unknown) => (key === "at" || key === "quoted" ? undefined : value));
}
