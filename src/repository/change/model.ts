import type { Skipped } from "../flux/model";
import type { Data, DataMap } from "../../base/data";

/** Without `before` it was added; without `after`, removed. Secret data is hidden, and version labels are stripped. */
export interface ObjectChange {
  id: string;
  kind: string;
  before: DataMap | undefined;
  after: DataMap | undefined;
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
  skipped: Skipped[];
  /** Something that the change touches failed to download, build or render, so the lists may be short. */
  failed: boolean;
}

export interface Changes {
  added: string[];
  removed: string[];
  changed: string[];
}

/** What `diff --json` prints. */
export interface DiffDocument {
  releases: {
    cluster: string;
    namespace: string;
    name: string;
    from: string | null;
    to: string | null;
    objects: Changes;
    crds: Changes;
    defaults: Changes;
    overridden: string[];
  }[];
  clusters: ({ cluster: string } & Changes)[];
  skipped: Skipped[];
}

/** A piece of a Markdown report that can be folded or cut by itself. */
export interface MarkdownPart {
  topic: "crds" | "defaults" | "objects" | "flux" | "skipped";
  /** One line of inline HTML, fit for a `<summary>`. */
  title: string;
  /** Whole Markdown blocks: dropping any of them leaves valid Markdown. */
  blocks: string[];
}
