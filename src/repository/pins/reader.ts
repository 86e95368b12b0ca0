import { isScalar } from "yaml";
import { startOf, type Position } from "../../base/located";
import type { Data, KeyPath } from "../../base/data";
import { parseYaml, type YamlDocument } from "../../base/yaml";
import type { Slot } from "./pin";
import { readPlain } from "./plain";

/** A YAML document that knows where in its file each scalar is, even when it is itself a string in another. */
export interface Reader {
  value: Data;
  at(path: KeyPath): Position;
  slot(path: KeyPath): Slot | undefined;
  /** The documents in the string at `path`, such as an inline patch. Throws an InputError when it is not YAML. */
  inner(path: KeyPath): Reader[];
}

/** Text that was parsed on its own, and the way from a place in it to a place in the file. */
interface Excerpt {
  text: string;
  offsetInFile(offset: number, length: number): number | undefined;
  positionInFile(at: Position): Position;
}

function occurrences(text: string, word: string): number[] {
  const found: number[] = [];
  for (let at = text.indexOf(word); word && at >= 0; at = text.indexOf(word, at + 1)) found.push(at);
  return found;
}

function lockAfter(text: string, end: number): string | undefined {
  const isMarked = /^["']?[ \t]*#[^\n]*"\$imagepolicy"/.test(text.slice(end, end + 80));
  return isMarked ? "Flux's image automation sets this version" : undefined;
}

function readerOf(document: YamlDocument, excerpt: Excerpt): Reader {
  const at = (path: KeyPath): Position => excerpt.positionInFile(document.at(path));

  /** A scalar's source, without the header line of a block scalar, whose comment may repeat the text. */
  function sourceOf(path: KeyPath): { start: number; end: number; bare: boolean; block: boolean } | undefined {
    const node = document.find(path)?.node;
    if (!isScalar(node) || !node.range) return undefined;
    const block = node.type === "BLOCK_LITERAL" || node.type === "BLOCK_FOLDED";
    const start = block ? excerpt.text.indexOf("\n", node.range[0]) + 1 : node.range[0];
    return { start, end: node.range[1], bare: node.type === "PLAIN", block };
  }

  return {
    value: document.value,
    at,
    slot(path) {
      const text = document.sourceAt(path)?.trim();
      const source = text ? sourceOf(path) : undefined;
      if (!text || !source) return undefined;
      const index = excerpt.text.slice(source.start, source.end).indexOf(text);
      const offset = index < 0 ? undefined : excerpt.offsetInFile(source.start + index, text.length);
      return { ...at(path), text, offset, bare: source.bare, locked: lockAfter(excerpt.text, source.end) };
    },
    inner(path) {
      const [text, source] = [document.sourceAt(path), sourceOf(path)];
      if (!text || !source) return [];
      const start = at(path);
      const nested: Excerpt = {
        text,
        // Indentation and escapes shift offsets, but the nth copy of a word stays the nth.
        offsetInFile(offset, length) {
          const word = text.slice(offset, offset + length);
          const inside = occurrences(text, word);
          const outside = occurrences(excerpt.text.slice(source.start, source.end), word);
          const index = inside.length === outside.length ? outside[inside.indexOf(offset)] : undefined;
          return index === undefined ? undefined : excerpt.offsetInFile(source.start + index, length);
        },
        positionInFile: ({ line, column }) => (source.block ? { ...start, line: start.line + line, column } : start),
      };
      return parseYaml(document.file, text).map((one) => readerOf(one, nested));
    },
  };
}

/** Part of a file: the text from `offset` on, which has `linesBefore` lines before it. */
export interface Piece {
  text: string;
  offset: number;
  linesBefore: number;
}

/** Cuts a file at its document markers, so that only the documents that matter are parsed. */
export function piecesOf(text: string): Piece[] {
  const starts = [0, ...[...text.matchAll(/\n---(?=\s|$)/g)].map((match) => match.index + 1)];
  let linesBefore = 0;
  return starts.map((offset, index) => {
    const piece = { text: text.slice(offset, starts[index + 1]), offset, linesBefore };
    linesBefore += occurrences(piece.text, "\n").length;
    return piece;
  });
}

export function parsedReaders(file: string, { text, offset, linesBefore }: Piece): Reader[] {
  const excerpt: Excerpt = {
    text,
    offsetInFile: (inside) => offset + inside,
    positionInFile: (at) => ({ ...at, line: at.line + linesBefore }),
  };
  return parseYaml(file, text).map((document) => readerOf(document, excerpt));
}

/** Gives what `parsedReaders` gives, but runs the parser only for what is not plain. */
export function readersOf(file: string, piece: Piece): Reader[] {
  const plain = readPlain(piece.text);
  if (!plain) return parsedReaders(file, piece);
  let parsed: Reader[] | undefined;
  const full = (): Reader | undefined => (parsed ??= parsedReaders(file, piece))[0];
  const reader: Reader = {
    value: plain.value,
    at(path) {
      const scalar = plain.scalarAt(path);
      if (!scalar?.text) return full()?.at(path) ?? startOf(file);
      return { file, line: scalar.line + piece.linesBefore, column: scalar.column };
    },
    slot(path) {
      const scalar = plain.scalarAt(path);
      if (!scalar?.text) return undefined;
      const { text, offset, line, column, bare } = scalar;
      if (text !== text.trim()) return full()?.slot(path);
      const locked = lockAfter(piece.text, offset + text.length);
      return { file, line: line + piece.linesBefore, column, text, offset: piece.offset + offset, bare, locked };
    },
    inner: (path) => full()?.inner(path) ?? [],
  };
  return [reader];
}

export function wholeFileReader(document: YamlDocument, text: string): Reader {
  return readerOf(document, { text, offsetInFile: (offset) => offset, positionInFile: (at) => at });
}

/** The part of a document below `prefix`. */
export function below(reader: Reader, value: unknown, ...prefix: KeyPath): Reader {
  return {
    value: (value ?? null) as Data,
    at: (path) => reader.at([...prefix, ...path]),
    slot: (path) => reader.slot([...prefix, ...path]),
    inner: (path) => reader.inner([...prefix, ...path]),
  };
}
