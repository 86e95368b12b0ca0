import { sortedEntries } from "../../../base/data";
import { callFunction } from "./functions";
import { parseTemplate, TemplateFault, type Block, type Operand, type Pipeline, type TemplateNode } from "./parse";
import { isTrue, isValueMap, printValue, type Value, type ValueMap } from "./values";

export { TemplateFault };
export { writeGoYaml } from "./values";

interface Scope {
  inputs: ValueMap;
  dot: Value;
  /** A block has its own map, and shares the cells of the variables around it. */
  variables: Map<string, { value: Value }>;
}

function readField(holder: Value, key: string): Value {
  if (!isValueMap(holder)) throw new TemplateFault(`its template reads \`${key}\` of something that is not a map`);
  if (!Object.hasOwn(holder, key)) throw new TemplateFault(`its template reads \`${key}\`, which an input lacks`, key);
  return holder[key] ?? null;
}

const CONSTANTS = new Map<string, Value>([
  ["true", true],
  ["false", false],
  ["nil", null],
]);

/** Undefined for the name of a function. */
function readWord(word: string, scope: Scope): Value | undefined {
  if (word === "inputs") return scope.inputs;
  if (word === ".") return scope.dot;
  if (word.startsWith("`")) return word.slice(1, -1);
  if (/^"(?:\\["\\nt]|[^\\\p{Cc}])*"$/u.test(word)) return JSON.parse(word) as string;
  if (/^-?(?:0|[1-9]\d*)$/.test(word)) return BigInt(word);
  if (/^-?\d+\.\d+$/.test(word)) return Number(word);
  if (/^[A-Za-z]/.test(word)) return CONSTANTS.get(word);
  const variable = scope.variables.get(word);
  if (!variable) throw new TemplateFault("its template has syntax that is not read");
  return variable.value;
}

function evaluateOperand({ head, fields }: Operand, scope: Scope): Value {
  const start = typeof head === "string" ? readWord(head, scope) : evaluatePipeline(head, scope);
  return fields.reduce(readField, start === undefined ? callFunction(head as string, []) : start);
}

/** `piped` holds the result of the command before, if there is one. */
function evaluateCommand([first, ...rest]: Operand[], piped: Value[], scope: Scope): Value {
  if (!first) throw new TemplateFault("its template has an empty command");
  const { head } = first;
  if (rest.length + piped.length === 0) return evaluateOperand(first, scope);
  if (typeof head !== "string" || !/^[A-Za-z]/.test(head))
    throw new TemplateFault("its template gives arguments to something that is not a function");
  if (head !== "and" && head !== "or")
    return callFunction(head, [...rest.map((operand) => evaluateOperand(operand, scope)), ...piped]);
  // These stop at the first argument that decides, so a later one may read a key that is absent.
  let value: Value = null;
  for (const operand of rest) {
    value = evaluateOperand(operand, scope);
    if (isTrue(value) === (head === "or")) return value;
  }
  return piped.length > 0 ? (piped[0] ?? null) : value;
}

function evaluateCommands({ commands }: Pipeline, scope: Scope): Value {
  return commands.reduce<Value[]>((piped, command) => [evaluateCommand(command, piped, scope)], [])[0] ?? null;
}

function assign({ declares }: Pipeline, name: string, value: Value, { variables }: Scope): void {
  const cell = declares ? undefined : variables.get(name);
  if (cell) cell.value = value;
  else variables.set(name, { value });
}

function evaluatePipeline(pipeline: Pipeline, scope: Scope): Value {
  const value = evaluateCommands(pipeline, scope);
  for (const name of pipeline.variables) assign(pipeline, name, value, scope);
  return value;
}

function listEntries(value: Value): [Value, Value][] {
  if (Array.isArray(value)) return value.map((item, index) => [BigInt(index), item]);
  if (value === null || isValueMap(value)) return sortedEntries(value ?? {});
  throw new TemplateFault("its template has a `range` over something that is neither a list nor a map");
}

function renderBlock({ type, pipeline, body, otherwise }: Block, outer: Scope): string {
  const scope = { ...outer, variables: new Map(outer.variables) };
  if (type !== "range") {
    const value = evaluatePipeline(pipeline, scope);
    if (!isTrue(value)) return renderNodes(otherwise, scope);
    return renderNodes(body, type === "with" ? { ...scope, dot: value } : scope);
  }
  const entries = listEntries(evaluateCommands(pipeline, scope));
  if (entries.length === 0) return renderNodes(otherwise, scope);
  const turns = entries.map((entry) => {
    const turn = { ...scope, dot: entry[1], variables: new Map(scope.variables) };
    const given = entry.slice(-pipeline.variables.length);
    for (const [index, name] of pipeline.variables.entries()) assign(pipeline, name, given[index] ?? null, turn);
    return renderNodes(body, turn);
  });
  return turns.join("");
}

function renderNodes(nodes: TemplateNode[], scope: Scope): string {
  const texts = nodes.map((node) => {
    if (node.type === "text") return node.text;
    if (node.type !== "print") return renderBlock(node, scope);
    const value = evaluatePipeline(node.pipeline, scope);
    return node.pipeline.variables.length > 0 ? "" : printValue(value);
  });
  return texts.join("");
}

/** The text that the Flux Operator makes of a template and one set of inputs. Throws a TemplateFault. */
export function renderTemplate(template: string, inputs: ValueMap): string {
  return renderNodes(parseTemplate(template), { inputs, dot: null, variables: new Map() });
}
