// A pull request's description: risk first, then the versions, the diffs and the release notes.
import type { Change, Note, Update } from "../bump/plan";
import type { Finding } from "../../judge/findings/findings";
import { releaseParts } from "../diff/markdown";
import type { MarkdownPart } from "../../repository/change/model";
import { BODY_LIMIT } from "../../remote/github/settings";
import { count } from "../../base/terminal";
import { unique } from "../../base/data";
import { fit, type Section } from "./fit";
import { code, html, outsideLink, quote, tableHead, tableRow, text } from "./markdown";
import { footer, type Memo } from "./memory";
import type { ChangeNotes } from "./release-notes";
import type { Review } from "./review";
import type { Verdict } from "./verdict";

export interface Description {
  update: Update;
  review: Review;
  verdict: Verdict;
  notes: ChangeNotes[];
}

const RUN_CHECK = "Run `gitops-init check` on this branch for the rest.";
const RUN_DIFF = "Run `gitops-init diff --base HEAD^` on this branch for the rest.";

/** Room for the footer, so that the text is the same whatever the footer remembers. */
const FOOTER_ROOM = 2000;

const paragraph = (title: string): Section => ({ title, blocks: [], rest: "" });

function list(title: string, items: string[], rest = RUN_DIFF): Section[] {
  return items.length > 0
    ? [{ title: `### ${title}\n`, blocks: items.map((item) => `- ${item}`), rows: true, rest }]
    : [];
}

function headline({ findings, checked }: Review): string {
  const errors = findings.filter(({ severity }) => severity === "error").length;
  if (errors > 0) return `> [!CAUTION]\n> \`check\` reports ${count(errors, "new error")}. Do not merge this as it is.`;
  if (findings.length > 0) return `> [!WARNING]\n> \`check\` reports ${count(findings.length, "new warning")}.`;
  if (checked === "full") return "`check` ran in full and reports nothing new.";
  return `> [!WARNING]\n> \`check\` ${checked === "no" ? "did not run" : "ran only in part; that part reports nothing new"}.`;
}

function findingItem({ severity, rule, file, line, message, fix }: Finding): string {
  const place = file ? ` in ${code(`${file}:${line}`)}` : "";
  return `**${severity}** ${code(rule)}${place}: ${text(message)}${fix && `<br>${text(fix)}`}`;
}

function notesAt(level: Note["level"], { notes }: Update): string[] {
  return notes
    .filter((note) => note.level === level)
    .map((note) => (note.url ? `${text(note.text)} (${outsideLink("details", note.url)})` : text(note.text)));
}

function riskSections({ update, review }: Description): Section[] {
  const { findings, risks, gaps } = review;
  const steps = notesAt("step", update);
  const errorsFirst = findings.toSorted((a, b) => Number(b.severity === "error") - Number(a.severity === "error"));
  return [
    paragraph(headline(review)),
    ...(steps.length > 0 ? [paragraph("> [!IMPORTANT]\n> Read the upgrade steps below before you merge.")] : []),
    ...list("New findings", errorsFirst.map(findingItem), RUN_CHECK),
    ...list("Effects of merging", notesAt("risk", update), ""),
    ...list("Lost placement", risks.placement.map(text), RUN_CHECK),
    ...list("New privileges and RBAC", risks.privileges.map(text)),
    ...list("Immutable fields", risks.immutable.map(text)),
    ...list("Changed CRDs", [
      ...risks.breakingCrds.map((crd) => `**Breaking:** ${text(crd)}`),
      ...risks.crds.map(text),
    ]),
    ...list("Overridden values that upstream removed", risks.removedValues.map(text)),
    ...list("Upgrade steps", steps, ""),
    ...list("Not checked", gaps.map(text), RUN_CHECK),
  ];
}

const MOST_USERS = 5;

function versionRow({ name, from, to, kind, created, users }: Change): string {
  const more = users.length > MOST_USERS ? [`${users.length - MOST_USERS} more`] : [];
  const usedBy = [...users.slice(0, MOST_USERS).map(code), ...more].join(", ");
  return tableRow([code(name), code(from), code(to), kind, text(created?.slice(0, 10) ?? "unknown"), usedBy]);
}

function versionSections({ update, verdict }: Description): Section[] {
  const heading = `### Versions${update.cluster === null ? "" : ` in ${code(update.cluster)}`}`;
  const title = `${heading}\n\n${tableHead("Name", "From", "To", "Step", "Published", "Used by")}`;
  const merging = verdict.mayMerge
    ? "A rule lets this merge itself. To stop that, convert it to a draft."
    : verdict.obstacle && `A rule would let this merge itself, but ${verdict.obstacle}.`;
  return [
    { title, blocks: update.changes.map(versionRow), rows: true, rest: "The commit has them all." },
    ...[...notesAt("info", update), ...(merging ? [merging] : [])].map(paragraph),
  ];
}

const TOPICS: MarkdownPart["topic"][] = ["defaults", "objects", "crds"];

/** Only what is inside the charts: the change to Flux's own objects is the version table. */
function diffSections({ diff }: Review): Section[] {
  const releases = diff?.releases ?? [];
  const several = unique(releases.map(({ cluster }) => cluster)).length > 1;
  const parts = releases.flatMap((release) => {
    const name = html([...(several ? [release.cluster] : []), release.namespace, release.name].join("/"));
    return releaseParts(release).map((part) => ({ ...part, title: `${part.title} (<code>${name}</code>)` }));
  });
  const sections = TOPICS.flatMap((topic) => parts.filter((part) => part.topic === topic));
  const same = releases.filter(({ objects, crds }) => objects.length + crds.length === 0).map(({ name }) => code(name));
  return [
    ...sections.map(({ title, blocks }) => ({ title, blocks, folded: true, rest: RUN_DIFF })),
    ...(same.length > 0 ? [paragraph(`No rendered object changes for ${unique(same).join(", ")}.`)] : []),
  ];
}

function notesSection({ name, versions, more, failure }: ChangeNotes): Section {
  const further = more ? `See ${outsideLink(text(more.label), more.url)}.` : "";
  const written = versions.filter(({ markdown }) => markdown.trim());
  if (written.length === 0) {
    const why = failure ? `could not be read (${text(failure)})` : "were not found";
    return paragraph(`Release notes for ${code(name)} ${why}. ${further}`.trim());
  }
  const blocks = versions.map(({ version, url, markdown }) => {
    return `#### ${outsideLink(text(version), url)}\n\n${markdown.trim() ? quote(markdown) : "No notes were found."}`;
  });
  const title = `Release notes: ${count(versions.length, "version")} (<code>${html(name)}</code>)`;
  return { title, blocks, folded: true, rest: further };
}

export function bodyOf(description: Description, memo: Memo): string {
  const sections = [
    ...riskSections(description),
    ...versionSections(description),
    ...diffSections(description.review),
    ...description.notes.map(notesSection),
  ];
  const end = `\n\n${footer(memo)}`;
  return fit(sections, BODY_LIMIT - Math.max(FOOTER_ROOM, end.length)) + end;
}
