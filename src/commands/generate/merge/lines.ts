// A three-way merge of lines. Unlike git's, it combines edits that touch without overlapping; the caller checks
// that the result means what both sides meant.
import { diffArrays } from "diff";

/** Replaces the base's lines from `start` up to, not including, `end`. */
interface Edit {
  start: number;
  end: number;
  lines: string[];
}

/** Both sides' lines for one stretch of the base. `line` is where it starts in the user's file. */
export interface Clash {
  line: number;
  yours: string[];
  generated: string[];
}

export interface LineMerge {
  lines: string[];
  clashes: Clash[];
}

export interface LineOptions {
  /** Lines with the same key count as unchanged. */
  key?: (line: string) => string;
  /** Whose lines come first when both add some at one place. */
  first?: "yours" | "generated";
}

// Past this many changed lines a file counts as rewritten, which bounds the time that a diff takes.
const MOST_EDITS = 4000;

/** The stretches of `from` that `to` replaces. */
export function editsBetween(from: string[], to: string[], same?: (a: string, b: string) => boolean): Edit[] {
  const changes = diffArrays(from, to, { maxEditLength: MOST_EDITS, ...(same && { comparator: same }) });
  if (!changes) return [{ start: 0, end: from.length, lines: to }];
  const edits: Edit[] = [];
  let at = 0;
  for (const { added, removed, count, value } of changes) {
    if (added || removed) {
      let edit = edits.at(-1);
      if (edit?.end !== at) edits.push((edit = { start: at, end: at, lines: [] }));
      if (added) edit.lines = edit.lines.concat(value);
      else edit.end += count;
    }
    if (!added) at += count;
  }
  return edits;
}

/** What a line sets: its indentation and key. */
const headOf = (line: string): string | undefined => /^\s*(- )?[^\s:=#]+(?=\s*[:=])/.exec(line)?.[0];

/** Cuts an edit into the smallest pieces that stand alone, so that the other side's edits can fall between them. */
function split(edit: Edit, base: string[]): Edit[] {
  const pieces: Edit[] = [];
  let { start } = edit;
  let taken = 0;
  const cut = (end: number, upTo: number): void => {
    const lines = edit.lines.slice(taken, upTo);
    if (lines.length === 0 || lines.length === end - start) {
      for (let at = start; at < end; at++) pieces.push({ start: at, end: at + 1, lines: lines.splice(0, 1) });
    } else pieces.push({ start, end, lines });
    [start, taken] = [end, upTo];
  };
  const heads = edit.lines.map(headOf);
  for (let at = edit.start; at < edit.end; at++) {
    const head = headOf(base[at] ?? "");
    const match = head === undefined ? -1 : heads.indexOf(head, taken);
    if (match < 0) continue;
    cut(at, match);
    cut(at + 1, match + 1);
  }
  cut(edit.end, edit.lines.length);
  return pieces;
}

/** A side's edits, and its own spelling of each base line that it left alone. */
function sideOf(base: string[], lines: string[], key: (line: string) => string): { edits: Edit[]; kept: string[] } {
  const kept: string[] = [];
  let at = 0;
  const keepUpTo = (end: number): void => {
    while (kept.length < end) kept.push(lines[at++] ?? "");
  };
  const edits = editsBetween(base.map(key), lines.map(key)).flatMap((edit) => {
    keepUpTo(edit.start);
    while (kept.length < edit.end) kept.push(base[kept.length] ?? "");
    return split({ ...edit, lines: lines.slice(at, (at += edit.lines.length)) }, base);
  });
  keepUpTo(base.length);
  return { edits, kept };
}

function applied(base: string[], start: number, end: number, edits: Edit[]): string[] {
  let at = start;
  const lines = edits.flatMap((edit) => {
    const before = base.slice(at, edit.start);
    at = edit.end;
    return [...before, ...edit.lines];
  });
  return [...lines, ...base.slice(at, end)];
}

function holds(outer: string[], inner: string[]): boolean {
  return `\n${outer.join("\n")}\n`.includes(`\n${inner.join("\n")}\n`);
}

/** The lines for a stretch that both sides changed, or undefined when they disagree. */
function settle(old: string[], yours: string[], generated: string[], options: LineOptions): string[] | undefined {
  const { key = (line) => line, first = "yours" } = options;
  const [yourKeys, generatedKeys] = [yours.map(key), generated.map(key)];
  if (yours.length === generated.length && holds(yourKeys, generatedKeys)) return yours;
  if (old.length === 0) {
    if (holds(yourKeys, generatedKeys)) return yours;
    if (holds(generatedKeys, yourKeys)) return generated;
    return first === "yours" ? [...yours, ...generated] : [...generated, ...yours];
  }
  if (old.length !== 1 || yours.length !== 1 || generated.length !== 1) return undefined;
  // The user's only edit is a comment at the end of the line.
  const [, code, comment] = /^(.*?\S)(\s+#.*)$/.exec(yours[0] ?? "") ?? [];
  const uncommented = code !== undefined && [old[0], generated[0]].some((line) => key(line ?? "") === key(code));
  return uncommented ? [`${generated[0]}${comment}`] : undefined;
}

export function mergeLines(base: string[], yours: string[], generated: string[], options: LineOptions = {}): LineMerge {
  const key = options.key ?? ((line: string): string => line);
  const [mine, ours] = [sideOf(base, yours, key), sideOf(base, generated, key)];
  const kept = base.map((line, at) => (mine.kept[at] === line ? ours.kept[at] : mine.kept[at]) ?? line);
  const own = new Set(mine.edits);
  const edits = [...mine.edits, ...ours.edits].sort((a, b) => a.start - b.start || a.end - b.end);

  const stretches: { start: number; end: number; edits: Edit[] }[] = [];
  for (const edit of edits) {
    const last = stretches.at(-1);
    // Two insertions at one place compete too, though neither covers a line.
    if (last && (edit.start < last.end || edit.end === last.start)) {
      last.edits.push(edit);
      last.end = Math.max(last.end, edit.end);
    } else stretches.push({ start: edit.start, end: edit.end, edits: [edit] });
  }

  const clashes: Clash[] = [];
  let shift = 0;
  const settled = stretches.map(({ start, end, edits }): Edit => {
    const [byYou, byUs] = [edits.filter((edit) => own.has(edit)), edits.filter((edit) => !own.has(edit))];
    const clash = {
      line: start + shift + 1,
      yours: applied(mine.kept, start, end, byYou),
      generated: applied(ours.kept, start, end, byUs),
    };
    shift += clash.yours.length - (end - start);
    if (byUs.length === 0) return { start, end, lines: clash.yours };
    if (byYou.length === 0) return { start, end, lines: clash.generated };
    const lines = settle(base.slice(start, end), clash.yours, clash.generated, options);
    if (!lines) clashes.push(clash);
    return { start, end, lines: lines ?? clash.yours };
  });
  return { lines: applied(kept, 0, base.length, settled), clashes };
}

/** Every place where two files differ. */
export function differences(yours: string[], generated: string[]): Clash[] {
  return editsBetween(yours, generated).map(({ start, end, lines }) => ({
    line: start + 1,
    yours: yours.slice(start, end),
    generated: lines,
  }));
}
