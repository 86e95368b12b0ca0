import { Document, isMap, isScalar, isSeq, Pair, Scalar, visit, YAMLMap, YAMLSeq, type Node } from "yaml";
import type { KeyPath } from "../../../base/data";
import type { DraftSetting } from "./draft";

const WIDTH = 118;
const LONGEST_INLINE_LIST = 70;

/** Text from the user's file must not be able to end a comment. */
const oneLine = (text: string): string => text.replace(/[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\uFEFF\uFFFE\uFFFF]+/gu, " ");

/** A paragraph as comment lines. `hanging` indents all but the first. */
export function commented(text: string, hanging = ""): string {
  const lines: string[] = [];
  for (const word of oneLine(text).split(" ")) {
    const last = lines.at(-1);
    if (last !== undefined && last.length + word.length < WIDTH) lines[lines.length - 1] = `${last} ${word}`;
    else lines.push(last === undefined ? `# ${word}` : `# ${hanging}${word}`);
  }
  return lines.join("\n");
}

/** The settings as YAML, and the path at which each one ended up. */
export function writeSettings(settings: DraftSetting[]): { text: string; paths: KeyPath[] } {
  const document = new Document(new YAMLMap());
  const children = new Map<Node, Map<string, Node>>();

  function child(parent: YAMLMap, key: string, make: () => Node): Node {
    const known = children.get(parent) ?? new Map<string, Node>();
    children.set(parent, known);
    const node = known.get(key) ?? make();
    if (!known.has(key)) parent.items.push(new Pair(new Scalar(key), node));
    known.set(key, node);
    return node;
  }

  const paths = settings.map(({ path, value, item, comment }): KeyPath => {
    const parent = path
      .slice(0, -1)
      .reduce((map, key) => child(map, key, () => new YAMLMap()) as YAMLMap, document.contents as YAMLMap);
    const node: Node = document.createNode(value ?? {}, { aliasDuplicateObjects: false });
    if (comment) node.comment = ` ${oneLine(comment)}`;
    const placed = child(parent, path.at(-1) ?? "", () => (item ? new YAMLSeq() : node));
    return item && isSeq(placed) ? [...path, placed.items.push(node) - 1] : path;
  });

  visit(document, (_key, node) => {
    if (isMap(node)) node.flow = node.items.length === 0;
    if (!isSeq(node)) return;
    const inline = node.items.map((one) => (isScalar(one) ? String(one.value) : " ")).join(",");
    node.flow = inline.length <= LONGEST_INLINE_LIST && !/[\s:]/.test(inline);
  });
  return { text: document.toString({ lineWidth: 0, flowCollectionPadding: false, doubleQuotedAsJSON: true }), paths };
}
