// Finds one chart's entries in a YAML index without parsing the rest, which would take seconds and hundreds of MiB.
// It rests on one rule of YAML: whatever a key's value holds, its lines are indented deeper than the key, apart from
// comments and the dashes of a list. Every function gives undefined for text that it is not sure of.
import type { ChartVersion } from "./chart";

/** For each indent, a pattern that matches the line break before each line of content that is indented no further. */
function linesWithin(butNot: (indent: number) => string): (indent: number) => RegExp {
  const patterns = new Map<number, RegExp>();
  return (indent) => {
    const pattern = patterns.get(indent) ?? new RegExp(`\\n {0,${indent}}(?=[^ \\r\\n#])${butNot(indent)}`, "g");
    patterns.set(indent, pattern);
    pattern.lastIndex = 0;
    return pattern;
  };
}

const itemLines = linesWithin(() => "");
const keyLines = linesWithin((indent) => `(?!(?<=\\n {${indent}})-[ \\r\\n])`);
/** Other keys are passed over inside the pattern, which is several times quicker than visiting each. */
const wantedLines = linesWithin(
  (indent) => `(?!(?<=\\n {${indent}})(?:-[ \\r\\n]|(?!(?:version|created|kubeVersion|deprecated):)\\w+:[ \\r\\n]))`,
);

const KEY = /(?:(\w[\w.+/-]*)|"([\w.+/-]+)"|'([\w.+/-]+)'):(?=[ \r\n]|$)/y;
const BLANK = /(?: +#[^\n]*| *\r?)(?=\n|$)/y;
const FIRST_CONTENT = /\n( *)[^ \r\n#]/;

function matchAt(pattern: RegExp, text: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(text);
}

/** Each key of a block map with the text after its colon, and the text after the map. `text` starts with a line break. */
function splitMap(text: string, indent: number): { values: Map<string, string>; rest: string } | undefined {
  const lines = keyLines(indent);
  const values = new Map<string, string>();
  let line = lines.exec(text);
  if (FIRST_CONTENT.test(text.slice(0, line?.index))) return undefined;
  while (line?.[0].length === indent + 1) {
    const key = matchAt(KEY, text, lines.lastIndex);
    const name = key && (key[1] ?? key[2] ?? key[3]);
    if (!name || values.has(name)) return undefined;
    line = lines.exec(text);
    values.set(name, text.slice(KEY.lastIndex, line?.index));
  }
  return { values, rest: line ? text.slice(line.index) : "" };
}

const isBlock = (value: string): boolean => matchAt(BLANK, value, 0) !== null;
const indentOf = (block: string): number => FIRST_CONTENT.exec(block)?.[1]?.length ?? 0;

/** The text of each chart's list, by the chart's name. */
export function scanCharts(index: string): Map<string, string> | undefined {
  const start = /^(?:\xEF\xBB\xBF)?(?:(?:#[^\n]*|\r?)\n){0,100}(?:--- *\r?\n)?/.exec(index)?.[0].length ?? 0;
  // Each piece stops short of its last line break, the last piece too.
  const text = index.slice(start, index.endsWith("\n") ? -1 : undefined);
  const key = /(?:^|\n)(["']?)entries\1:/.exec(text);
  if (!key) return undefined;
  const head = text.slice(0, key.index + key[0].length);
  const entries = text.slice(head.length);
  const charts = isBlock(entries) && indentOf(entries) > 0 ? splitMap(entries, indentOf(entries)) : undefined;
  // Without the charts, what is left has to be a map in which `entries` holds nothing more.
  const left = charts && splitMap(`\n${head}${charts.rest}`, 0)?.values.get("entries");
  return left === "" ? charts?.values : undefined;
}

/** The text of each entry in a chart's list: a YAML list of one item. */
export function scanEntries(list: string): string[] | undefined {
  if (!isBlock(list)) return undefined;
  const indent = indentOf(list);
  const lines = itemLines(indent);
  const entries: string[] = [];
  for (let line = lines.exec(list); line;) {
    const { index } = line;
    if (line[0].length !== indent + 1 || !/^-(\s|$)/.test(list.slice(lines.lastIndex, lines.lastIndex + 2))) return;
    line = lines.exec(list);
    entries.push(list.slice(index, line?.index));
  }
  return entries;
}

/** One line of ASCII with no escape, comment or anchor. */
const SCALAR = /^ +(?:"([ !#-[\]-~]*)"|'([ -&(-~]*)'|([\w^<=~](?:[\w.+*^<>=~|,-]|[ :](?=[\w<>=|^~-]))*)) *\r?$/;
/** Plain scalars that YAML may read as something other than text. */
const NOT_TEXT = /^(?:null|true|false|~|0[xo].*|\d+(?:\.\d*)?(?:e[-+]?\d+)?)$/i;

function readScalar(value: string): string | undefined {
  const [, double, single, plain] = SCALAR.exec(value) ?? [];
  return double ?? single ?? (plain === undefined || NOT_TEXT.test(plain) ? undefined : plain);
}

/** What a lookup needs from an entry, when that is written in the plainest way. */
export function scanVersion(entry: string): ChartVersion | undefined {
  const dash = /^\n *- +(?=[\w"'])/.exec(entry)?.[0];
  if (!dash) return undefined;
  const indent = dash.length - 1;
  const fields = `\n${" ".repeat(indent)}${entry.slice(dash.length)}`;
  const lines = wantedLines(indent);
  const found: ChartVersion = { version: "", created: undefined, kubeVersion: undefined, deprecated: false };
  for (let line = lines.exec(fields); line; line = lines.exec(fields)) {
    const name = line[0].length === dash.length ? matchAt(KEY, fields, lines.lastIndex)?.[1] : undefined;
    if (name === undefined) return undefined;
    const end = fields.indexOf("\n", KEY.lastIndex);
    const value = fields.slice(KEY.lastIndex, end < 0 ? undefined : end);
    // The value may go on below, unless the next key follows at once.
    if (end >= 0 && end + 1 < fields.length && !/^\n *\w$/.test(fields.slice(end, end + indent + 2))) return undefined;
    if (name === "deprecated" && /^ +(true|false) *\r?$/.test(value)) found.deprecated = value.includes("true");
    else if (name === "version" || name === "created" || name === "kubeVersion") {
      const text = readScalar(value);
      if (!text) return undefined;
      found[name] = text;
    } else return undefined;
  }
  return found.version ? found : undefined;
}
