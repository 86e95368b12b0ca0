// What the operators inside `${…}` do in Flux. Many differ from a shell's.
import { literal } from "./sourceignore";

/** Unlike a shell, Flux reads `:+` and `:?` as defaults too. */
export const isDefault = (operator: string): boolean => /^(?::[=?+-]|=)$/.test(operator);

const GLOB_TOKEN = /\*+|\?|\[\^?(?:(?:\\.|[^\\\]-])(?:-(?:\\.|[^\\\]-]))?)+\]|\\.|./gsu;
const escapeCharacter = (character: string): string => `\\u{${character.codePointAt(0)?.toString(16)}}`;

function compileClass(token: string): string {
  const ranges = [...token.replace(/^\[\^?|\]$/g, "").matchAll(/\\?(.)(?:-\\?(.))?/gsu)]
    .map(([, from = "", to = from]) => (from <= to ? `${escapeCharacter(from)}-${escapeCharacter(to)}` : ""))
    .join("");
  return `[${token.startsWith("[^") ? "^" : ""}${ranges}]`;
}

/** Undefined for a pattern that Go refuses, which then trims nothing. */
function compileGlob(glob: string): RegExp | undefined {
  const tokens = glob.match(GLOB_TOKEN) ?? [];
  if (tokens.some((token) => token === "[" || token === "\\")) return undefined;
  const parts = tokens.map((token) => {
    if (token.startsWith("*")) return ".*";
    if (token === "?") return ".";
    return token.startsWith("[") ? compileClass(token) : literal(token.replace(/^\\/, ""));
  });
  return new RegExp(`^${parts.join("")}$`, "su");
}

function trimStart(value: string, glob: string, isLongest: boolean): string {
  const pattern = compileGlob(glob);
  const cuts = Array.from({ length: value.length }, (_, index) => (isLongest ? value.length - index : index + 1));
  return value.slice(cuts.find((cut) => pattern?.test(value.slice(0, cut))) ?? 0);
}

const reverse = (text: string): string => Array.from(text).reverse().join("");

/** Go counts bytes. Undefined where a negative length makes it panic. */
function cutBytes(value: string, numbers: string[]): string | undefined {
  if (!numbers.every((number) => /^[+-]?\d+$/.test(number))) return value;
  const bytes = Buffer.from(value);
  const [offset = 0, length = Infinity] = numbers.map(Number);
  const start = offset < 0 ? Math.max(0, bytes.length + offset) : offset;
  return length < 0 && start + length < bytes.length ? undefined : bytes.subarray(start, start + length).toString();
}

/** The value of `${name<operator><operands>}`. Undefined when Flux fails on it. */
export function applyOperator(value: string, operator: string, operands: string[]): string | undefined {
  if (isDefault(operator)) return value || operands.join("");
  const [first = "", second] = operands;
  switch (operator) {
    case "length":
      return String(Buffer.byteLength(value));
    case "^^":
      return value.toUpperCase();
    case ",,":
      return value.toLowerCase();
    case "^":
      return value.slice(0, 1).toUpperCase() + value.slice(1);
    case ",":
      return value.slice(0, 1).toLowerCase() + value.slice(1);
    case ":":
      return cutBytes(value, operands);
    case "/":
      return value.replace(first, () => second ?? "");
    case "//":
      return value.replaceAll(first, () => second ?? "");
    case "/#":
      return second !== undefined && value.startsWith(first) ? second + value.slice(first.length) : value;
    case "/%":
      return second !== undefined && value.endsWith(first)
        ? value.slice(0, value.length - first.length) + second
        : value;
    case "#":
    case "##":
      return trimStart(value, first, operator === "##");
    case "%":
    case "%%":
      // Flux reverses the pattern as text, so a class such as `[a-e]` no longer matches.
      return reverse(trimStart(reverse(value), reverse(first), operator === "%%"));
    default:
      return value;
  }
}
