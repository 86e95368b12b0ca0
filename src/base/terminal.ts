import picocolors from "picocolors";
import type { Located } from "./located";

export type Paint = (style: "bold" | "dim" | "red" | "green" | "yellow" | "cyan", text: string) => string;

export const plain: Paint = (_style, text) => text;

export function painterFor(stream: { isTTY?: boolean }, env: NodeJS.ProcessEnv): Paint {
  const colours = picocolors.createColors(stream.isTTY === true && !env.NO_COLOR && env.TERM !== "dumb");
  return (style, text) => colours[style](text);
}

/** Text from a file or a server must not be able to move the cursor or recolour the terminal. */
export function printable(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]/gu, "\uFFFD");
}

const WIDEST_EXCERPT = 200;

function excerpt({ line, column }: Located, source: string): string[] {
  const text = source.split(/\r\n?|\n/, line)[line - 1];
  if (!text?.trim() || text.length > WIDEST_EXCERPT) return [];
  const token = /^(?:"[^"]*"|'[^']*'|[^\s,\]}]*[^\s,:\]}])/.exec(text.slice(column - 1))?.[0] ?? " ";
  const gutter = " ".repeat(String(line).length);
  return [
    `  ${line} | ${text.replaceAll("\t", " ")}`,
    `  ${gutter} | ${" ".repeat(Math.max(0, column - 1))}${"^".repeat(token.length)}`,
  ];
}

/** `FILE:LINE:COLUMN error: cause`, the line itself when `source` is given, then the fix. */
export function formatLocated(fault: Located, severity: "error" | "warning", paint: Paint, source?: string): string {
  const place = fault.file ? `${printable(fault.file)}:${fault.line}:${fault.column} ` : "";
  const label = paint(severity === "error" ? "red" : "yellow", `${severity}:`);
  const details = [...(source === undefined ? [] : excerpt(fault, source)), ...(fault.fix ? indent(fault.fix) : [])];
  return [`${place}${label} ${printable(fault.message)}`, ...details.map(printable)].join("\n");
}

function indent(text: string): string[] {
  return text.split("\n").map((line) => `  ${line}`);
}

/** "1 file", "2 files". */
export function count(n: number, noun: string, plural = `${noun}s`): string {
  return `${n} ${n === 1 ? noun : plural}`;
}

/** Text as one word of a shell command. */
export const shellWord = (text: string): string =>
  /^[\w./@+=:,-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
