import type { Located } from "../report/located";
import type { CurrentPin, FailedPin, HeldPin, Note, PinPlace, Plan, SkippedPin, Update, UpdateKind } from "./plan";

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
  pins: (PinPlace & { from: string; to: string })[];
  notes: Note[];
  /** With `--write`: the work tree now holds this update. */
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

export function reportUpdate({ name, cluster, kind, branch, title, pins, notes }: Update): ReportedUpdate {
  return { name, cluster, kind, branch, title, pins: pins.map(({ edits, kind, ...pin }) => pin), notes };
}

export function reportOf({ updates, current, held, skipped, errors, warnings }: Plan): BumpReport {
  return { updates: updates.map(reportUpdate), current, held, skipped, errors, warnings };
}
