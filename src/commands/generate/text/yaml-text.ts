// Writes data as YAML. The `yaml` library cannot do it here: a version slot must pass through unquoted, while the same
// characters in a user's text must be escaped, and Kubernetes reads YAML 1.1, in which `no` and `1_0` are not text.
import { isRecord } from "../../../base/data";

/** A map whose keys get comments, by dotted path. */
export class Commented {
  constructor(
    readonly data: unknown,
    readonly notes: Record<string, string>,
  ) {}
}

const PLAIN = /^[A-Za-z_/][\w./@=+-]*(:[\w./@=+-]+)*$/;
const KEYWORD = /^(y|n|yes|no|on|off|true|false|null|_[\d_]*.*)$/i;
/** Quantities, durations and versions, which start with a digit but are no number or date. */
const MEASURE = /^([1-9]\d*(\.\d+)?([KMGTP]i|[kmhsGM])|\d+(\.\d+){2,}([-+][\w.+-]+)?)$/;
/** Lines that a literal block keeps exactly. */
const LITERAL = /^[!-~]([ -~]*[!-~])?(\n([ -~]*[!-~])?)*$/;

/** Double-quoted, with everything escaped that is not plainly visible. Valid in YAML and, but for templates, in HCL. */
export function quoted(text: string): string {
  const named: Record<string, string> = { '"': '\\"', "\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t" };
  const escaped = text.replace(/["\\]|[^ -~]/gu, (character) => {
    if (character > "~" && !/[\p{C}\p{Zl}\p{Zp}]/u.test(character)) return character;
    const code = (character.codePointAt(0) ?? 0).toString(16).toUpperCase();
    return named[character] ?? (code.length > 4 ? `\\U${code.padStart(8, "0")}` : `\\u${code.padStart(4, "0")}`);
  });
  return `"${escaped}"`;
}

export function yamlScalar(value: unknown): string {
  // YAML 1.1 needs a point in a number with an exponent.
  if (typeof value !== "string") return String(value).replace(/^(-?\d+)e/, "$1.0e");
  return (PLAIN.test(value) && !KEYWORD.test(value)) || MEASURE.test(value) ? value : quoted(value);
}

const indented = (lines: string[]): string[] => lines.map((line) => line && `  ${line}`);

/** What follows a key on its own line, then the lines below it. */
export function yamlValue(
  value: unknown,
  notes: Record<string, string> = {},
  path = "",
): [head: string, ...below: string[]] {
  if (Array.isArray(value)) return value.length === 0 ? ["[]"] : ["", ...indented(value.flatMap(itemLines))];
  if (isRecord(value)) {
    const lines = Object.entries(value).flatMap(([key, item]) => {
      if (item === undefined) return [];
      const [head, ...below] = yamlValue(item, notes, `${path}${key}.`);
      const note = Object.hasOwn(notes, path + key) ? [`# ${notes[path + key]}`] : [];
      return [...note, `${yamlScalar(key)}:${head && ` ${head}`}`, ...below];
    });
    return lines.length === 0 ? ["{}"] : ["", ...indented(lines)];
  }
  if (typeof value === "string" && value.includes("\n") && LITERAL.test(value) && !value.endsWith("\n\n")) {
    return [value.endsWith("\n") ? "|" : "|-", ...indented(value.replace(/\n$/, "").split("\n"))];
  }
  return [yamlScalar(value)];
}

function itemLines(item: unknown): string[] {
  const [head, ...below] = yamlValue(item);
  return head ? [`- ${head}`, ...below] : [`- ${below[0]?.slice(2)}`, ...below.slice(1)];
}
