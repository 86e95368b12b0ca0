export type Encoding = "utf8" | "utf16le" | "utf16be";

/** A file's text, with what it takes to write the same bytes back. */
export interface Decoded {
  text: string;
  encoding: Encoding;
  bom: boolean;
}

/** As in YAML 1.2: a byte-order mark decides, else a zero byte beside the first (ASCII) character. */
function encodingOf([first, second]: Buffer): Encoding {
  if ((first === 0xff && second === 0xfe) || (first && second === 0)) return "utf16le";
  if ((first === 0xfe && second === 0xff) || (first === 0 && second)) return "utf16be";
  return "utf8";
}

export function decode(bytes: Buffer): Decoded {
  const encoding = encodingOf(bytes);
  const text =
    encoding === "utf16be"
      ? Buffer.from(bytes.subarray(0, bytes.length & ~1))
          .swap16()
          .toString("utf16le")
      : bytes.toString(encoding);
  const bom = text.startsWith("\uFEFF");
  return { text: bom ? text.slice(1) : text, encoding, bom };
}

export function encode({ text, encoding, bom }: Decoded): Buffer {
  const marked = bom ? `\uFEFF${text}` : text;
  return encoding === "utf16be" ? Buffer.from(marked, "utf16le").swap16() : Buffer.from(marked, encoding);
}

/** YAML takes a lone carriage return for a line end, and our parser does not. No position moves. */
export const withLineFeeds = (text: string): string => text.replace(/\r(?!\n)/g, "\n");

/** The one that most lines have. A lone carriage return counts only in a text without line feeds. */
export function findLineEnd(text: string): string {
  const ends = text.match(/\r?\n/g);
  if (!ends) return text.includes("\r") ? "\r" : "\n";
  return ends.filter((end) => end === "\r\n").length * 2 > ends.length ? "\r\n" : "\n";
}
