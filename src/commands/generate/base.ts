// A merge base on disk. Each line carries its own checksum: git can still merge the file line by line, yet a
// repository-wide search and replace cannot pass a hand edit off as our text, which the next run would revert.
import { fnv1a } from "../../base/hash";
import { linesOf, joinLines } from "./text/saved-text";

const END = "end";

function checksum(line: string): string {
  const hash = fnv1a(line);
  return (((hash >>> 16) ^ hash) & 0xffff).toString(16).padStart(4, "0");
}

// The closing bar keeps trailing spaces safe from editors and commit hooks.
const sealLine = (line: string): string => `${checksum(line)}|${line}|`;

export function sealBase(template: string): string {
  return joinLines([...linesOf(template).map(sealLine), END]);
}

/** The template, or undefined when the file is damaged. */
export function openBase(text: string): string | undefined {
  const sealed = linesOf(text);
  if (sealed.pop() !== END) return undefined;
  const lines = sealed.map((line) => line.slice(5, -1));
  return lines.every((line, index) => sealLine(line) === sealed[index]) ? joinLines(lines) : undefined;
}

/** The lines of a damaged base that are whole, but no longer what we wrote. */
export function findRewrittenLines(text: string): string[] {
  return linesOf(text)
    .filter((sealed) => /^[\da-f]{4}\|.*\|$/.test(sealed) && sealLine(sealed.slice(5, -1)) !== sealed)
    .map((sealed) => sealed.slice(5, -1));
}
