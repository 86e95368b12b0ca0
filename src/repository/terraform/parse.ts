import { readFileSync } from "node:fs";
import type { Node, Parser } from "web-tree-sitter";
import { wasmPaths } from "../../base/assets";
import { located, startOf, type Position } from "../../base/located";
import { childrenOf, expressionOf, positionOf, TooDeep, type HclSource } from "./parse-expression";
import type { Attribute, Block, Body, HclFile } from "./syntax";

/** Never throws: a fault is the result's `problem`. */
export type HclParser = (file: string, text: string) => HclFile;

const MAX_DEPTH = 200;

let loading: Promise<Parser> | undefined;

async function load(): Promise<Parser> {
  const { Language, Parser } = await import("web-tree-sitter");
  const { runtime, grammar } = wasmPaths();
  await Parser.init({ wasmBinary: readFileSync(runtime) });
  return new Parser().setLanguage(await Language.load(readFileSync(grammar)));
}

export async function loadHclParser(): Promise<HclParser> {
  const parser = await (loading ??= load());
  return (file, text) => {
    const tree = parser.parse(text);
    if (!tree) return unreadable(startOf(file), "the HCL parser gave up on this file");
    try {
      return fileOf({ file, text, depthLeft: MAX_DEPTH }, tree.rootNode);
    } catch (error) {
      if (error instanceof TooDeep) return unreadable(error.at, `nesting is deeper than the limit of ${MAX_DEPTH}`);
      throw error;
    } finally {
      tree.delete();
    }
  };
}

const FIX = "Run `terraform validate` in this folder for the details.";

function unreadable(at: Position, message: string): HclFile {
  return { attributes: new Map(), blocks: [], problem: located(at, message, FIX) };
}

function fileOf(source: HclSource, root: Node): HclFile {
  const items = childrenOf(root)
    .flatMap((node) => (node.type === "body" ? childrenOf(node) : []))
    // Error recovery can lift a nested attribute to the top, so a faulty file keeps only its whole blocks.
    .filter((node) => !root.hasError || (node.type === "block" && !node.hasError));
  const problem = root.hasError ? located(positionOf(source, firstFault(root)), "not valid HCL", FIX) : undefined;
  return { ...bodyOf(source, items), problem };
}

function firstFault(root: Node): Node {
  let node = root;
  for (let next: Node | undefined = root; next && !node.isError; next = node.children.find((one) => one.hasError)) {
    node = next;
  }
  return node;
}

function bodyOf(source: HclSource, items: Node[]): Body {
  const body: Body = { attributes: new Map(), blocks: [] };
  for (const item of items) {
    const [name, ...rest] = childrenOf(item);
    if (!name || !rest[0]) continue;
    if (item.type === "attribute") body.attributes.set(name.text, attributeOf(source, name, rest[0]));
    else body.blocks.push(blockOf(source, name, rest));
  }
  return body;
}

function attributeOf(source: HclSource, name: Node, node: Node): Attribute {
  const value = expressionOf(source, node);
  const at = positionOf(source, name);
  const written = source.text.slice(node.startIndex, node.endIndex);
  return { value, written, at, quoted: value.kind === "literal" ? value.quoted : undefined };
}

function blockOf(source: HclSource, type: Node, rest: Node[]): Block {
  if (source.depthLeft === 0) throw new TooDeep(positionOf(source, type));
  const labels = rest.flatMap((node) =>
    node.type === "string_lit" ? node.text.slice(1, -1) : node.type === "identifier" ? node.text : [],
  );
  const items = rest.flatMap((node) => (node.type === "body" ? childrenOf(node) : []));
  const body = bodyOf({ ...source, depthLeft: source.depthLeft - 1 }, items);
  return { type: type.text, labels, at: positionOf(source, type), ...body };
}
