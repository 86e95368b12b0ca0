import type { Node } from "web-tree-sitter";
import type { Position } from "../../base/located";
import type { Entry, Expression } from "./syntax";

export interface HclSource {
  file: string;
  text: string;
  depthLeft: number;
}

export class TooDeep extends Error {
  readonly at: Position;

  constructor(at: Position) {
    super("nesting is too deep");
    this.at = at;
  }
}

const UNSUPPORTED: Expression = { kind: "unsupported" };
const literal = (value: string | number | boolean | null): Expression => ({ kind: "literal", value });

export function positionOf({ file }: HclSource, node: Node): Position {
  return { file, line: node.startPosition.row + 1, column: node.startPosition.column + 1 };
}

export function childrenOf(node: Node): Node[] {
  return node.namedChildren.filter((child) => child.type !== "comment");
}

function deeper(source: HclSource, node: Node): HclSource {
  if (source.depthLeft === 0) throw new TooDeep(positionOf(source, node));
  return { ...source, depthLeft: source.depthLeft - 1 };
}

export function expressionOf(source: HclSource, node: Node | undefined): Expression {
  if (!node) return UNSUPPORTED;
  const expression = termOf(deeper(source, node), childrenOf(node));
  if (expression.kind === "literal" && typeof expression.value === "string" && source.text[node.startIndex] === '"') {
    const [start, end] = [node.startIndex + 1, node.endIndex - 1];
    return { ...expression, quoted: { value: expression.value, start, end, at: positionOf(source, node) } };
  }
  // Where we cannot follow an expression, its text still tells whether it has changed.
  if (expression.kind !== "unsupported" && expression.kind !== "for") return expression;
  return {
    ...expression,
    text: stripLayout(source, node),
    reads: node.descendantsOfType("variable_expr").map(readName),
  };
}

function readName(node: Node): Expression {
  const name: Expression = { kind: "name", name: node.text };
  const step = node.nextNamedSibling;
  const key = step?.type === "get_attr" ? childrenOf(step)[0]?.text : undefined;
  return key === undefined ? name : { kind: "index", target: name, key: literal(key) };
}

/** Spaces count only inside strings and heredocs. */
function stripLayout({ text }: HclSource, node: Node): string {
  const tighten = (code: string): string =>
    code
      .replace(/\s+/g, " ")
      .replace(/, ?(?=[\])}])/g, "")
      .replace(/ ?([[\](){}]) ?/g, "$1")
      .replace(/ ?(=>|[=!<>]=|[=:?]) ?/g, " $1 ")
      .replace(/ ?, ?/g, ", ");
  let [result, code, from] = ["", "", node.startIndex];
  for (const part of node.descendantsOfType(["comment", "string_lit", "quoted_template", "heredoc_template"])) {
    if (part.startIndex < from) continue;
    code += `${text.slice(from, part.startIndex)}${part.type === "comment" ? " " : ""}`;
    from = part.endIndex;
    if (part.type === "comment") continue;
    result += tighten(code) + dedentHeredoc(text.slice(part.startIndex, from).replaceAll("\r\n", "\n"));
    code = "";
  }
  return result + tighten(code + text.slice(from, node.endIndex));
}

/** Terraform takes the common indentation off the lines of a `<<-` heredoc. */
function dedentHeredoc(written: string): string {
  if (!written.startsWith("<<-")) return written;
  const [opening = "", ...lines] = written.split("\n");
  const closing = lines.pop()?.trim() ?? "";
  const indent = lines.reduce((least, line) => (line.trim() ? Math.min(least, line.search(/\S/)) : least), Infinity);
  return [opening, ...lines.map((line) => line.slice(indent)), closing].join("\n");
}

/** The grammar lays a term and the steps after it (`.name`, `[key]`) side by side. */
function termOf(outer: HclSource, [head, ...steps]: Node[]): Expression {
  let source = outer;
  let target = head ? primaryOf(source, head) : UNSUPPORTED;
  for (const step of steps) {
    source = deeper(source, step);
    const [inner] = childrenOf(step);
    if (step.type === "splat" || !inner) return UNSUPPORTED;
    const key =
      step.type === "get_attr"
        ? literal(inner.text)
        : inner.type === "legacy_index"
          ? literal(Number(inner.text.slice(1)))
          : expressionOf(source, childrenOf(inner)[0]);
    target = { kind: "index", target, key };
  }
  return target;
}

function primaryOf(source: HclSource, node: Node): Expression {
  const children = childrenOf(node);
  const expressions = (nodes: Node[]): Expression[] =>
    nodes.filter((child) => child.type === "expression").map((child) => expressionOf(source, child));
  switch (node.type) {
    case "expression":
      return expressionOf(source, node);
    case "literal_value":
    case "collection_value":
    case "template_expr":
    case "for_expr":
    case "operation":
      return termOf(source, children);
    case "numeric_lit":
      return Number.isFinite(Number(node.text)) ? literal(Number(node.text)) : UNSUPPORTED;
    case "bool_lit":
      return literal(node.text === "true");
    case "null_lit":
      return literal(null);
    case "string_lit":
    case "quoted_template":
      return templateOf(source, node, children);
    case "variable_expr":
      return { kind: "name", name: node.text };
    case "tuple":
      return { kind: "tuple", items: expressions(children) };
    case "object":
      return { kind: "object", entries: children.flatMap((child) => entryOf(source, child) ?? []) };
    case "function_call": {
      const args = children[1] ? childrenOf(children[1]) : [];
      const spread = args.at(-1)?.type === "ellipsis";
      return { kind: "call", name: children[0]?.text ?? "", args: expressions(args), spread };
    }
    case "conditional":
      return conditionalOf(expressions(children), children[0]?.firstChild?.type === "conditional");
    case "unary_operation":
    case "binary_operation":
      return operatorOf(deeper(source, node), node);
    case "for_tuple_expr":
    case "for_object_expr":
      return forOf(source, children, expressions(children));
    default:
      return UNSUPPORTED;
  }
}

function entryOf(source: HclSource, node: Node): Entry | undefined {
  const [keyNode, valueNode] = childrenOf(node);
  if (node.type !== "object_elem" || !keyNode) return undefined;
  const key = expressionOf(source, keyNode);
  const bare = key.kind === "name" && source.text[keyNode.startIndex] !== "(";
  return { key: bare ? literal(key.name) : key, value: expressionOf(source, valueNode), at: positionOf(source, node) };
}

/** The grammar groups `a ? b : c ? d : e` to the left, and HCL to the right. */
function conditionalOf([test, yes, no]: Expression[], chained: boolean): Expression {
  if (!test || !yes || !no) return UNSUPPORTED;
  if (!chained || test.kind !== "conditional") return { kind: "conditional", test, yes, no };
  return { ...test, no: conditionalOf([test.no, yes, no], true) };
}

function operatorOf(source: HclSource, node: Node): Expression {
  const parts = node.children.filter((child) => !["comment", "(", ")"].includes(child.type));
  const split = parts.findIndex((child) => !child.isNamed);
  const operands = [parts.slice(0, split), parts.slice(split + 1)].filter((side) => side.length > 0);
  return { kind: "operator", operator: parts[split]?.type ?? "", operands: operands.map((one) => termOf(source, one)) };
}

function forOf(source: HclSource, children: Node[], results: Expression[]): Expression {
  const inside = (type: string): Node[] => children.flatMap((child) => (child.type === type ? childrenOf(child) : []));
  const intro = inside("for_intro");
  const names = intro.filter((child) => child.type === "identifier").map((child) => child.text);
  const [test] = inside("for_cond");
  const [valueName, value] = [names.pop(), results.pop()];
  if (!valueName || !value || children.some((child) => child.type === "ellipsis")) return UNSUPPORTED;
  const collection = expressionOf(source, intro.at(-1));
  const condition = test && expressionOf(source, test);
  return { kind: "for", keyName: names[0], valueName, collection, key: results[0], value, test: condition };
}

/** Takes the text between interpolations from the source, because the grammar drops some spaces there. */
function templateOf(source: HclSource, node: Node, children: Node[]): Expression {
  const parts: Expression[] = [];
  let from = node.startIndex + 1;
  const textUpTo = (end: number): void => {
    if (end > from) parts.push(literal(unescaped(source.text.slice(from, end))));
  };
  for (const child of children) {
    if (child.type === "template_directive") return UNSUPPORTED;
    if (child.type !== "template_interpolation") continue;
    const inner = childrenOf(child);
    if (inner.some((one) => one.type === "strip_marker")) return UNSUPPORTED;
    textUpTo(source.text.indexOf("${", child.startIndex));
    parts.push(
      expressionOf(
        source,
        inner.find((one) => one.type === "expression"),
      ),
    );
    from = child.endIndex;
  }
  textUpTo(node.endIndex - 1);
  return parts.length > 1 ? { kind: "template", parts } : (parts[0] ?? literal(""));
}

const ESCAPES: Record<string, string> = { n: "\n", r: "\r", t: "\t" };

function unescaped(text: string): string {
  return text.replace(
    /\\(u[\da-fA-F]{4}|U00(?:0[\da-fA-F]|10)[\da-fA-F]{4}|.)|\$\$\{|%%\{/g,
    (whole, code?: string) => {
      if (code === undefined) return whole.slice(1);
      return code.length > 1 ? String.fromCodePoint(parseInt(code.slice(1), 16)) : (ESCAPES[code] ?? code);
    },
  );
}
