// What the judges of a cluster say, and how much it weighs for each command.
import { byPosition, type Position } from "../../base/located";
import type { DescribedNodeSet } from "../../model/cluster/node-set";
import type { RuleId, Severity } from "../findings/catalog";

interface Weight {
  /** In the config, where an error keeps `generate` from writing. */
  config: Severity;
  /** In the files of a cluster that we generate. */
  generated: Severity | "unchecked" | "accepted";
  /** In someone's own files, where an error needs proof that AWS or Karpenter refuses it. */
  foreign: Severity | "unchecked" | "accepted";
}

export const WEIGHTS = {
  /** AWS or Karpenter refuses it, or its nodes never start. */
  failure: { config: "error", generated: "error", foreign: "error" },
  /** It installs, and is known to go wrong. A cluster may run it already, so its files can still be written. */
  defect: { config: "warning", generated: "error", foreign: "error" },
  /** It fails unless something outside the repository makes up for it, as may well be for someone's own cluster. */
  gap: { config: "error", generated: "error", foreign: "warning" },
  /** AWS may accept it, but it is unlikely to do what was meant. */
  hazard: { config: "error", generated: "warning", foreign: "warning" },
  /** It can work, but not with the labels, image and plugins that we derive for a whole set. */
  convention: { config: "error", generated: "warning", foreign: "accepted" },
  /** It is as a convention, but leaves files that can still be applied. */
  advice: { config: "warning", generated: "warning", foreign: "accepted" },
  /** It may go wrong. */
  doubt: { config: "warning", generated: "warning", foreign: "warning" },
  /** It matters only until the first apply, and the files do not show whether that is past. */
  caution: { config: "warning", generated: "accepted", foreign: "accepted" },
  /** Our tables, or the repository, cannot tell. */
  unknown: { config: "warning", generated: "unchecked", foreign: "unchecked" },
} as const satisfies Record<string, Weight>;

export type Gravity = keyof typeof WEIGHTS;

export interface Verdict {
  rule: RuleId;
  severity: Gravity;
  at: Position;
  message: string;
  fix: string;
  /** The fields that Karpenter's CRDs may refuse for the same cause, in one pool or in all. */
  fields?: { pool?: string; names: string[] };
}

/** A default has no place of its own. */
export const isWritten = (set: Pick<DescribedNodeSet, "at">, key: string): boolean =>
  byPosition(set.at([key]), set.at([])) !== 0;

/** Makes one rule's verdicts. */
export function bindRule(rule: RuleId): (severity: Gravity, at: Position, message: string, fix: string) => Verdict {
  return (severity, at, message, fix) => ({ rule, severity, at, message, fix });
}

/** Makes one rule's verdicts about a node set, each placed at one of its keys. */
export function bindVerdicts(
  rule: RuleId,
  set: Pick<DescribedNodeSet, "at">,
): (severity: Gravity, key: string, message: string, fix: string) => Verdict {
  return (severity, key, message, fix) => ({ rule, severity, at: set.at([key]), message, fix });
}
