// Text from files and charts appears only inside fences and code spans, where it cannot link, ping or format anything.
import { fitSections, makeList, makeParagraph, type ReportSection } from "../../base/markdown-fit";
import { groupBy } from "../../base/data";
import { formatCode, formatCodeBlock, formatTableHead, formatTableRow, formatText } from "../../base/markdown";
import { count } from "../../base/terminal";
import type { Finding } from "../../judge/findings/findings";
import type { ChangeReview } from "../../judge/review";
import { mergeFindings } from "../../judge/step/findings";
import type { TerraformRow } from "../../judge/step/terraform-rows";
import { classifyChange, tally } from "./document";
import { describeTotals, groupImages, listAlarms, shortenSides } from "./summary";
import { defaultsLines, objectLines, versionsOf } from "../../repository/change/lines";
import type { ObjectChange, ReleaseDiff, RepositoryDiff } from "../../repository/change/model";
import { verbOf } from "../../repository/change/objects";

const VERBS = { added: "Added", removed: "Removed", changed: "Changed", stays: "Stays" };

function formatObject(change: ObjectChange): string {
  const lines = objectLines(change);
  const title = `**${VERBS[classifyChange(change)]}** ${formatCode(change.id)}`;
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
  const reasons = [...groupBy(skipped, ({ reason }) => reason)].map(([reason, same]) =>
    formatCodeBlock("text", [...same.map(({ name }) => name), reason]),
  );
  const gaps = makeFold(count(reasons.length, "reason"), reasons).map((fold) => ({ ...fold, open: true }));
  return [
    ...(gaps.length > 0 ? putUnderHeading("Not compared", gaps) : []),
    ...releases.flatMap((release) => {
      const name = formatCode(`${release.namespace}/${release.name}`);
      const folds = RELEASE_TOPICS.flatMap((topic) => describeRelease(release, topic));
      return putUnderHeading(`${formatCode(release.cluster)} release ${name}: ${formatCode(versionsOf(release))}`, [
        ...(release.held ? [makeParagraph(`**Not applied yet:** ${formatText(release.held)}.`)] : []),
        ...folds,
      ]);
    }),
    ...clusters.flatMap(({ cluster, objects }) =>
      putUnderHeading(
        formatCode(cluster),
        makeFold(`Objects that Flux applies: ${tally(objects)}`, formatObjects(objects)),
      ),
    ),
  ];
}

export function formatFinding({ severity, rule, file, line, message, fix }: Finding): string {
  const place = file ? ` in ${formatCode(`${file}:${line}`)}` : "";
  return `**${severity}** ${formatCode(rule)}${place}: ${formatText(message)}${fix && `<br>${formatText(fix)}`}`;
}

/** A chart can bring dozens of risks of one rule, which would push all else off the first screen. */
const MOST_UNFOLDED = 3;

function describeRisks(risks: Finding[]): ReportSection[] {
  const format = (risk: Finding): string => `${risk.cluster && `${formatCode(risk.cluster)} `}${formatFinding(risk)}`;
  const byRule = [...groupBy(mergeFindings(risks), ({ rule }) => rule)];
  const shown = byRule.flatMap(([, same]) => same.slice(0, MOST_UNFOLDED));
  return [
    ...makeList("Risks", shown.map(format), ""),
    ...byRule.flatMap(([rule, same]) =>
      makeList(`More of <code>${rule}</code>`, same.slice(MOST_UNFOLDED).map(format), "", true),
    ),
  ];
}

function describeTerraform(rows: TerraformRow[]): ReportSection[] {
  const blocks = rows.map((row) => {
    const effect = row.effect === "updates" || row.effect === "unknown" ? row.effect : `**${row.effect}**`;
    const place = `${formatCode(row.address)}<br>${formatCode(`${row.file}:${row.line}`)}`;
    return formatTableRow([effect, place, ...shortenSides(row).map(formatCode)]);
  });
  const title = `### Terraform\n\n${formatTableHead("Effect", "Setting", "From", "To")}`;
  return rows.length > 0 ? [{ title, blocks, rows: true, rest: "" }] : [];
}

function describeVerdict(review: ChangeReview): ReportSection[] {
  const alarms = listAlarms(review);
  const alert = [
    `[!${alarms[0]?.level === "error" ? "CAUTION" : "WARNING"}]`,
    alarms.map(({ text }) => text).join(" "),
  ];
  const images = groupImages(review.images).map(
    ({ move, users }) => `${formatCode(move)} in ${users.map(formatCode).join(", ")}`,
  );
  return [
    ...(alarms.length > 0 ? [makeParagraph(alert.map((line) => `> ${line}`).join("\n"))] : []),
    makeParagraph(describeTotals(review)),
    ...describeRisks(review.risks),
    ...describeTerraform(review.terraform),
    ...makeList("Images", images, ""),
  ];
}

const TITLE = "## What this change does";
const CUT = "_Some of this is left out to fit. Run `gitops-init diff` for all of it._";

/** Past `limit` characters, blocks are cut before any heading or count is. */
export function diffMarkdown(diff: ChangeReview, limit = Infinity): string {
  const lead = [makeParagraph(TITLE)];
  const sections = [...describeVerdict(diff), ...describeDiff(diff)];
  const whole = fitSections([...lead, ...sections], Infinity);
  return whole.length <= limit ? whole : fitSections([...lead, makeParagraph(CUT), ...sections], limit, 1);
}
