// What `upgrade` works out, as plain data.
import type { Finding, RuleId } from "../check";
import type { Omission } from "../../repository/change/model";
import type { PinType } from "../../repository/pins/pin";
import type { Change, Note, TextEdit } from "../bump";

/** One minor version's upgrade. Both are equal when only what follows the control plane is left. */
export interface Round {
  from: string;
  to: string;
}

export interface UpgradeStep {
  type: PinType | "manual";
  name: string;
  /** Null where the repository does not tell. */
  from: string | null;
  to: string | null;
  reason: string;
  appliedBy: "flux" | "terraform" | "hand";
  /** The Kubernetes minor whose round it belongs to. */
  round: string;
  /** It is written and applied together with the step before it. */
  withPrevious?: boolean;
  /** With `--write`: the work tree now holds this step. */
  written?: boolean;
}

/** How a step is made. Its edits fit the repository as the steps before it leave it. */
export interface StepWork {
  edits: TextEdit[];
  changes: Change[];
  notes: Note[];
}

export interface PlannedStep {
  step: Omit<UpgradeStep, "round">;
  /** Absent where nothing can be written. */
  work?: StepWork | undefined;
  /** Why a person must make this edit before any later step is written. */
  stuck?: string | undefined;
}

/** These stop an upgrade, and are nothing that `check` would find in any one state. */
type UpgradeRuleId = "chart-kubernetes" | "capacity-block-running" | "config-refused";

export interface Blocker extends Omit<Finding, "rule"> {
  rule: RuleId | UpgradeRuleId;
}

/** What `upgrade --json` prints. */
export interface UpgradeReport {
  cluster: string;
  from: string;
  to: string;
  /** The day on which EKS's standard support for `from` ends. Null outside our table. */
  supportEnds: string | null;
  blockers: Blocker[];
  steps: UpgradeStep[];
  skipped: Omission[];
  /** Every object and chart was read for each version on the way. */
  complete: boolean;
  /** A lookup or a download failed, so another try may find more. */
  downloadFailed: boolean;
  /** With `--write`: why the first step that remains could not be written. */
  notWritten?: string;
}
