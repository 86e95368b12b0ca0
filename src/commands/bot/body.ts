// A pull request's description: risk first, then the versions, the diffs and the release notes.
import type { Change, Note, Update } from "../bump/plan";
import { describeRelease, formatFinding, type ReleaseTopic } from "../diff/markdown";
import { groupImages } from "../diff/summary";
import { BODY_LIMIT } from "../../remote/github/settings";
import { count } from "../../base/terminal";
import { unique } from "../../base/data";
import { fitSections, makeList, makeParagraph, type ReportSection } from "../../base/markdown-fit";
import {
  formatCode,
  formatHtmlText,
  formatOutsideLink,
  formatTableHead,
  formatTableRow,
  formatText,
} from "../../base/markdown";
import { quoteMarkdown } from "../../base/markdown-quote";
import { identifyOffer, identifyVersions } from "./identity";
import { formatFooter, type Memo } from "./memo";
import type { ChangeNotes } from "./release-notes";
import type { UpdateReview } from "./review";
import type { MergeVerdict } from "./verdict";

export interface UpdateDescription {
  update: Update;
  review: UpdateReview;
  verdict: MergeVerdict;
  notes: ChangeNotes[];
}

const NO_EFFECT_ALERT =
  "> [!WARNING]\n> This changes no object that Flux applies. A patch overrides the version, or nothing builds its file.";
const RUN_CHECK = "Run `gitops-init check` on this branch for the rest.";
const RUN_DIFF = "Run `gitops-init diff --base HEAD^` on this branch for the rest.";

/** The footer gets fixed room, so that the text is the same whatever the footer remembers. */
const FOOTER_ROOM = 2000;

function formatHeadline({ findings, checked }: UpdateReview): string {
  const errors = findings.filter(({ severity }) => severity === "error").length;
  if (errors > 0) return `> [!CAUTION]\n> \`check\` reports ${count(errors, "new error")}. Do not merge this as it is.`;
  if (findings.length > 0) return `> [!WARNING]\n> \`check\` reports ${count(findings.length, "new warning")}.`;
  if (checked === "touched") return "`check` reports nothing new. It left out only releases that this does not touch.";
  if (checked === "full") return "`check` ran in full and reports nothing new.";
  return `> [!WARNING]\n> \`check\` ${checked === "no" ? "did not run" : "ran only in part; that part reports nothing new"}.`;
}

function formatNotes(level: Note["level"], { notes }: Update): string[] {
  return notes
    .filter((note) => note.level === level)
    .map((note) =>
      note.url ? `${formatText(note.text)} (${formatOutsideLink("details", note.url)})` : formatText(note.text),
    );
}

function describeRisks({ update, review, verdict }: UpdateDescription): ReportSection[] {
  const { findings, risks, gaps, doubts } = review;
  const steps = formatNotes("step", update);
  const errorsFirst = findings.toSorted((a, b) => Number(b.severity === "error") - Number(a.severity === "error"));
  return [
    ...(verdict.hasNoEffect ? [makeParagraph(NO_EFFECT_ALERT)] : []),
    makeParagraph(formatHeadline(review)),
    ...(steps.length > 0 ? [makeParagraph("> [!IMPORTANT]\n> Read the upgrade steps below before you merge.")] : []),
    ...makeList("New findings", errorsFirst.map(formatFinding), RUN_CHECK),
    ...makeList("Doubtful downloads", doubts.map(formatText), ""),
    ...makeList("Effects of merging", formatNotes("risk", update), ""),
    ...makeList("Lost placement", risks.placement.map(formatText), RUN_CHECK),
    ...makeList("New privileges and RBAC", risks.privileges.map(formatText), RUN_DIFF),
    ...makeList("Immutable fields", risks.immutable.map(formatText), RUN_DIFF),
    ...makeList(
      "Changed CRDs",
      [...risks.breakingCrds.map((crd) => `**Breaking:** ${formatText(crd)}`), ...risks.crds.map(formatText)],
      RUN_DIFF,
    ),
    ...makeList("Overridden values that upstream removed", risks.removedValues.map(formatText), RUN_DIFF),
    ...makeList("Upgrade steps", steps, ""),
    ...makeList("Not checked", gaps.map(formatText), RUN_CHECK),
  ];
}

const MOST_USERS = 5;

function formatVersionRow({ name, from, to, kind, created, users }: Change): string {
  const more = users.length > MOST_USERS ? [`${users.length - MOST_USERS} more`] : [];
  const usedBy = [...users.slice(0, MOST_USERS).map(formatCode), ...more].join(", ");
  return formatTableRow([
    formatCode(name),
    formatCode(from),
    formatCode(to),
    kind,
    formatText(created?.slice(0, 10) ?? "unknown"),
    usedBy,
  ]);
}

function describeVersions({ update, verdict }: UpdateDescription): ReportSection[] {
  const heading = `### Versions${update.cluster === null ? "" : ` in ${formatCode(update.cluster)}`}`;
  const title = `${heading}\n\n${formatTableHead("Name", "From", "To", "Step", "Published", "Used by")}`;
  const merging = verdict.mayMerge
    ? "A rule lets this merge itself. To stop that, convert it to a draft or request changes."
    : verdict.obstacle && `A rule would let this merge itself, but ${verdict.obstacle}.`;
  return [
    { title, blocks: update.changes.map(formatVersionRow), rows: true, rest: "The commit has them all." },
    ...[...formatNotes("info", update), ...(merging ? [merging] : [])].map(makeParagraph),
  ];
}

const TOPICS: ReleaseTopic[] = ["defaults", "objects", "crds"];

/** These show only what is inside the charts, since the version table has the change to Flux's own objects. */
function describeDiffs({ diff }: UpdateReview): ReportSection[] {
  const releases = diff?.releases ?? [];
  const several = unique(releases.map(({ cluster }) => cluster)).length > 1;
  const folds = TOPICS.flatMap((topic) =>
    releases.flatMap((release) => {
      const name = formatHtmlText([...(several ? [release.cluster] : []), release.namespace, release.name].join("/"));
      return describeRelease(release, topic).map((fold) => ({
        ...fold,
        title: `${fold.title} (<code>${name}</code>)`,
        rest: RUN_DIFF,
      }));
    }),
  );
  const same = releases
    .filter(({ objects, crds }) => objects.length + crds.length === 0)
    .map(({ name }) => formatCode(name));
  return [
    ...folds,
    ...(same.length > 0 ? [makeParagraph(`No rendered object changes for ${unique(same).join(", ")}.`)] : []),
  ];
}

function describeReleaseNotes({ name, versions, more, failure }: ChangeNotes): ReportSection {
  const further = more ? `See ${formatOutsideLink(formatText(more.label), more.url)}.` : "";
  const written = versions.filter(({ markdown }) => markdown.trim());
  if (written.length === 0) {
    const why = failure ? `could not be read (${formatText(failure)})` : "were not found";
    return makeParagraph(`Release notes for ${formatCode(name)} ${why}. ${further}`.trim());
  }
  const blocks = versions.map(({ version, url, markdown }) => {
    return `#### ${formatOutsideLink(formatText(version), url)}\n\n${markdown.trim() ? quoteMarkdown(markdown) : "No notes were found."}`;
  });
  const title = `Release notes: ${count(versions.length, "version")} (<code>${formatHtmlText(name)}</code>)`;
  return { title, blocks, folded: true, rest: further };
}

/** The part of a memo that follows from the description. */
export function composeMemo({
  update,
  verdict,
  notes,
}: UpdateDescription): Omit<Memo, "commit" | "folder" | "draft" | "unannounced"> {
  const lacksNotes = notes.some(({ failure }) => failure !== undefined);
  return {
    offer: identifyOffer(update),
    versions: identifyVersions(update),
    files: unique(update.pins.map(({ file }) => file)).slice(0, 5),
    verdict: verdict.digest,
    automerge: verdict.mayMerge,
    lacksNotes,
    obsolete: false,
  };
}

export function composeBody(description: UpdateDescription, memo: Memo): string {
  const sections = [
    ...describeRisks(description),
    ...describeVersions(description),
    ...makeList(
      "Images",
      groupImages(description.review.diff?.images ?? []).map(({ move }) => formatCode(move)),
      RUN_DIFF,
    ),
    ...describeDiffs(description.review),
    ...description.notes.map(describeReleaseNotes),
  ];
  const end = `\n\n${formatFooter(memo)}`;
  return fitSections(sections, BODY_LIMIT - Math.max(FOOTER_ROOM, end.length)) + end;
}
