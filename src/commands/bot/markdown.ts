import { printable } from "../../base/terminal";

/** Invisible, and it works alike inside and outside code, so nothing here has to tell which is which. */
const BREAK = "\u200B";

/** Stops text from pinging people, and from leaving a backlink on an issue or closing one. */
function unlink(source: string): string {
  return source
    .replace(/&(?=#|[a-z]+;)(?!(?:amp|lt|gt|quot|nbsp);)/gi, `&${BREAK}`)
    .replace(/(?<![a-z\d])@(?=\S)/gi, `@${BREAK}`)
    .replace(/(#|(?<![a-z\d])GH\\?-)(?=\d)/gi, `$1${BREAK}`)
    .replace(
      /(?<![\w.-])(?:www\\?\.)?github\\?\.com(?=\S{0,300}?\/(?:issues|pull|discussions|commit)\b)/gi,
      "redirect.github.com",
    );
}

function oneLine(source: string): string {
  const line = printable(source.replace(/\s+/g, " ")).trim();
  return line.length > 1000 ? `${line.slice(0, 1000).replace(/\p{Surrogate}/gu, "")}…` : line;
}

export function code(source: string): string {
  const line = oneLine(source).replaceAll("`", "'");
  return `\`${line || " "}\``;
}

const CODE_SPAN = /(?<!`)`[^`]+`(?!`)/;
const WEB_ADDRESS = /\bhttps?:\/\/[\w./:%?=+-]*[\w/](?:#[a-z][\w-]*)?(?=[.,;:)]*(?: |$))/;
const KEPT = new RegExp(`(${CODE_SPAN.source}|${WEB_ADDRESS.source})`);

/** The last two keep a link from starting by itself, since it would swallow the backslashes after it. */
const MARKUP = /[\\`*[\]<>~$&]|(?<![a-z\d])_|_(?![a-z\d])|:(?=\/\/)|(?<=www)\./gi;

/** Plain text on one line. Only its `code spans` and web addresses keep their meaning. */
export function text(source: string): string {
  const keep = (part: string): string => (part.startsWith("`") ? part : `<${unlink(part).replaceAll(BREAK, "")}>`);
  return oneLine(source)
    .split(KEPT)
    .map((part, index) => (index % 2 ? keep(part) : unlink(part).replace(MARKUP, "\\$&")))
    .join("")
    .replace(/^(?=[#+-])|(?<=^\d+)(?=[.)](?: |$))/, "\\");
}

/** Plain text inside an HTML element, such as a `<summary>`. */
export function html(source: string): string {
  return unlink(oneLine(source)).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

/** `label` is Markdown already. Anything but a web address leaves just the label. */
export function link(label: string, url: string | null | undefined): string {
  if (!url || !/^https?:\/\//.test(url) || !URL.canParse(url)) return label;
  const target = Object.assign(new URL(url), { username: "", password: "" }).href;
  return `[${label}](${target.replace(/[()|\\`]/g, (sign) => `%${sign.charCodeAt(0).toString(16)}`)})`;
}

/** A link to another project, which leaves no backlink there. */
export function outsideLink(label: string, url: string | undefined): string {
  return link(label, url && unlink(url).replaceAll(BREAK, ""));
}

/** The cells are Markdown already. */
export function tableRow(cells: string[]): string {
  return `| ${cells.map((cell) => cell.replace(/\\*\|/g, "\\|")).join(" | ")} |`;
}

export const tableHead = (...titles: string[]): string => `${tableRow(titles)}\n|${"---|".repeat(titles.length)}`;

const LAYOUT_TAGS = /<\/?(?:a|b|br|center|code|details|div|em|h\d|i|img|p|picture|strong|summary)(?:\s[^<>]*)?\/?>/gi;
const LONGEST_NOTES = 8000;

/** Someone else's Markdown, made harmless. As a quotation, a fence that it leaves open ends where it ends. */
export function quote(source: string): string {
  const tidy = printable(source.replace(/\r\n?/g, "\n"))
    .replace(/<!--[^]*?(?:-->|$)/g, "")
    .replace(/<table[\s>][^]*?(?:<\/table>|$)/gi, "")
    .replace(LAYOUT_TAGS, "")
    .replace(/\n\s*\n/g, "\n\n")
    .trim();
  const end = tidy.lastIndexOf("\n", LONGEST_NOTES);
  const short = tidy.length > LONGEST_NOTES ? `${tidy.slice(0, end > 0 ? end : LONGEST_NOTES)}\n\n…` : tidy;
  const lines = unlink(short)
    .replace(/<(?=[a-z/!?])/gi, `<${BREAK}`)
    // A footnote, or a link named like an alert, would take effect outside the quotation.
    .replace(/\[(?=[!^])/g, `[${BREAK}`)
    // An image would tell its server who reads the pull request.
    .replace(/!(?=\[)/g, `!${BREAK}`)
    .split("\n");
  let fenced = false;
  return lines
    .map((line) => {
      if (/^\s*(```|~~~)/.test(line)) fenced = !fenced;
      return `> ${fenced ? line : line.replace(/^#{1,4} /, "##### ")}`.trimEnd();
    })
    .join("\n");
}
