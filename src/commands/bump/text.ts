// The terminal's view of a bump report.
import { count, printable, type Paint } from "../../base/terminal";
import { groupBy, unique } from "../../base/data";
import type { BumpReport, ReportedUpdate } from "./report";
import type { FailedPin } from "./plan";
import type { UpdateKind } from "./choose/update-kind";

const COLOURS = { patch: "green", minor: "cyan", major: "red", ami: "yellow" } as const satisfies Record<
  UpdateKind,
  string
>;

type ListedPin = Omit<FailedPin, "message">;

const placeText = ({ file, line }: ListedPin): string => printable(`${file}:${line}`);
const nameText = ({ name, cluster }: ListedPin | ReportedUpdate): string =>
  printable(cluster ? `${name} (${cluster})` : name);

function updateLines(update: ReportedUpdate, paint: Paint): string[] {
  const { kind, pins, notes, written } = update;
  const state = written === undefined ? "" : written ? "  written" : "  not written";
  const isOneName = pins.every(({ name }) => name === update.name);
  return [
    `  ${paint(COLOURS[kind], kind.padEnd(5))}  ${paint("bold", nameText(update))}${state}`,
    ...pins.map((pin) => {
      const name = isOneName ? "" : `${pin.name} `;
      const left = written && !pin.written ? "  not written" : "";
      return `         ${printable(`${name}${pin.from} → ${pin.to}`)}  ${paint("dim", placeText(pin))}${left}`;
    }),
    ...notes
      .filter(({ level }) => level !== "info")
      .map(({ text }) => `         ${paint("yellow", "!")} ${printable(text)}`),
  ];
}

/** Pins that have the same thing said of them are listed under it. */
function section<T extends ListedPin>(heading: string, pins: T[], said: (pin: T) => string, paint: Paint): string[] {
  if (pins.length === 0) return [];
  const lines = [...groupBy(pins, (pin) => nameText(pin) + printable(said(pin)))].flatMap(([text, same]) => [
    `  ${text}`,
    ...unique(same.map(placeText)).map((place) => `    ${paint("dim", place)}`),
  ]);
  return [[paint("bold", heading), ...lines].join("\n")];
}

/** The held, skipped and failed pins, each section a paragraph. */
export function leftOutText({ held, skipped, errors }: Omit<BumpReport, "updates">, paint: Paint): string[] {
  // Images are off by default, and a repository may name hundreds.
  const turnedOff = groupBy(
    skipped.filter(({ code }) => code === "type-off"),
    ({ type }) => type,
  );
  const named = skipped.filter(({ code }) => code !== "type-off");
  return [
    ...section("Held back", held, ({ version, reason }) => ` ${version}: ${reason}`, paint),
    ...section("Skipped", named, ({ reason }) => `: ${reason}`, paint),
    ...[...turnedOff].map(
      ([type, pins]) => `Skipped ${count(pins.length, `${type} pin`)}: updates.types does not list ${type}.`,
    ),
    ...section("Failed", errors, ({ message }) => `: ${message}`, paint),
  ];
}

function nextStep(updates: ReportedUpdate[], major: boolean): string {
  if (updates.some(({ written }) => written === undefined)) {
    return "\nApply them with `gitops-init bump --write` (add --major for majors), or open pull requests with --pr.";
  }
  const majorsLeft = !major && updates.some(({ kind }) => kind === "major");
  const review = updates.some(({ written }) => written) ? "\nReview them with `gitops-init diff`." : "";
  return review + (majorsLeft ? "\nAdd --major to write new majors too." : "");
}

export function bumpText(report: BumpReport, major: boolean, paint: Paint): string {
  const { updates, current, held, skipped, errors } = report;
  if ([updates, current, held, skipped, errors].every((list) => list.length === 0)) {
    return "No version is pinned here. Run this at the top of a Flux repository, or name one with -C.";
  }
  const totals = [
    count(updates.length, "update"),
    `${count(current.length, "pin")} up to date`,
    ...Object.entries({ "held back": held, skipped, failed: errors }).flatMap(([word, list]) =>
      list.length > 0 ? `${unique(list.map(placeText)).length} ${word}` : [],
    ),
  ];
  const listed = [paint("bold", "Updates"), ...updates.flatMap((update) => updateLines(update, paint))].join("\n");
  const summary = `${totals.join(", ")}.${nextStep(updates, major)}`;
  return [...(updates.length > 0 ? [listed] : []), ...leftOutText(report, paint), summary].join("\n\n");
}
