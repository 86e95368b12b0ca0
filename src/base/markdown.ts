// Writes other people's text as GitHub's Markdown, so that it formats nothing and notifies nobody.
import { printable } from "./terminal";

/** A zero-width space ends a mention or a reference without showing. */
const BREAK = "\u200B";

/** GitHub leaves no backlink for an address on this other host of its own, which leads to the same page. */
export function defuseAddress(source: string): string {
  return source.replace(
    /(?<![\w.-])(?:www\.)?github\.com(?=\S{0,300}?\/(?:issues|pull|discussions|commit)\b)/gi,
    "redirect.github.com",
  );
}

/** Stops plain text from pinging people, and from leaving a backlink on an issue or closing one. */
export function defuseReferences(source: string): string {
  return defuseAddress(source)
    .replace(/(?<![a-z\d])@(?=[^\s\u200B])/gi, `@${BREAK}`)
    .replace(/(#|(?<![a-z\d])GH-)(?=\d)/gi, `$1${BREAK}`);
}

function flattenText(source: string): string {
  const line = printable(source.replace(/\s+/g, " ")).trim();
  return line.length > 1000 ? `${line.slice(0, 1000).replace(/\p{Surrogate}/gu, "")}…` : line;
}

/** A delimiter must be longer than every run of backticks in the code that it encloses. */
function chooseDelimiter(code: string, least: number): string {
  return "`".repeat((code.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), least));
}

export function formatCode(source: string): string {
  const line = flattenText(source);
  const delimiter = chooseDelimiter(line, 1);
  return delimiter + (/^[^`]+$/.test(line) ? line : ` ${line} `) + delimiter;
}

export function formatCodeBlock(language: string, lines: string[]): string {
  const code = printable(lines.join("\n"));
  const delimiter = chooseDelimiter(code, 3);
  return `${delimiter}${language}\n${code}\n${delimiter}`;
}

const CODE_SPAN = /(?<!`)`[^`]+`(?!`)/;
const WEB_ADDRESS = /\bhttps?:\/\/[\w./:%?=+-]*[\w/](?:#[a-z][\w-]*)?(?=[.,;:)]*(?: |$))/;
const KEPT = new RegExp(`(${CODE_SPAN.source}|${WEB_ADDRESS.source})`);

/** The last two keep a link from starting by itself, since it would swallow the backslashes after it. */
const MARKUP = /[\\`*[\]<>~$&]|(?<![a-z\d])_|_(?![a-z\d])|:(?=\/\/)|(?<=www)\./gi;

/** Plain text on one line. Only its `code spans` and web addresses keep their meaning. */
export function formatText(source: string): string {
  const keep = (part: string): string => (part.startsWith("`") ? part : `<${defuseAddress(part)}>`);
  return flattenText(source)
    .split(KEPT)
    .map((part, index) => (index % 2 ? keep(part) : defuseReferences(part).replace(MARKUP, "\\$&")))
    .join("")
    .replace(/^(?=[#+-])|(?<=^\d+)(?=[.)](?: |$))/, "\\");
}

/** Plain text inside an HTML element, such as a `<summary>`. */
export function formatHtmlText(source: string): string {
  return defuseReferences(flattenText(source)).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

/** `label` is Markdown already. Anything but a web address leaves just the label. */
export function formatLink(label: string, url: string | null | undefined): string {
  if (!url || !/^https?:\/\//.test(url) || !URL.canParse(url)) return label;
  const target = Object.assign(new URL(url), { username: "", password: "" }).href;
  return `[${label}](${target.replace(/[()|\\`]/g, (sign) => `%${sign.charCodeAt(0).toString(16)}`)})`;
}

/** A link to another project, which leaves no backlink there. */
export function formatOutsideLink(label: string, url: string | undefined): string {
  return formatLink(label, url && defuseAddress(url));
}

/** The cells are Markdown already. */
export function formatTableRow(cells: string[]): string {
  return `| ${cells.map((cell) => cell.replace(/\\*\|/g, "\\|")).join(" | ")} |`;
}

export const formatTableHead = (...titles: string[]): string =>
  `${formatTableRow(titles)}\n|${"---|".repeat(titles.length)}`;
