// What `bump` decides, as plain data. `report.ts` cuts it down to the JSON document.
import type { Config } from "../../model/config/load";
import type { Located } from "../../base/located";
import type { PinPlace, PinType, SkippedPin } from "../../repository/pins/pin";
import type { Note, TextEdit, UpdateKind } from "./choose/datasource";

export type { Note, TextEdit };

/** Another pin, and the least version that it must hold. */
export interface Prerequisite extends Pick<PinPlace, "file" | "line"> {
  version: string;
}

export interface PinUpdate extends PinPlace {
  from: string;
  to: string;
  /** The largest step among the pins that must move with this one. */
  kind: UpdateKind;
  /** The version, and a digest that goes with it. */
  edits: TextEdit[];
  needs?: Prerequisite[];
}

/** A published version. */
export interface OfferedRelease {
  version: string;
  appVersion?: string;
  /** ISO 8601; absent when the registry gives no date that can be trusted. */
  created?: string;
  /** The chart's annotations, such as `artifacthub.io/changes`. */
  annotations?: Record<string, string>;
}

/** One row of a version table: a chart, module or AMI, from one version to another. */
export interface Change {
  type: PinType;
  name: string;
  kind: UpdateKind;
  from: string;
  to: string;
  /** `https://host/path` or `oci://host/path` without the chart's name; a module's registry host; the AMI's project. */
  repository: string;
  /** The HelmReleases, module calls or EC2NodeClasses that move. */
  users: string[];
  /** Every version after `from`, up to and including `to`, oldest first. */
  releases: OfferedRelease[];
  /** When `to` was published, in ISO 8601; absent when that is unknown. */
  created?: string;
  /** The chart's `sources` and `home`, as published: untrusted. For a module or AMI, its project. */
  links: string[];
}

/** One branch and one pull request. */
export interface Update {
  /** The pins' name, or the name of the rule's group. */
  name: string;
  cluster: string | null;
  /** The largest step among the pins. */
  kind: UpdateKind;
  branch: string;
  title: string;
  pins: PinUpdate[];
  changes: Change[];
  notes: Note[];
  /** Rules allow every step of it to merge itself. Never so for an AMI, or while a note asks for a step. */
  automerge: boolean;
}

export interface CurrentPin extends PinPlace {
  version: string;
}

/** `version` is the newer version that was not offered. */
export interface HeldPin extends PinPlace {
  version: string;
  reason: string;
}

/** The failure of a pull request that no pin stands for has no type. */
export interface FailedPin extends Omit<PinPlace, "type"> {
  type?: PinType;
  message: string;
}

export interface Plan {
  config: Config | undefined;
  /** Sorted by branch name. */
  updates: Update[];
  current: CurrentPin[];
  held: HeldPin[];
  skipped: SkippedPin[];
  errors: FailedPin[];
  /** Deprecated charts, and rules that match nothing. */
  warnings: Located[];
  /** Branch names, up to their version part, whose lookup failed or that `only` left out. See `isUndecided`. */
  undecided: string[];
}
