import { decode, encode, findLineEnd } from "../../../base/encoding";

/** A file's text with LF line ends and a final newline, and the way back to the form it was saved in. */
export interface SavedText {
  text: string;
  /** False when some bytes are not text, so that saving would damage them. */
  lossless(): boolean;
  save(text: string): Buffer;
}

export function readSaved(bytes: Buffer): SavedText {
  const decoded = decode(bytes);
  const lineEnd = findLineEnd(decoded.text);
  const unix = decoded.text.replaceAll(lineEnd === "\r" ? "\r" : "\r\n", "\n");
  return {
    text: unix === "" || unix.endsWith("\n") ? unix : `${unix}\n`,
    lossless: () => encode(decoded).equals(bytes),
    save: (text) => encode({ ...decoded, text: text.replaceAll("\n", lineEnd) }),
  };
}

export function linesOf(text: string): string[] {
  const lines = text.split("\n");
  if (lines.at(-1) === "") lines.pop();
  return lines;
}

export const joinLines = (lines: string[]): string => lines.map((line) => `${line}\n`).join("");
