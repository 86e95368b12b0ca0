// Text from files and charts appears only inside fences and code spans, where it cannot link, ping or format anything.
import { fitSections, makeParagraph, type ReportSection } from "../../base/markdown-fit";
import { formatCode, formatCodeBlock } from "../../base/markdown";
import { count } from "../../base/terminal";
import { isEmpty, tally } from "./document";
import { defaultsLines, objectLines, versionsOf } from "../../repository/change/lines";
import type { ObjectChange, ReleaseDiff, RepositoryDiff } from "../../repository/change/model";
import { verbOf } from "../../repository/change/objects";

const VERBS = { added: "Added", removed: "Removed", changed: "Changed" };

function formatObject(change: ObjectChange): string {
  const lines = objectLines(change);
  const title = `**${VERBS[verbOf(change)]}** ${formatCode(change.id)}`;
  return lines.length > 0 ? `${title}\n\n${formatCodeBlock("diff", lines)}` : title;
}

/** New objects are long and seldom surprise, so they come last. */
function formatObjects(changes: ObjectChange[]): string[] {
  return (["removed", "changed", "added"] as const)
    .flatMap((verb) => changes.filter((change) => verbOf(change) === verb))
    .map(formatObject);
}

const KEYS_PER_BLOCK = 60;

export const RELEASE_TOPICS = ["objects", "crds", "defaults"] as const;
export type ReleaseTopic = (typeof RELEASE_TOPICS)[number];

/** A fold with nothing in it is left out. */
function makeFold(title: string, blocks: string[]): ReportSection[] {
  return blocks.length > 0 ? [{ title, blocks, folded: true, rest: "" }] : [];
}

export function describeRelease({ objects, crds, defaults }: ReleaseDiff, topic: ReleaseTopic): ReportSection[] {
  if (topic === "objects") return makeFold(`Objects: ${tally(objects)}`, formatObjects(objects));
  if (topic === "crds") {
    const breaking = crds.some((crd) => crd.breaking) ? ", <b>may break existing objects</b>" : "";
    return makeFold(`CRDs: ${tally(crds)}${breaking}`, formatObjects(crds));
  }
  const values = defaultsLines(defaults);
  const blocks = Array.from({ length: Math.ceil(values.length / KEYS_PER_BLOCK) }, (_, index) =>
    formatCodeBlock("diff", values.slice(index * KEYS_PER_BLOCK, (index + 1) * KEYS_PER_BLOCK).flat()),
  );
  const overridden = defaults.filter((change) => change.overridden).length;
  return makeFold(`Default values: ${tally(defaults)}${overridden > 0 ? `; you override ${overridden}` : ""}`, blocks);
}

function putUnderHeading(heading: string, folds: ReportSection[]): ReportSection[] {
  return [makeParagraph(`### ${heading}`), ...(folds.length > 0 ? folds : [makeParagraph("No object changes.")])];
}

function describeDiff({ clusters, releases, skipped }: RepositoryDiff): ReportSection[] {
  const reasons = skipped.map(({ name, reason }) => formatCodeBlock("text", [name, reason]));
  const gaps = makeFold(count(skipped.length, "reason"), reasons).map((fold) => ({ ...fold, open: true }));
  return [
    ...(gaps.length > 0 ? putUnderHeading("Not compared", gaps) : []),
    ...releases.flatMap((release) => {
      const name = formatCode(`${release.namespace}/${release.name}`);
      const folds = RELEASE_TOPICS.flatMap((topic) => describeRelease(release, topic));
      return putUnderHeading(
        `${formatCode(release.cluster)} release ${name}: ${formatCode(versionsOf(release))}`,
        folds,
      );
    }),
    ...clusters.flatMap(({ cluster, objects }) =>
      putUnderHeading(
        formatCode(cluster),
        makeFold(`Objects that Flux applies: ${tally(objects)}`, formatObjects(objects)),
      ),
    ),
  ];
}

const TITLE = "## What this change does";
const CUT = "_Some of this is left out to fit. Run `gitops-init diff` for all of it._";

/** Past `limit` characters, blocks are cut before any heading or count is. */
export function diffMarkdown(diff: RepositoryDiff, limit = Infinity): string {
  const nothing = isEmpty(diff) ? [`No changes${diff.skipped.length > 0 ? " in what could be compared" : ""}.`] : [];
  const lead = [TITLE, ...nothing].map(makeParagraph);
  const sections = describeDiff(diff);
  const whole = fitSections([...lead, ...sections], Infinity);
  return whole.length <= limit ? whole : fitSections([...lead, makeParagraph(CUT), ...sections], limit, 1);
}
