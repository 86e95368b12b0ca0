// Reads the plainest YAML, which most manifests are, several times quicker than a full parser: block maps and lists
// whose values fit on one line. Anything else, valid or not, gives undefined and is left to the parser.
import { dig, type Data, type DataMap, type KeyPath } from "../../base/data";

export interface PlainScalar {
  /** As typed, without quotes. */
  text: string;
  /** Where `text` starts. */
  offset: number;
  line: number;
  column: number;
  bare: boolean;
}

export interface PlainDocument {
  value: DataMap;
  scalarAt(path: KeyPath): PlainScalar | undefined;
}

type Block = DataMap | Data[];

const LINE =
  /( *)(- +)?(?:([A-Za-z_][\w./-]*):(?: +|(?=\r?\n|$)))?(?:"([ !#-[\]-~]*)"|'([ -&(-~]*)'|([\w./$](?:[!-9;-~]|:(?=[!-~])| (?=[\w$]))*))? *(?:(?<![^ \n])#[^\r\n]*)?(?:\r?\n|$)/y;
const DOCUMENT_START = /^(?:(?:#[^\r\n]*)?\r?\n){0,50}--- *\r?\n/;
/** What YAML may read as something other than text. */
const TYPED = /^(?:null|true|false|\.inf|\.nan|0[xo]\w+|\d*\.?\d*(?:e[-+]?\d+)?|\.\.\..*)$/i;
const MOST_DEPTH = 32;
const MOST_LENGTH = 100_000;

function typedValue(text: string): Data | undefined {
  if (!TYPED.test(text)) return text;
  if (text === "true" || text === "false") return text === "true";
  return /^\d+(\.\d+)?$/.test(text) ? Number(text) : undefined;
}

export function readPlain(text: string): PlainDocument | undefined {
  if (text.length > MOST_LENGTH) return undefined;
  const root: DataMap = {};
  const scalars = new Map<unknown, Map<string | number, PlainScalar>>();
  const open: { indent: number; block: Block }[] = [{ indent: 0, block: root }];
  /** A key whose value, if it has one, starts on a later line. */
  let waiting: { map: DataMap; key: string; indent: number } | undefined;
  const marker = DOCUMENT_START.exec(text)?.[0] ?? "";

  for (let start = marker.length, line = marker.split("\n").length; start < text.length; line++) {
    LINE.lastIndex = start;
    const match = LINE.exec(text);
    if (!match) return undefined;
    const [lineStart, indent, dash, key, bare] = [start, match[1]?.length ?? 0, match[2], match[3], match[6]];
    const typed = match[4] ?? match[5] ?? bare;
    start = LINE.lastIndex;
    if (key === undefined && (dash === undefined) !== (typed === undefined)) return undefined;
    if (key === undefined && dash === undefined) continue;

    if (waiting && (indent > waiting.indent || (dash && indent === waiting.indent))) {
      open.push({ indent, block: (waiting.map[waiting.key] = dash ? [] : {}) });
    }
    waiting = undefined;
    let top = open.at(-1);
    while (top && (top.indent > indent || (top.indent === indent && !dash && Array.isArray(top.block)))) {
      open.pop();
      top = open.at(-1);
    }
    if (top?.indent !== indent || Array.isArray(top.block) !== Boolean(dash) || open.length > MOST_DEPTH)
      return undefined;
    if (Array.isArray(top.block) && key !== undefined) {
      const item: DataMap = {};
      top.block.push(item);
      open.push((top = { indent: indent + (dash?.length ?? 0), block: item }));
    }

    const { block } = top;
    const value = bare === undefined ? (typed ?? null) : typedValue(bare);
    if (value === undefined) return undefined;
    if (Array.isArray(block)) block.push(value);
    // `in` also turns away names such as `__proto__`.
    else if (key === undefined || key in block || key.length > 1000) return undefined;
    else {
      block[key] = value;
      if (typed === undefined) waiting = { map: block, key, indent: top.indent };
    }
    if (typed === undefined) continue;
    let from = lineStart + indent + (dash?.length ?? 0) + (key === undefined ? 0 : key.length + 1);
    while (text[from] === " ") from++;
    const scalar = {
      text: typed,
      offset: bare ? from : from + 1,
      line,
      column: from - lineStart + 1,
      bare: Boolean(bare),
    };
    const own = scalars.get(block) ?? new Map<string | number, PlainScalar>();
    scalars.set(block, own.set(key ?? (block as Data[]).length - 1, scalar));
  }
  if (Object.keys(root).length === 0) return undefined;
  return { value: root, scalarAt: (path) => scalars.get(dig(root, ...path.slice(0, -1)))?.get(path.at(-1) ?? "") };
}
