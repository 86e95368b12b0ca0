import { posix } from "node:path";
import type { Finding } from "../../judge/findings/findings";

const percent = (sign: string): string => `%${sign.charCodeAt(0).toString(16).toUpperCase().padStart(2, "0")}`;
const data = (text: string): string => text.replace(/[%\r\n]/g, percent);
const property = (text: string): string => text.replace(/[%\r\n:,]/g, percent);

/** A finding as a GitHub Actions workflow command. `folder` is where the repository is in the checkout. */
export function annotation({ rule, severity, file, line, column, message, fix }: Finding, folder: string): string {
  const place = file ? `file=${property(posix.join(folder, file))},line=${line},col=${column},` : "";
  return `::${severity} ${place}title=${property(rule)}::${data(`${message}\n${fix}`.trim())}`;
}

/** The runner obeys commands anywhere in a log, so text from a pull request must not spell one. */
export function withoutCommands(text: string): string {
  return text.replace(/^(\s*):(?=:)/gm, "$1: ").replaceAll("##[", "## [");
}
