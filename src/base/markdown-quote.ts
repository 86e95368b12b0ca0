// Quotes other people's Markdown. It is parsed as GitHub would show it, HTML included, and written anew without HTML.
import type { Nodes as HtmlNode } from "hast";
import { raw } from "hast-util-raw";
import { toMdast } from "hast-util-to-mdast";
import type { Nodes, Root, RootContent } from "mdast";
import { fromMarkdown } from "mdast-util-from-markdown";
import { gfmFromMarkdown, gfmToMarkdown } from "mdast-util-gfm";
import { toHast } from "mdast-util-to-hast";
import { toMarkdown } from "mdast-util-to-markdown";
import { gfm } from "micromark-extension-gfm";
import { defuseAddress, defuseReferences, formatCodeBlock } from "./markdown";
import { printable } from "./terminal";

const LONGEST_QUOTE = 8000;

const LAYOUT_TAG =
  /^<\/?(?:a|b|blockquote|br|center|code|d[dlt]|del|details|div|em|h[1-6r]|i|img|kbd|li|[ou]l|p|picture|pre|samp|source|span|strong|su[bp]|summary|table|t[dhrt]|tbody|tfoot|thead)[\s/>]/i;

/** A placeholder such as `<name>`, or a comment that never ends, would vanish as HTML, so it becomes text. */
function escapeStrayTags(node: Nodes): void {
  if ("children" in node) node.children.forEach(escapeStrayTags);
  if (node.type !== "html") return;
  node.value = node.value.replace(/<!--[^]*?-->|<[^<>]*>|</g, (tag) => {
    if (/^<!--[^]*-->$/.test(tag)) return "";
    return LAYOUT_TAG.test(tag) ? tag : tag.replace("<", "&lt;");
  });
}

const BLOCK = /^(?:blockquote|center|d[dlt]|details|div|h[1-6r]|li|[ou]l|p|pre|section|summary|table)$/;
const HOLDS_ONE_LINE = /^(?:a|b|code|del|em|h[1-6]|i|kbd|samp|span|strong|su[bp]|table|t[dhr]|tbody|tfoot|thead)$/;

/** Markdown has no block inside emphasis, a heading or a table, so those give way. Returns whether it met a block. */
function freeBlocks(node: HtmlNode): boolean {
  const holdsBlock = "children" in node && node.children.map(freeBlocks).includes(true);
  if (node.type !== "element") return holdsBlock;
  if (holdsBlock && HOLDS_ONE_LINE.test(node.tagName)) node.tagName = "div";
  return holdsBlock || BLOCK.test(node.tagName);
}

/** A reference can be split over neighbouring pieces of text, so they are joined before it is looked for. */
function defuseChildren(children: RootContent[]): RootContent[] {
  const joined: RootContent[] = [];
  for (const child of children.flatMap(defuseNode)) {
    const last = joined.at(-1);
    if (child.type === "text" && last?.type === "text") last.value += child.value;
    else joined.push(child);
  }
  return joined.map((child) => (child.type === "text" ? { ...child, value: defuseReferences(child.value) } : child));
}

function defuseNode(node: RootContent): RootContent[] {
  // An image would tell its server who reads the pull request, so it becomes a link.
  if (node.type === "image") {
    return defuseNode({ type: "link", url: node.url, children: [{ type: "text", value: node.alt || "image" }] });
  }
  if (!("children" in node)) return [node];
  const children = defuseChildren(node.children);
  if (node.type === "link") {
    // A relative address would lead into the reader's own repository.
    if (!/^https?:\/\//i.test(node.url)) return children;
    node.url = defuseAddress(node.url);
  }
  if (node.type === "heading") node.depth = node.depth < 5 ? 5 : 6;
  return [{ ...node, children } as RootContent];
}

function parseMarkdown(source: string): Root {
  return fromMarkdown(source, { extensions: [gfm()], mdastExtensions: [gfmFromMarkdown()] });
}

function isHarmless(node: Nodes): boolean {
  if (node.type === "text") return defuseReferences(node.value) === node.value;
  if (node.type === "link" && defuseAddress(node.url) !== node.url) return false;
  if (["html", "image", "definition", "footnoteDefinition"].includes(node.type)) return false;
  return !("children" in node) || node.children.every(isHarmless);
}

/** Not every tree survives being written, so the result is read back. It is undefined when that shows any harm. */
function rewriteMarkdown(source: string): string | undefined {
  try {
    const parsed = parseMarkdown(source);
    escapeStrayTags(parsed);
    const page = raw(toHast(parsed, { allowDangerousHtml: true }));
    freeBlocks(page);
    const children = defuseChildren((toMdast(page, { newlines: true }) as Root).children);
    const extensions = [gfmToMarkdown({ tablePipeAlign: false })];
    const markdown = printable(toMarkdown({ type: "root", children }, { bullet: "-", extensions }));
    return isHarmless(parseMarkdown(markdown)) ? markdown : undefined;
  } catch (error) {
    // The parsers recurse, and thousands of nested blocks overflow the stack.
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}

/** The result notifies nobody, leaves no backlink and loads no image. Its code is as it was written. */
export function quoteMarkdown(source: string): string {
  const whole = printable(source.replace(/\r\n?/g, "\n"));
  const isCut = whole.length > LONGEST_QUOTE;
  const lastBreak = whole.lastIndexOf("\n", LONGEST_QUOTE);
  const kept = isCut ? whole.slice(0, lastBreak > 0 ? lastBreak : LONGEST_QUOTE) : whole;
  const markdown = rewriteMarkdown(kept) ?? formatCodeBlock("text", [kept]);
  const lines = [...markdown.trimEnd().split("\n"), ...(isCut ? ["", "… The rest is cut to fit."] : [])];
  return lines.map((line) => (line ? `> ${line}` : ">")).join("\n");
}
