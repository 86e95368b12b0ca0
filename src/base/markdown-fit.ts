import { count } from "./terminal";

/** A part of a report. Any of its blocks can be left out, and what remains is still valid Markdown. */
export interface ReportSection {
  /** Markdown that stands before the blocks; when `folded`, one line of inline HTML. */
  title: string;
  blocks: string[];
  /** The blocks are the rows of one list or table. */
  rows?: boolean;
  folded?: boolean;
  /** The fold starts open. */
  open?: boolean;
  /** Where to find what was cut. */
  rest: string;
}

export function makeParagraph(markdown: string): ReportSection {
  return { title: markdown, blocks: [], rest: "" };
}

/** An empty list gets no section. A folded one shows its length. */
export function makeList(title: string, items: string[], rest: string, folded = false): ReportSection[] {
  if (items.length === 0) return [];
  const blocks = items.map((item) => `- ${item}`);
  return [{ title: folded ? `${title} (${items.length})` : `### ${title}\n`, blocks, rows: true, folded, rest }];
}

function renderSection({ title, blocks, rows, folded, open, rest }: ReportSection, kept: string[]): string {
  const missing = blocks.length - kept.length;
  const content = [
    rows && !folded ? [title, ...kept].join("\n") : [...(folded ? [] : [title]), ...kept].join(rows ? "\n" : "\n\n"),
    missing > 0 && `${count(missing, "item")} cut to fit. ${rest}`.trim(),
  ];
  const inner = content.filter(Boolean).join("\n\n");
  return folded ? `<details${open ? " open" : ""}>\n<summary>${title}</summary>\n\n${inner}\n\n</details>` : inner;
}

const GAP = 2;
const OVERFLOW = "Further sections were cut to fit.";

/**
 * Joins sections, given with the most important first, in at most `limit` characters. Later ones are cut first.
 * Titles may take `titleShare` of the room.
 */
export function fitSections(sections: ReportSection[], limit: number, titleShare = 0.5): string {
  const whole = sections.map((section) => renderSection(section, section.blocks)).join("\n\n");
  if (whole.length <= limit) return whole;

  // Titles come first, so that the reader sees what exists even where nothing of it fits.
  let room = limit - OVERFLOW.length;
  const shown: ReportSection[] = [];
  for (const section of sections) {
    const frame = renderSection(section, []).length + 2 * GAP;
    if (room - frame < limit * (1 - titleShare)) break;
    room -= frame;
    shown.push(section);
  }
  const kept = new Map(shown.map((section) => [section, new Set<number>()]));
  const fill = (section: ReportSection, share: number): void => {
    const floor = Math.max(0, room - share);
    for (const [index, { length }] of section.blocks.entries()) {
      if (kept.get(section)?.has(index) || room - length - GAP < floor) continue;
      room -= length + GAP;
      kept.get(section)?.add(index);
    }
  };
  // A third of the room is shared out evenly, so that one long list cannot push out everything after it.
  const filled = shown.filter(({ blocks }) => blocks.length > 0);
  const share = room / 3 / filled.length;
  for (const section of filled) fill(section, share);
  for (const section of filled) fill(section, room);
  const parts = shown.map((section) =>
    renderSection(
      section,
      section.blocks.filter((_, index) => kept.get(section)?.has(index)),
    ),
  );
  return [...parts, ...(shown.length < sections.length ? [OVERFLOW] : [])].join("\n\n");
}
