import { sortedEntries } from "../../base/data";
import { FUNCTIONS } from "./functions";
import { referenceOf, type Expression, type ForExpression } from "./syntax";
import {
  FAILED,
  isMap,
  isUnknown,
  isWhollyKnown,
  mapOf,
  member,
  numberOf,
  textOf,
  truthOf,
  formulaOf,
  unknownAs,
} from "./value";
import { isSet, UNKNOWN, Unknown, type Value } from "./value";

export interface Scope {
  /** The value of `local.NAME`, `var.NAME`, `module.NAME` and the like. */
  resolve(root: string, name: string): Value;
  /** Names bound by `for`, `count` and `for_each`. */
  names: ReadonlyMap<string, Value>;
  /** Shared by everything that one root module evaluates, so that no input can hang us or overflow the stack. */
  budget: { steps: number; depth: number };
}

export const newBudget = (): Scope["budget"] => ({ steps: 2_000_000, depth: 600 });

export function evaluate(expression: Expression, scope: Scope): Value {
  const { budget } = scope;
  if (budget.steps <= 0 || budget.depth <= 0) return UNKNOWN;
  budget.depth--;
  const operands: Value[] = [];
  const computed = compute(expression, scope, operands);
  const isNameless = isUnknown(computed) && !computed.failed && !computed.formula;
  if (isNameless) operands.push(...evaluateReads(expression, scope));
  const value = isNameless ? unknownAs(writeFormula(expression, operands.map(formulaOf)), computed.entries) : computed;
  budget.depth++;
  budget.steps -= 1 + (expression.kind === "index" || expression.kind === "name" ? 0 : weightOf(value));
  return budget.steps > 0 ? value : UNKNOWN;
}

/** An expression that we cannot follow changes with the locals, variables and bound names that it reads. */
function evaluateReads(expression: Expression, scope: Scope): Value[] {
  const reads = expression.kind === "for" || expression.kind === "unsupported" ? (expression.reads ?? []) : [];
  return reads.flatMap((read) => {
    const [root = ""] = referenceOf(read) ?? [];
    return root === "local" || root === "var" || scope.names.has(root) ? [evaluate(read, scope)] : [];
  });
}

function writeFormula(expression: Expression, operands: string[]): string {
  switch (expression.kind) {
    case "call":
      return `${expression.name}(${operands.join(", ")})`;
    case "operator":
      return operands.length === 1
        ? `${expression.operator}${operands[0]}`
        : `(${operands.join(` ${expression.operator} `)})`;
    case "conditional":
      return `(${operands[0]} ? ${operands[1]} : ${operands[2]})`;
    case "index":
      return referenceOf(expression)?.join(".") ?? `${operands[1]}[${operands[0]}]`;
    case "name":
      return expression.name;
    case "for":
    case "unsupported":
      return [expression.text ?? "(unknown)", ...operands].join(" over ");
    default:
      return `${expression.kind}(${operands.join(", ")})`;
  }
}

const weights = new WeakMap<object, number>();

/** Counts a shared part each time that it is reached, as anything that walks the value will. */
function weightOf(value: Value): number {
  if (typeof value === "string") return value.length >> 4;
  if (value === null || typeof value !== "object") return 0;
  let weight = weights.get(value);
  if (weight === undefined) {
    const parts = Object.values(isUnknown(value) ? value.entries : value);
    weight = parts.reduce<number>((sum, part) => sum + 1 + weightOf(part), 0);
    weights.set(value, weight);
  }
  return weight;
}

const failed = (value: Value): boolean => isUnknown(value) && value.failed;
const unknownFrom = (values: Value[]): Unknown => (values.some(failed) ? FAILED : UNKNOWN);

/** `operands` collects the values that the result is made from. */
function compute(expression: Expression, scope: Scope, operands: Value[]): Value {
  const operand = (one: Expression): Value => {
    const value = evaluate(one, scope);
    operands.push(value);
    return value;
  };
  const all = (expressions: Expression[]): Value[] => expressions.map(operand);
  switch (expression.kind) {
    case "literal":
      return expression.value;
    case "unsupported":
      return UNKNOWN;
    case "name":
      return scope.names.has(expression.name) ? (scope.names.get(expression.name) ?? null) : UNKNOWN;
    case "template": {
      const parts = all(expression.parts);
      const texts = parts.map(textOf);
      return texts.includes(undefined) ? unknownFrom(parts) : texts.join("");
    }
    case "tuple": {
      const items = all(expression.items);
      return items.some(failed) ? FAILED : items;
    }
    case "object":
      return objectOf(expression.entries.map(({ key, value }) => [operand(key), operand(value)]));
    case "index": {
      const [root = "", name, more] = referenceOf(expression) ?? [];
      if (name !== undefined && more === undefined && !scope.names.has(root)) return scope.resolve(root, name);
      const key = textOf(operand(expression.key));
      const target = operand(expression.target);
      const found = key === undefined ? UNKNOWN : member(target, key);
      return found === undefined ? FAILED : found;
    }
    case "conditional": {
      const test = truthOf(operand(expression.test));
      if (test !== undefined) return evaluate(test ? expression.yes : expression.no, scope);
      all([expression.yes, expression.no]);
      return UNKNOWN;
    }
    case "operator":
      return operate(expression.operator, all(expression.operands));
    case "call":
      return call(expression.name, all(expression.args), expression.spread);
    case "for":
      return iterate(expression, operand(expression.collection), scope);
  }
}

function objectOf(pairs: [Value, Value][]): Value {
  if (pairs.flat().some(failed)) return FAILED;
  const named = pairs.flatMap(([key, value]): [string, Value][] => {
    const name = textOf(key);
    return name === undefined ? [] : [[name, value]];
  });
  return named.length === pairs.length ? mapOf(named) : new Unknown(mapOf(named));
}

function call(name: string, given: Value[], spread: boolean): Value {
  const last = given.at(-1);
  if (spread && (!Array.isArray(last) || last.length > 1000)) return UNKNOWN;
  const args = spread ? given.slice(0, -1).concat(last ?? []) : given;
  if (name === "try") {
    const index = args.findIndex((arg) => !failed(arg));
    return index < 0 ? FAILED : (args[index] ?? null);
  }
  if (name === "can") return args.some(failed) ? false : args.every(isWhollyKnown) || UNKNOWN;
  if (args.some(failed)) return FAILED;
  const result = FUNCTIONS.get(name)?.(...args);
  return result === undefined ? UNKNOWN : result;
}

const ARITHMETIC: Record<string, (a: number, b: number) => number | boolean> = {
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "/": (a, b) => a / b,
  "%": (a, b) => a % b,
  "<": (a, b) => a < b,
  "<=": (a, b) => a <= b,
  ">": (a, b) => a > b,
  ">=": (a, b) => a >= b,
};

function operate(operator: string, operands: Value[]): Value {
  const truths = operands.map(truthOf);
  if (operator === "&&" || operator === "||") {
    const decisive = operator === "||";
    return truths.includes(decisive) ? decisive : truths.includes(undefined) ? UNKNOWN : !decisive;
  }
  if (!operands.every(isWhollyKnown)) return unknownFrom(operands);
  if (operator === "!") return truths[0] === undefined ? UNKNOWN : !truths[0];
  if (operator === "==" || operator === "!=") {
    // A list never equals a tuple, and we do not keep them apart.
    if (operands.every((operand) => typeof operand === "object" && operand !== null)) return UNKNOWN;
    return (operands[0] === operands[1]) === (operator === "==");
  }
  const [a, b] = (operands.length === 1 ? [0, ...operands] : operands).map(numberOf);
  const result = a === undefined || b === undefined ? undefined : ARITHMETIC[operator]?.(a, b);
  // Terraform's numbers have 512 bits, so only whole results are sure to be the same.
  return typeof result === "boolean" || (result !== undefined && Number.isSafeInteger(result)) ? result : UNKNOWN;
}

function iterate(loop: ForExpression, collection: Value, scope: Scope): Value {
  if (!Array.isArray(collection) && !isMap(collection)) return unknownFrom([collection]);
  const pairs: [Value, Value][] = [];
  for (const [key, item] of Array.isArray(collection) ? collection.entries() : sortedEntries(collection)) {
    if (scope.budget.steps <= 0) return UNKNOWN;
    const names = new Map(scope.names).set(loop.valueName, item);
    if (loop.keyName) names.set(loop.keyName, isSet(collection) ? item : key);
    const inner = { ...scope, names };
    const wanted = loop.test ? truthOf(evaluate(loop.test, inner)) : true;
    if (wanted === undefined) return UNKNOWN;
    if (wanted) pairs.push([loop.key ? evaluate(loop.key, inner) : key, evaluate(loop.value, inner)]);
  }
  if (loop.key) return objectOf(pairs);
  return pairs.flat().some(failed) ? FAILED : pairs.map(([, value]) => value);
}
