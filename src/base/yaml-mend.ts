// Helm, kustomize and Flux read YAML with Go's parsers, which take some text that our parsers refuse. This rewrites such
// text so that it means the same to them. No line moves.
import { parseEvents, YAMLException, type Event } from "js-yaml";
import { visit, type Document, type Range } from "yaml";
import { groupBy } from "./data";
import { withLineFeeds } from "./encoding";
import { countLines } from "./line-starts";
import { MANIFEST_LIMITS, MiB } from "./yaml-limits";

/** Lines and columns count from 0, in the text as the edits before this one left it. */
interface Edit {
  line: number;
  column: number;
  removed: number;
  added: string;
}

/** Each place to mend costs a parse of the text before it. */
const MOST_PARSED = 32 * MiB;

const indent = (line: number): Edit => ({ line, column: 0, removed: 0, added: " ".repeat(64) });

function applyEdits(text: string, edits: Edit[]): string {
  const lines = text.split("\n");
  for (const { line, column, removed, added } of edits) {
    const old = lines[line] ?? "";
    lines[line] = old.slice(0, column) + added + old.slice(column + removed);
  }
  return lines.join("\n");
}

function tryParsing(text: string): Event[] | YAMLException {
  try {
    return parseEvents(text, { maxDepth: MANIFEST_LIMITS.depth });
  } catch (error) {
    if (error instanceof YAMLException) return error;
    throw error;
  }
}

/** Indentation means nothing between brackets or quotes. When all lines are indented, the first one after them is a fault. */
function indentUntilClosed(text: string, first: number): Edit[] {
  const rest = Array.from({ length: text.split("\n").length - first }, (_, index) => indent(first + index));
  const result = tryParsing(applyEdits(text, rest));
  return result instanceof YAMLException ? rest.slice(0, Math.max(1, (result.mark?.line ?? 0) - first)) : rest;
}

function findEdits(text: string, { reason, mark }: YAMLException): Edit[] {
  if (!mark || mark.position >= text.length) return [];
  const { position, line } = mark;
  const before = text.slice(text.lastIndexOf("\n", position - 1) + 1, position);
  const [column, sign = ""] = [before.length, text[position]];
  if (reason === "deficient indentation" && before.trim() === "")
    return "]}".includes(sign) ? [indent(line)] : indentUntilClosed(text, line);
  if (reason === "unknown escape sequence" && sign === "'") return [{ line, column, removed: 1, added: "x27" }];
  return sign === "#" && /\S$/.test(before) ? [{ line, column, removed: 0, added: " " }] : [];
}

export interface MendedYaml {
  text: string;
  events: Event[];
  edits: Edit[];
}

/** Undefined when the text is not YAML for another reason. */
export function mendYaml(written: string): MendedYaml | undefined {
  let edits: Edit[] = [];
  for (let text = withLineFeeds(written), parsed = 0; parsed < MOST_PARSED;) {
    const result = tryParsing(text);
    if (!(result instanceof YAMLException)) return { text, events: result, edits };
    const more = findEdits(text, result);
    if (more.length === 0) break;
    parsed += result.mark?.position ?? 0;
    [text, edits] = [applyEdits(text, more), edits.concat(more)];
  }
  return undefined;
}

/** Returns where an offset in the mended text is in the written one. */
function mapOffsets(written: string, mended: string, edits: Edit[]): (offset: number) => number {
  const [before, after, byLine] = [countLines(written), countLines(mended), groupBy(edits, ({ line }) => line)];
  const undo = (here: number, { column, removed, added }: Edit): number =>
    Math.max(Math.min(here, column), here + removed - added.length);
  return (offset) => {
    const { line, col } = after.linePos(offset);
    return (before.lineStarts[line - 1] ?? 0) + (byLine.get(line - 1) ?? []).reduceRight(undo, col - 1);
  };
}

const hasErrors = (documents: Document.Parsed[]): boolean => documents.some(({ errors }) => errors.length > 0);

/**
 * The documents that `parse` makes of a text, mended if need be, with the ranges that they have in it as it is written.
 * When mending does not help, they are those of the written text, with its errors.
 */
export function parseLeniently(saved: string, parse: (text: string) => Document.Parsed[]): Document.Parsed[] {
  const written = withLineFeeds(saved);
  const asWritten = parse(written);
  const mended = hasErrors(asWritten) ? mendYaml(written) : undefined;
  if (!mended) return asWritten;
  const asMended = mended.edits.length > 0 ? parse(mended.text) : asWritten;
  // Between brackets, `yaml` also refuses a comment that starts its line.
  const lines = countLines(mended.text);
  const comments = asMended
    .flatMap(({ errors }) => errors.map(({ pos: [start] }) => start))
    .filter((start) => mended.text.startsWith("\n#", start - 1))
    .map((start) => indent(lines.linePos(start).line - 1));
  const text = applyEdits(mended.text, comments);
  const documents = comments.length > 0 ? parse(text) : asMended;
  if (hasErrors(documents)) return asWritten;
  const locate = mapOffsets(written, text, [...mended.edits, ...comments]);
  const relocate = (part: { range?: Range | null }): void => {
    part.range &&= part.range.map(locate) as Range;
  };
  for (const document of documents) {
    relocate(document);
    visit(document, { Node: (_key, node) => relocate(node) });
  }
  return documents;
}
