// Text from files and charts appears only inside fences and code spans, where it cannot link, ping or format anything.
import { count, printable } from "../../base/terminal";
import { isEmpty, tally } from "./document";
import { defaultsLines, objectLines, versionsOf } from "../../repository/change/lines";
import type {
  ClusterDiff,
  MarkdownPart,
  ObjectChange,
  ReleaseDiff,
  RepositoryDiff,
} from "../../repository/change/model";
import { verbOf } from "../../repository/change/objects";

/** More backticks than any run in the text, and at least `least`. */
const ticksFor = (text: string, least: number): string =>
  "`".repeat((text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), least));

function code(text: string): string {
  const line = printable(text.replace(/\s+/g, " ")).trim();
  const padded = /^[^`]+$/.test(line) ? line : ` ${line} `;
  return ticksFor(line, 1) + padded + ticksFor(line, 1);
}

function fenced(language: string, lines: string[]): string {
  const body = printable(lines.join("\n"));
  return `${ticksFor(body, 3)}${language}\n${body}\n${ticksFor(body, 3)}`;
}

const VERBS = { added: "Added", removed: "Removed", changed: "Changed" };

function objectBlock(change: ObjectChange): string {
  const lines = objectLines(change);
  const title = `**${VERBS[verbOf(change)]}** ${code(change.id)}`;
  return lines.length > 0 ? `${title}\n\n${fenced("diff", lines)}` : title;
}

/** New objects are long and seldom surprise, so they come last. */
function objectBlocks(changes: ObjectChange[]): string[] {
  return (["removed", "changed", "added"] as const)
    .flatMap((verb) => changes.filter((change) => verbOf(change) === verb))
    .map(objectBlock);
}

const KEYS_PER_BLOCK = 60;

export function releaseParts({ objects, crds, defaults }: ReleaseDiff): MarkdownPart[] {
  const values = defaultsLines(defaults);
  const valueBlocks = Array.from({ length: Math.ceil(values.length / KEYS_PER_BLOCK) }, (_, index) =>
    fenced("diff", values.slice(index * KEYS_PER_BLOCK, (index + 1) * KEYS_PER_BLOCK).flat()),
  );
  const overridden = defaults.filter((change) => change.overridden).length;
  const breaking = crds.some((crd) => crd.breaking) ? ", <b>may break existing objects</b>" : "";
  const parts: MarkdownPart[] = [
    { topic: "objects", title: `Objects: ${tally(objects)}`, blocks: objectBlocks(objects) },
    { topic: "crds", title: `CRDs: ${tally(crds)}${breaking}`, blocks: objectBlocks(crds) },
    {
      topic: "defaults",
      title: `Default values: ${tally(defaults)}${overridden > 0 ? `; you override ${overridden}` : ""}`,
      blocks: valueBlocks,
    },
  ];
  return parts.filter(({ blocks }) => blocks.length > 0);
}

function clusterPart({ objects }: ClusterDiff): MarkdownPart {
  return { topic: "flux", title: `Objects that Flux applies: ${tally(objects)}`, blocks: objectBlocks(objects) };
}

interface Section {
  heading: string;
  parts: MarkdownPart[];
}

function sectionsOf({ clusters, releases, skipped }: RepositoryDiff): Section[] {
  const left: MarkdownPart = {
    topic: "skipped",
    title: count(skipped.length, "reason"),
    blocks: skipped.map(({ name, reason }) => fenced("text", [name, reason])),
  };
  return [
    ...(skipped.length > 0 ? [{ heading: "Not compared", parts: [left] }] : []),
    ...releases.map((release) => ({
      heading: `${code(release.cluster)} release ${code(`${release.namespace}/${release.name}`)}: ${code(versionsOf(release))}`,
      parts: releaseParts(release),
    })),
    ...clusters.map((cluster) => ({ heading: code(cluster.cluster), parts: [clusterPart(cluster)] })),
  ];
}

const TITLE = "## What this change does";
const CUT = "_Some of this is left out to fit. Run `gitops-init diff` for all of it._";

function assemble(sections: Section[], isShown: (block: string) => boolean): string {
  function folded({ topic, title, blocks }: MarkdownPart): string {
    const shown = blocks.filter(isShown);
    const body = [
      ...shown,
      ...(shown.length < blocks.length ? [`_${blocks.length - shown.length} more not shown._`] : []),
    ];
    return `<details${topic === "skipped" ? " open" : ""}><summary>${title}</summary>\n\n${body.join("\n\n")}\n\n</details>`;
  }
  return sections
    .flatMap(({ heading, parts }) => [
      `### ${heading}`,
      ...(parts.length > 0 ? parts.map(folded) : ["No object changes."]),
    ])
    .join("\n\n");
}

/** Past `limit` characters, the longest blocks go first, so that every heading and count stays. */
export function diffMarkdown(diff: RepositoryDiff, limit = Infinity): string {
  const sections = sectionsOf(diff);
  const lead = isEmpty(diff) ? [`No changes${diff.skipped.length > 0 ? " in what could be compared" : ""}.`] : [];
  const whole = [TITLE, ...lead, assemble(sections, () => true)].join("\n\n").trimEnd();
  if (whole.length <= limit) return whole;
  const cut = (kept: Section[], longest: number): string =>
    [TITLE, ...lead, CUT, assemble(kept, (block) => block.length <= longest)].join("\n\n").trimEnd();
  const longest = largest(limit, (length) => cut(sections, length).length <= limit);
  const kept = largest(sections.length, (number) => cut(sections.slice(0, number), longest).length <= limit);
  return cut(sections.slice(0, kept), longest);
}

/** The largest number up to `most` that fits, or 0. */
function largest(most: number, fits: (number: number) => boolean): number {
  let [low, high] = [0, most];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (fits(middle)) low = middle;
    else high = middle - 1;
  }
  return low;
}
