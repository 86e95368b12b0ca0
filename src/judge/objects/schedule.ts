// A CronJob's schedule and time zone, as Kubernetes reads them.
import type { ValueCheck } from "../crd/violation";
import { shapeText } from "./shapes";

const FIELDS: [name: string, least: number, most: number, words?: string][] = [
  ["minute", 0, 59],
  ["hour", 0, 23],
  ["day of the month", 1, 31],
  ["month", 1, 12, "jan feb mar apr may jun jul aug sep oct nov dec"],
  ["day of the week", 0, 6, "sun mon tue wed thu fri sat"],
];

const DESCRIPTOR = /^@(yearly|annually|monthly|weekly|daily|midnight|hourly|every ([\d.]+(ns|us|µs|ms|s|m|h))+)$/;

function isRange(text: string, [, least, most, words = ""]: (typeof FIELDS)[number]): boolean {
  const [, first, last = first, step = "1"] = /^(?:[*?]|(\w+)(?:-(\w+))?)(?:\/(\d+))?$/.exec(text) ?? ["", "!"];
  const read = (word: string): number =>
    /^\d+$/.test(word) ? Number(word) : words.split(" ").indexOf(word.toLowerCase()) + least;
  if (Number(step) === 0) return false;
  return (
    first === undefined || (read(first) >= least && read(first) <= read(last ?? first) && read(last ?? first) <= most)
  );
}

function explainSchedule(schedule: string): string | undefined {
  if (/^(CRON_)?TZ=/.test(schedule)) return "names a time zone, which belongs in timeZone";
  if (schedule.startsWith("@")) return DESCRIPTOR.test(schedule) ? undefined : "is no known schedule, such as @daily";
  const parts = schedule.trim().split(/\s+/);
  if (parts.length !== FIELDS.length) return `must have five fields, and has ${parts.length}`;
  const wrong = FIELDS.find((field, i) => !parts[i]?.split(",").every((one) => one === "" || isRange(one, field)));
  return wrong && `has a ${wrong[0]} that is not within ${wrong[1]} to ${wrong[2]}`;
}

export const schedule: ValueCheck = (value) => {
  const problem = typeof value === "string" ? explainSchedule(value) : undefined;
  return problem ? [{ path: [], problem }] : [];
};

function isTimeZone(timeZone: string): boolean {
  try {
    const resolved = new Intl.DateTimeFormat("en", { timeZone }).resolvedOptions().timeZone;
    // Go minds the case of a name, and JavaScript does not.
    return resolved === timeZone || resolved.toLowerCase() !== timeZone.toLowerCase();
  } catch {
    return false;
  }
}

export const timeZone = shapeText(isTimeZone, "is no time zone, such as Europe/Berlin or Etc/UTC");
