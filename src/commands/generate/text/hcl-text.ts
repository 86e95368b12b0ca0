// Writes data as HCL, laid out as `terraform fmt` would.
import { isRecord } from "../../../base/data";
import { quoted } from "./yaml-text";

const WIDEST_LIST = 80;

/** A dollar or percent sign before a brace is spelt by its code: doubling it goes wrong when it is already doubled. */
function hclString(text: string): string {
  return quoted(text).replace(/([$%]+)\{/g, (_all, signs: string) =>
    signs.length === 1
      ? `${signs}${signs}{`
      : `${[...signs].map((sign) => (sign === "$" ? "\\u0024" : "\\u0025")).join("")}{`,
  );
}

export const hclKey = (key: string): string =>
  /^[A-Za-z_][\w-]*$/.test(key) && !/^(for|null|true|false)$/.test(key) ? key : hclString(key);

const indented = (lines: string[]): string[] => lines.map((line) => `  ${line}`);

export function hclValue(value: unknown): string[] {
  if (Array.isArray(value)) {
    const items = value.map(hclValue);
    const flat = `[${items.join(", ")}]`;
    if (items.every((lines) => lines.length === 1) && (flat.length <= WIDEST_LIST || items.length === 1)) return [flat];
    return ["[", ...indented(items.flatMap((lines) => [...lines.slice(0, -1), `${lines.at(-1)},`])), "]"];
  }
  if (!isRecord(value)) return [typeof value === "string" ? hclString(value) : String(value)];
  const lines = Object.entries(value).flatMap(([key, item]) => {
    const [head, ...below] = item === undefined ? [] : hclValue(item);
    return head === undefined ? [] : [`${hclKey(key)} = ${head}`, ...below];
  });
  return lines.length === 0 ? ["{}"] : ["{", ...indented(lines), "}"];
}

const ASSIGNMENT = /^(\s*(?:[\w-]+|"(?:\\.|[^"\\])*")) *= *(\S.*)$/;

/** `terraform fmt` moves the `=` of a line's neighbours, which is no edit of them. */
export const withoutAlignment = (line: string): string => line.replace(ASSIGNMENT, "$1 = $2");

/** An assignment that opens a bracket stands apart from its neighbours. */
function alignable(line: string): [name: string, value: string] | undefined {
  const [, name, value] = ASSIGNMENT.exec(line) ?? [];
  if (name === undefined || value === undefined) return undefined;
  const code = value.replace(/"(\\.|[^"\\])*"|#.*/g, "");
  return code.split(/[[{(]/).length === code.split(/[\]})]/).length ? [name, value] : undefined;
}

let graphemes: Intl.Segmenter | undefined;

const widthOf = (text: string): number =>
  /^[ -~]*$/.test(text) ? text.length : [...(graphemes ??= new Intl.Segmenter()).segment(text)].length;

/** Lines up each run of assignments, unless `leave` says to leave it. */
export function aligned(lines: string[], leave?: (run: string[]) => boolean): string[] {
  const parts = lines.map(alignable);
  const result = [...lines];
  for (let start = 0, end = 0; start < lines.length; start = ++end) {
    while (parts[end]) end++;
    if (end === start || leave?.(lines.slice(start, end))) continue;
    const run = parts.slice(start, end).filter((part) => part !== undefined);
    const width = run.reduce((widest, [name]) => Math.max(widest, widthOf(name)), 0);
    run.forEach(([name, value], at) => (result[start + at] = `${name}${" ".repeat(width - widthOf(name))} = ${value}`));
  }
  return result;
}
