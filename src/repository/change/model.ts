import type { Skipped } from "../flux/model";
import type { Data, DataMap } from "../../base/data";
import type { Position } from "../../base/located";

/** Something that a report leaves out. */
export interface Omission extends Skipped {
  /** A stable word for the reason. */
  code: string;
}

/** Without `before` it was added; without `after`, removed. Secret data is hidden, and version labels are stripped. */
export interface ObjectChange {
  id: string;
  kind: string;
  before: DataMap | undefined;
  after: DataMap | undefined;
  /** Where an object outside any chart is declared. */
  at?: Position;
  /** Why Flux leaves the object on the cluster as it is, although the files remove or change it. */
  held?: string;
  /** Flux deletes and recreates the object when an immutable field changes. */
  isForced?: boolean;
}

export interface CrdChange extends ObjectChange {
  /** One line for each change that matters: versions, storage, scope, fields. */
  summary: string[];
  /** Existing objects may stop being served, lose fields or fail validation. */
  breaking: boolean;
}

/** A chart's default value. A list, a null and an empty map each count as one value. */
export interface DefaultChange {
  /** Dotted. */
  key: string;
  before: Data | undefined;
  after: Data | undefined;
  /** The release sets this key, or one above or below it. */
  overridden: boolean;
}

export interface ReleaseDiff {
  cluster: string;
  namespace: string;
  name: string;
  chart: string;
  /** Chart versions. Null when the release is new, or gone. */
  from: string | null;
  to: string | null;
  objects: ObjectChange[];
  crds: CrdChange[];
  defaults: DefaultChange[];
  /** Where the HelmRelease is declared. */
  at?: Position;
  /** Why Flux does not apply all of this. */
  held?: string;
}

/** The objects outside any chart, HelmReleases included. */
export interface ClusterDiff {
  cluster: string;
  objects: ObjectChange[];
}

/** Safe to print, all of it. Only what differs is listed. */
export interface RepositoryDiff {
  releases: ReleaseDiff[];
  clusters: ClusterDiff[];
  skipped: Omission[];
  /** Something that the change touches failed to download, build or render, so the lists may be short. */
  failed: boolean;
}
