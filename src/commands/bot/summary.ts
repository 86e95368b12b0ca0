// What a run did, for the terminal and for the job summary.
import { leftOutText } from "../bump/text";
import type { Located } from "../../base/located";
import { count, printable, type Paint } from "../../base/terminal";
import { fitSections, makeList, type ReportSection } from "../../base/markdown-fit";
import { formatCode, formatLink, formatTableHead, formatTableRow, formatText } from "../../base/markdown";
import type { Action, BotReport, Obsolete, Outcome } from "./result";
import type { PinPlace } from "../../repository/pins/pin";

const NOTHING = "No pull request is needed.";

/** GitHub drops a step's summary that is larger than 1 MiB, and a character takes up to three bytes. */
const SUMMARY_LIMIT = 340_000;

const WRITES: Action[] = ["created", "updated", "rebased", "closed"];

function describeOutcome({ action, draft, autoMerge, reason }: Outcome, dryRun: boolean): string {
  const words = [
    `${dryRun && WRITES.includes(action) ? "would be " : ""}${action.replace("-", " ")}`,
    draft && "draft",
    autoMerge && "merges itself",
  ];
  return words.filter(Boolean).join(", ") + (reason ? `: ${reason}` : "");
}

const listPullRequests = ({ updates, obsolete }: BotReport): Obsolete[] => [...updates, ...obsolete];

const formatPlace = ({ file, line }: Pick<PinPlace, "file" | "line">): string => (file ? `${file}:${line}` : "");

export function formatReport(report: BotReport, paint: Paint): string {
  const pulls = listPullRequests(report).map(({ title, branch, pullRequest }) => {
    const { url, body } = pullRequest;
    const status = `  ${printable(describeOutcome(pullRequest, report.dryRun))}  ${paint("dim", printable(url ?? branch))}`;
    return [paint("bold", printable(title)), status, ...(body ? ["", printable(body), ""] : [])].join("\n");
  });
  const totals = `${count(report.current.length, "pin")} up to date.`;
  const top = pulls.join("\n") || (report.errors.length > 0 ? "" : NOTHING);
  return [top, ...leftOutText(report, paint), totals].filter(Boolean).join("\n\n");
}

function listItems(title: string, items: string[], folded = false): ReportSection[] {
  return makeList(title, items, "Run `gitops-init bump` for the rest.", folded);
}

const formatPin = (pin: Omit<PinPlace, "type">, words: string): string =>
  `${formatCode(pin.name)}${pin.file && ` in ${formatCode(formatPlace(pin))}`}: ${formatText(words)}`;

const formatFault = (fault: Located): string =>
  [fault.file && formatCode(formatPlace(fault)), formatText(`${fault.message}. ${fault.fix}`)]
    .filter(Boolean)
    .join(" ");

const HEADING = "## Version bumps";

export function formatJobSummary(report: BotReport): string {
  const rows = listPullRequests(report).map(({ title, pullRequest }) => {
    const { number, url } = pullRequest;
    return formatTableRow([
      number === null ? "" : formatLink(`#${number}`, url),
      formatText(title),
      formatText(describeOutcome(pullRequest, report.dryRun)),
    ]);
  });
  const top =
    rows.length > 0 ? formatTableHead("Pull request", "Title", "Result") : report.errors.length > 0 ? "" : NOTHING;
  const sections = [
    { title: `${HEADING}\n\n${top}`, blocks: rows, rows: true, rest: "" },
    ...listItems(
      "Failed",
      report.errors.map((pin) => formatPin(pin, pin.message)),
    ),
    ...listItems("Warnings", report.warnings.map(formatFault)),
    ...listItems(
      "Held back",
      report.held.map((pin) => formatPin(pin, `${pin.version}: ${pin.reason}`)),
    ),
    ...listItems(
      "Skipped",
      report.skipped.map((pin) => formatPin(pin, pin.reason)),
      true,
    ),
    ...listItems(
      "Current",
      report.current.map((pin) => formatPin(pin, pin.version)),
      true,
    ),
  ];
  return `${fitSections(sections, SUMMARY_LIMIT)}\n`;
}

export function formatFailureSummary(errors: Located[]): string {
  return `${HEADING}\n\n${fitSections(listItems("The run stopped", errors.map(formatFault)), SUMMARY_LIMIT)}\n`;
}
