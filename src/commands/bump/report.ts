import type { Located } from "../../base/located";
import { placeOf, type PinPlace, type SkippedPin } from "../../repository/pins/pin";
import type { CurrentPin, FailedPin, HeldPin, Note, PinUpdate, Plan } from "./plan";
import type { Update } from "./plan";
import type { UpdateKind } from "./choose/update-kind";

export interface PullRequestResult {
  number: number | null;
  url: string | null;
  action: string;
}

export interface ReportedUpdate {
  name: string;
  cluster: string | null;
  kind: UpdateKind;
  branch: string;
  title: string;
  pins: (PinPlace & { from: string; to: string; written?: boolean })[];
  notes: Note[];
  /** With `--write`: the work tree now holds this update, or those of its pins that say so. */
  written?: boolean;
  pullRequest?: PullRequestResult;
}

/** The JSON document of `bump`. */
export interface BumpReport {
  updates: ReportedUpdate[];
  current: CurrentPin[];
  held: HeldPin[];
  skipped: SkippedPin[];
  errors: FailedPin[];
  warnings: Located[];
}

/** `written` holds the pins that `--write` changed. */
export function reportUpdate(update: Update, written?: Set<PinUpdate>): ReportedUpdate {
  const { name, cluster, kind, branch, title, notes } = update;
  const pins = update.pins.map((pin) => ({ ...placeOf(pin), from: pin.from, to: pin.to, written: written?.has(pin) }));
  return { name, cluster, kind, branch, title, pins, notes, written: written && pins.some((pin) => pin.written) };
}

export function reportOf(plan: Plan, written?: Set<PinUpdate>): BumpReport {
  const { updates, current, held, skipped, errors, warnings } = plan;
  return { updates: updates.map((update) => reportUpdate(update, written)), current, held, skipped, errors, warnings };
}
