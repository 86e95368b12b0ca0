import type { Omission } from "../../repository/change/model";
import type { Located } from "../../base/located";
import type { RuleId, Severity } from "./catalog";

export interface Finding extends Located {
  rule: RuleId;
  severity: Severity;
  /** Empty when the finding is about the repository as a whole. */
  cluster: string;
}

export interface PlacementRow {
  cluster: string;
  /** `Kind/namespace/name`. */
  workload: string;
  /** `nodeGroup/<name>` and `nodePool/<name>`. */
  runsOn: string[];
  /** Those of `runsOn` where only some nodes fit. Absent when there are none. */
  partly?: string[];
  /** The node sets for which the repository does not tell. Absent when there are none. */
  undecided?: string[];
}

/** What `check --json` prints. */
export interface CheckResult {
  findings: Finding[];
  placement: PlacementRow[];
  /** The clusters that were checked. */
  clusters: string[];
  /** The columns of each cluster's placement table. */
  nodeSets: { cluster: string; names: string[] }[];
  skipped: Omission[];
  /** Every rule ran on every release. False with `--offline`, or when a part of a cluster was not built or rendered. */
  complete: boolean;
  /** A download failed, so the same files may give more findings on another try. */
  downloadFailed: boolean;
}
