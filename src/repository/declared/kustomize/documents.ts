// Reads YAML into typed data.
import { dig, type KeyPath } from "../../../base/data";
import type { Position } from "../../../base/located";
import { parseYaml, type ScalarSource, type YamlDocument } from "../../../base/yaml";
import { skimYaml, type SkimmedDocument } from "../../../base/yaml-skim";
import type { Slot, Typed } from "./typed";

/** Text that was parsed on its own, and the way from a place in it to a place in the file. */
interface Excerpt {
  text: string;
  offsetInFile(offset: number, length: number): number | undefined;
  positionInFile(at: Position): Position;
  /** Why the text on a line must not be changed. */
  lockOn(line: number): string | undefined;
}

const ENCRYPTED = "the file is encrypted with SOPS, and an edit would break its checksum";

function findOccurrences(text: string, word: string): number[] {
  const found: number[] = [];
  for (let at = text.indexOf(word); word && at >= 0; at = text.indexOf(word, at + 1)) found.push(at);
  return found;
}

function findLockAfter(text: string, end: number): string | undefined {
  const isMarked = /^["']?[ \t]*#[^\n]*"\$imagepolicy"/.test(text.slice(end, end + 80));
  return isMarked ? "Flux's image automation sets this version" : undefined;
}

function typeDocument(document: SkimmedDocument, excerpt: Excerpt): Typed {
  const at = (path: KeyPath): Position => excerpt.positionInFile(document.at(path));
  const encrypted = dig(document.value, "sops", "mac") === undefined ? undefined : ENCRYPTED;

  /** A scalar's source leaves out the header line of a block scalar, whose comment may repeat the text. */
  function findSource(path: KeyPath): ScalarSource | undefined {
    const source = document.scalarAt(path);
    return source?.style === "block" ? { ...source, start: excerpt.text.indexOf("\n", source.start) + 1 } : source;
  }

  function slot(path: KeyPath): Slot | undefined {
    const source = findSource(path);
    const text = source?.text.trim();
    if (!text || !source) return undefined;
    const index = excerpt.text.slice(source.start, source.end).indexOf(text);
    const offset = index < 0 ? undefined : excerpt.offsetInFile(source.start + index, text.length);
    const inside = document.at(path);
    const locked = encrypted ?? excerpt.lockOn(inside.line) ?? findLockAfter(excerpt.text, source.end);
    const { file, line, column } = excerpt.positionInFile(inside);
    return { file, line, column, text, offset, bare: source.style === "plain", locked };
  }

  function inner(path: KeyPath, text: string): Typed[] {
    const source = findSource(path);
    if (!source?.text) return [];
    const start = at(path);
    const lock = encrypted ?? excerpt.lockOn(document.at(path).line);
    const [typedLines, lines] = [source.text.split("\n"), text.split("\n")];
    const nested: Excerpt = {
      text,
      // Indentation and escapes shift offsets, but the nth copy of a word stays the nth.
      offsetInFile(offset, length) {
        const word = text.slice(offset, offset + length);
        const inside = findOccurrences(text, word);
        const outside = findOccurrences(excerpt.text.slice(source.start, source.end), word);
        const index = inside.length === outside.length ? outside[inside.indexOf(offset)] : undefined;
        return index === undefined ? undefined : excerpt.offsetInFile(source.start + index, length);
      },
      positionInFile: ({ line, column }) =>
        source.style === "block" ? { ...start, line: start.line + line, column } : start,
      lockOn: (line) => (typedLines[line - 1] === lines[line - 1] ? lock : "the version comes from a variable"),
    };
    return parseYaml(document.file, text).map((one) => typeDocument(one, nested));
  }

  return { value: document.value, places: { at, slot, inner }, path: [] };
}

/** Part of a file: the text from `offset` on, which has `linesBefore` lines before it. */
export interface Piece {
  text: string;
  offset: number;
  linesBefore: number;
}

/** Cuts a file at its document markers, so that only the documents that matter are parsed. */
export function cutPieces(text: string): Piece[] {
  const starts = [0, ...[...text.matchAll(/\n---(?=\s|$)/g)].map((match) => match.index + 1)];
  let linesBefore = 0;
  return starts.map((offset, index) => {
    const piece = { text: text.slice(offset, starts[index + 1]), offset, linesBefore };
    linesBefore += findOccurrences(piece.text, "\n").length;
    return piece;
  });
}

function excerptPiece({ text, offset, linesBefore }: Piece): Excerpt {
  return {
    text,
    offsetInFile: (inside) => offset + inside,
    positionInFile: (at) => ({ ...at, line: at.line + linesBefore }),
    lockOn: () => undefined,
  };
}

/** Types a document that was parsed from the whole of `text`. */
export function typeWholeFile(document: YamlDocument, text: string): Typed {
  return typeDocument(document, excerptPiece({ text, offset: 0, linesBefore: 0 }));
}

/** Throws an InputError when the piece is not YAML. */
export function readPiece(file: string, piece: Piece): Typed[] {
  return skimYaml(file, piece.text).map((document) => typeDocument(document, excerptPiece(piece)));
}
