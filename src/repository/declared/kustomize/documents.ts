// Reads YAML into typed data.
import { isScalar } from "yaml";
import { dig, type Data, type KeyPath } from "../../../base/data";
import { startOf, type Position } from "../../../base/located";
import { lazy } from "../../../base/once";
import { parseYaml, type YamlDocument } from "../../../base/yaml";
import type { DocumentPlaces, Slot, Typed } from "./typed";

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

function typeDocument(document: YamlDocument, excerpt: Excerpt): Typed & { places: DocumentPlaces } {
  const at = (path: KeyPath): Position => excerpt.positionInFile(document.at(path));
  const encrypted = dig(document.value, "sops", "mac") === undefined ? undefined : ENCRYPTED;

  /** A scalar's source leaves out the header line of a block scalar, whose comment may repeat the text. */
  function findSource(path: KeyPath): { start: number; end: number; bare: boolean; block: boolean } | undefined {
    const node = document.find(path)?.node;
    if (!isScalar(node) || !node.range) return undefined;
    const block = node.type === "BLOCK_LITERAL" || node.type === "BLOCK_FOLDED";
    const start = block ? excerpt.text.indexOf("\n", node.range[0]) + 1 : node.range[0];
    return { start, end: node.range[1], bare: node.type === "PLAIN", block };
  }

  function slot(path: KeyPath): Slot | undefined {
    const text = document.sourceAt(path)?.trim();
    const source = text ? findSource(path) : undefined;
    if (!text || !source) return undefined;
    const index = excerpt.text.slice(source.start, source.end).indexOf(text);
    const offset = index < 0 ? undefined : excerpt.offsetInFile(source.start + index, text.length);
    const inside = document.at(path);
    const locked = encrypted ?? excerpt.lockOn(inside.line) ?? findLockAfter(excerpt.text, source.end);
    const { file, line, column } = excerpt.positionInFile(inside);
    return { file, line, column, text, offset, bare: source.bare, locked };
  }

  function inner(path: KeyPath, text: string): Typed[] {
    const [typed, source] = [document.sourceAt(path), findSource(path)];
    if (!typed || !source) return [];
    const start = at(path);
    const lock = encrypted ?? excerpt.lockOn(document.at(path).line);
    const [typedLines, lines] = [typed.split("\n"), text.split("\n")];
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
      positionInFile: ({ line, column }) => (source.block ? { ...start, line: start.line + line, column } : start),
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

function parsePiece(file: string, piece: Piece): (Typed & { places: DocumentPlaces })[] {
  return parseYaml(file, piece.text).map((document) => typeDocument(document, excerptPiece(piece)));
}

/** These keys hold most of a manifest's text, and hardly anyone asks for a place in them. */
const BULK = new Set(["values", "data", "stringData", "binaryData", "labels", "annotations"]);

function noteSlots(places: DocumentPlaces, value: Data, path: KeyPath, slots: Map<string, Slot>): Map<string, Slot> {
  if (typeof value !== "object") {
    const slot = places.slot(path);
    return slot ? slots.set(path.join("\0"), slot) : slots;
  }
  for (const [key, item] of Array.isArray(value) ? value.entries() : Object.entries(value ?? {})) {
    if (!BULK.has(String(key))) noteSlots(places, item, [...path, key], slots);
  }
  return slots;
}

function recallPlaces(file: string, piece: Piece, index: number, slots: Map<string, Slot>): DocumentPlaces {
  const parsed = lazy(() => parsePiece(file, piece)[index]?.places);
  return {
    at(path) {
      const slot = slots.get(path.join("\0"));
      return slot ? { file, line: slot.line, column: slot.column } : (parsed()?.at(path) ?? startOf(file));
    },
    slot: (path) => slots.get(path.join("\0")) ?? parsed()?.slot(path),
    inner: (path, text) => parsed()?.inner(path, text) ?? [],
  };
}

/**
 * A syntax tree is many times the size of its text, so it is let go once the places of the scalars are noted. Any other
 * place costs a second parse. Throws an InputError when the piece is not YAML.
 */
export function readPiece(file: string, piece: Piece): Typed[] {
  return parsePiece(file, piece).map(({ value, places }, index) => ({
    value,
    places: recallPlaces(file, piece, index, noteSlots(places, value, [], new Map())),
    path: [],
  }));
}
