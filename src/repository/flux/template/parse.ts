// Go templates between `<<` and `>>`, as a ResourceSet holds them.

/** A template that gives no text. `missingKey` is set when Go fails on it too; else it may only be beyond us. */
export class TemplateFault extends Error {
  readonly missingKey: string | undefined;

  constructor(message: string, missingKey?: string) {
    super(message);
    this.missingKey = missingKey;
  }
}

/** A literal, a variable, `.` or a function's name; or a pipeline in brackets. The `fields` follow it. */
export interface Operand {
  head: string | Pipeline;
  fields: string[];
}

export interface Pipeline {
  /** The variables that get its value. */
  variables: string[];
  declares: boolean;
  commands: Operand[][];
}

export interface Block {
  type: "if" | "with" | "range";
  pipeline: Pipeline;
  body: TemplateNode[];
  otherwise: TemplateNode[];
}

export type TemplateNode = { type: "text"; text: string } | { type: "print"; pipeline: Pipeline } | Block;

const STRING = String.raw`"(?:\\.|[^"\\])*"|\x60[^\x60]*\x60`;
const ACTION = new RegExp(String.raw`<<(-\s)?(/\*.*?\*/|(?:${STRING}|[^"\x60])*?)(\s-)?>>`, "s");
const TOKEN = new RegExp(String.raw`${STRING}|-?\d[\w.]*|(?:\$\w*|\w+|\)|(?=\.\w))(?:\.\w+)*|:=|\S`, "gs");

const refuseSyntax = (text: string): TemplateFault => new TemplateFault(`its template has ${text}, which is not read`);

function parseOperand(token: string, tokens: string[]): Operand {
  if (/^["`\d-]/.test(token) || token === ".") return { head: token, fields: [] };
  if (token !== "(") {
    const [head, ...fields] = token.split(".");
    return { head: head || ".", fields };
  }
  const head = parsePipeline(tokens);
  const closing = tokens.shift();
  if (!closing) throw refuseSyntax("an open bracket");
  return { head, fields: closing.split(".").slice(1) };
}

/** Takes its tokens off the list, up to a closing bracket. */
function parsePipeline(tokens: string[]): Pipeline {
  const sign = tokens.findIndex((token) => !/^(?:\$\w+|,)$/.test(token));
  const declares = tokens[sign] === ":=";
  const assigned = declares || tokens[sign] === "=" ? tokens.splice(0, sign + 1) : [];
  const commands: Operand[][] = [[]];
  while (tokens.length > 0 && !tokens[0]?.startsWith(")")) {
    const token = tokens.shift() ?? "";
    if (token === "|") commands.push([]);
    else commands.at(-1)?.push(parseOperand(token, tokens));
  }
  return { variables: assigned.filter((token) => token.startsWith("$")), declares, commands };
}

function parseWhole(tokens: string[]): Pipeline {
  const pipeline = parsePipeline(tokens);
  if (tokens.length > 0) throw refuseSyntax("a stray bracket");
  return pipeline;
}

const isBlockType = (word: string | undefined): word is Block["type"] => /^(?:if|with|range)$/.test(word ?? "");

/** Throws a TemplateFault. */
export function parseTemplate(template: string): TemplateNode[] {
  const top: TemplateNode[] = [];
  const open: { block: Block; outer: TemplateNode[] }[] = [];
  let nodes = top;
  const pieces = template.split(ACTION) as (string | undefined)[];

  function startBlock(type: Block["type"], tokens: string[], outer: TemplateNode[]): void {
    const block: Block = { type, pipeline: parseWhole(tokens), body: [], otherwise: [] };
    nodes.push(block);
    open.push({ block, outer });
    nodes = block.body;
  }

  for (let index = 0; index < pieces.length; index += 4) {
    const [before = "", trimsBefore, action] = pieces.slice(index, index + 3);
    if (before.includes("<<")) throw refuseSyntax("a `<<` without its end");
    const text = index > 0 && pieces[index - 1] ? before.trimStart() : before;
    nodes.push({ type: "text", text: trimsBefore ? text.trimEnd() : text });
    if (action === undefined || action.startsWith("/*")) continue;
    const tokens = [...(action.match(TOKEN) ?? [])];
    const [word, next] = tokens;
    if (isBlockType(word)) startBlock(word, tokens.slice(1), nodes);
    else if (word === "else" || word === "end") {
      const current = open.pop();
      if (!current) throw refuseSyntax(`a stray \`${word}\``);
      nodes = word === "end" ? current.outer : current.block.otherwise;
      // One `end` closes a whole chain of `else if`.
      if (word === "else" && isBlockType(next)) startBlock(next, tokens.slice(2), current.outer);
      else if (word === "else") open.push(current);
    } else nodes.push({ type: "print", pipeline: parseWhole(tokens) });
  }
  if (open.length > 0) throw refuseSyntax("a block without its `end`");
  return top;
}
