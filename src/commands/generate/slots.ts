// Finds the versions that stand where a template has its slots.
import { SLOT } from "./file";
import { editsBetween } from "./merge/lines";
import { linesOf } from "./text/saved-text";

export type Versions = Record<string, string>;

const VERSION = /v?\d[\w.+-]*/y;
/** A git tag need not look like a version. */
const TAG = /\w[\w.+@/-]*/y;

/** The version in each slot, when `text` is `template` and nothing else. A slot that recurs must hold one version. */
export function matchSlots(template: string, text: string): Versions | undefined {
  const parts = template.split(SLOT);
  const versions: Versions = {};
  let at = 0;
  for (const [index, part] of parts.entries()) {
    if (index % 2 === 0) {
      if (!text.startsWith(part, at)) return undefined;
      at += part.length;
      continue;
    }
    const pattern = part.startsWith("git:") ? TAG : VERSION;
    pattern.lastIndex = at;
    let version = pattern.exec(text)?.[0] ?? "";
    // In prose, a full stop may follow.
    if (parts[index + 1]?.startsWith(".")) version = version.replace(/\.$/, "");
    if (version === "" || (versions[part] ??= version) !== version) return undefined;
    at += version.length;
  }
  return at === text.length ? versions : undefined;
}

export function slotsIn(template: string): string[] {
  return [...new Set(Array.from(template.matchAll(SLOT), ([, id]) => id ?? ""))];
}

/** The versions in a file that may have been edited: those on lines that are still the template's. */
export function versionsIn(template: string, text: string): Versions {
  const exact = matchSlots(template, text);
  if (exact || slotsIn(template).length === 0) return exact ?? {};
  const [wanted, lines] = [linesOf(template), linesOf(text)];
  const fits = (pattern: string, line: string): boolean =>
    pattern === line || (pattern.search(SLOT) >= 0 && matchSlots(pattern, line) !== undefined);
  const edits = editsBetween(wanted, lines, fits);
  const versions: Versions = {};
  let [from, shift] = [0, 0];
  for (const edit of [...edits, { start: wanted.length, end: wanted.length, lines: [] }]) {
    for (let at = from; at < edit.start; at++) {
      const found = matchSlots(wanted[at] ?? "", lines[at + shift] ?? "") ?? {};
      for (const [id, version] of Object.entries(found)) versions[id] ??= version;
    }
    shift += edit.lines.length - (edit.end - edit.start);
    from = edit.end;
  }
  return versions;
}

/**
 * Moves a version on a line that the user has reworded, with other quotes or in flow style, say. Undefined unless
 * the old version stands exactly once outside comments, since only then is it sure which one is meant.
 */
export function withVersionMoved(text: string, from: string, to: string): string | undefined {
  const places = [...text.matchAll(/(?:^|\s)#.*|[\w.+-]+/gm)].filter(([word]) => word === from);
  const [place, other] = places;
  return place && !other ? text.slice(0, place.index) + to + text.slice(place.index + from.length) : undefined;
}
