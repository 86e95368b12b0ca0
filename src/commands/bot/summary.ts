// What a run did, for the terminal and for the job summary.
import { leftOutText } from "../bump/text";
import type { Located } from "../../base/located";
import { count, printable, type Paint } from "../../base/terminal";
import { fit, type Section } from "./fit";
import { code, link, tableHead, tableRow, text } from "./markdown";
import type { Action, BotReport, Obsolete, Outcome } from "./result";
import type { PinPlace } from "../../repository/pins/pin";

const NOTHING = "No pull request is needed.";

/** GitHub drops a step's summary that is larger than 1 MiB, and a character takes up to three bytes. */
const SUMMARY_LIMIT = 340_000;

const WRITES: Action[] = ["created", "updated", "rebased", "closed"];

function wordsFor({ action, draft, autoMerge, reason }: Outcome, dryRun: boolean): string {
  const words = [
    `${dryRun && WRITES.includes(action) ? "would be " : ""}${action.replace("-", " ")}`,
    draft && "draft",
    autoMerge && "merges itself",
  ];
  return words.filter(Boolean).join(", ") + (reason ? `: ${reason}` : "");
}

const pullsOf = ({ updates, obsolete }: BotReport): Obsolete[] => [...updates, ...obsolete];

const placeOf = ({ file, line }: Pick<PinPlace, "file" | "line">): string => (file ? `${file}:${line}` : "");

export function reportText(report: BotReport, paint: Paint): string {
  const pulls = pullsOf(report).map(({ title, branch, pullRequest }) => {
    const { url, body } = pullRequest;
    const status = `  ${printable(wordsFor(pullRequest, report.dryRun))}  ${paint("dim", printable(url ?? branch))}`;
    return [paint("bold", printable(title)), status, ...(body ? ["", printable(body), ""] : [])].join("\n");
  });
  const totals = `${count(report.current.length, "pin")} up to date.`;
  const top = pulls.join("\n") || (report.errors.length > 0 ? "" : NOTHING);
  return [top, ...leftOutText(report, paint), totals].filter(Boolean).join("\n\n");
}

function list(title: string, items: string[], folded = false): Section[] {
  const blocks = items.map((item) => `- ${item}`);
  const rest = "Run `gitops-init bump` for the rest.";
  return items.length > 0
    ? [{ title: folded ? `${title} (${items.length})` : `### ${title}\n`, blocks, rows: true, folded, rest }]
    : [];
}

const pinItem = (pin: PinPlace, words: string): string =>
  `${code(pin.name)}${pin.file && ` in ${code(placeOf(pin))}`}: ${text(words)}`;

const faultItem = (fault: Located): string =>
  [fault.file && code(placeOf(fault)), text(`${fault.message}. ${fault.fix}`)].filter(Boolean).join(" ");

const HEADING = "## Version bumps";

export function jobSummary(report: BotReport): string {
  const rows = pullsOf(report).map(({ title, pullRequest }) => {
    const { number, url } = pullRequest;
    return tableRow([
      number === null ? "" : link(`#${number}`, url),
      text(title),
      text(wordsFor(pullRequest, report.dryRun)),
    ]);
  });
  const top = rows.length > 0 ? tableHead("Pull request", "Title", "Result") : report.errors.length > 0 ? "" : NOTHING;
  const sections = [
    { title: `${HEADING}\n\n${top}`, blocks: rows, rows: true, rest: "" },
    ...list(
      "Failed",
      report.errors.map((pin) => pinItem(pin, pin.message)),
    ),
    ...list("Warnings", report.warnings.map(faultItem)),
    ...list(
      "Held back",
      report.held.map((pin) => pinItem(pin, `${pin.version}: ${pin.reason}`)),
    ),
    ...list(
      "Skipped",
      report.skipped.map((pin) => pinItem(pin, pin.reason)),
      true,
    ),
    ...list(
      "Current",
      report.current.map((pin) => pinItem(pin, pin.version)),
      true,
    ),
  ];
  return `${fit(sections, SUMMARY_LIMIT)}\n`;
}

export function failureSummary(errors: Located[]): string {
  return `${HEADING}\n\n${fit(list("The run stopped", errors.map(faultItem)), SUMMARY_LIMIT)}\n`;
}
