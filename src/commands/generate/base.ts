// A merge base on disk. Each line carries its own checksum: git can still merge the file line by line, yet a
// repository-wide search and replace cannot pass a hand edit off as our text, which the next run would revert.
import { sealLine, unsealLine } from "../../model/layout/bases";
import { linesOf, joinLines } from "./text/saved-text";

const END = "end";

export function sealBase(template: string): string {
  return joinLines([...linesOf(template).map(sealLine), END]);
}

/** The template, or undefined when the file is damaged. */
export function openBase(text: string): string | undefined {
  const sealed = linesOf(text);
  if (sealed.pop() !== END) return undefined;
  const lines = sealed.map(unsealLine);
  return lines.every((line, index) => sealLine(line) === sealed[index]) ? joinLines(lines) : undefined;
}

/** The lines of a damaged base that are whole, but no longer what we wrote. */
export function findRewrittenLines(text: string): string[] {
  return linesOf(text)
    .filter((sealed) => /^[\da-f]{4}\|.*\|$/.test(sealed) && sealLine(unsealLine(sealed)) !== sealed)
    .map(unsealLine);
}
