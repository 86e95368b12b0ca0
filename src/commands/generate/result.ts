import type { Located } from "../../base/located";

export interface GenerateOptions {
  /** Write nothing; the outcome tells whether a file would change. */
  check?: boolean;
  /** Write nothing; return the diff. */
  dryRun?: boolean;
  /** Files to leave as they are, or folders in which every conflict is settled that way. */
  keep?: string[];
  /** Files to write afresh, or folders in which every conflict is settled that way. */
  overwrite?: string[];
  allowDestroy?: boolean;
  /** A config that is not on disk yet. It is written with the rest, and never over an existing file. */
  newConfig?: { file: string; text: string };
}

/** `keep` is a file that differs from what we would write, and stays as it is. */
export type Action = "create" | "update" | "merge" | "keep" | "delete" | "conflict";

export interface FileAction {
  path: string;
  action: Action;
}

export interface Destruction {
  cluster: string;
  what: string;
}

/** Lines that both the user and the generator want. */
export interface Conflict extends Located {
  yours: string[];
  generated: string[];
}

/** A running version that the config replaces. */
export interface VersionMove {
  cluster: string;
  name: string;
  from: string;
  to: string;
}

/** What `generate` would do. Files that already hold what we would write are not listed. */
export interface Drift {
  files: FileAction[];
  destroys: Destruction[];
  warnings: Located[];
  conflicts: Conflict[];
  versions: VersionMove[];
  /** What the config asks for and no file gets. Each is among the warnings too. */
  unapplied: Located[];
}

export interface GenerateResult extends Drift {
  /** Only `written` touches the disk. `drift` is the finding of `check`, and `planned` that of `dryRun`. */
  outcome: "written" | "unchanged" | "planned" | "drift" | "conflict" | "refused";
  /** With `dryRun`: a unified diff of everything outside `.gitops/`. */
  diff?: string;
}
