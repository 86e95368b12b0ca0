// The steps found so far, and the repository as they leave it. Each finder adds to it in turn.
import { located, type Located } from "../../base/located";
import type { Omission } from "../../repository/change/model";
import type { RuleId } from "../check";
import type { LookupContext } from "../bump/assess";
import { openLookup } from "../bump/planner";
import { withEdits, type UpgradeState } from "./state";
import type { Blocker, PlannedStep, Round, UpgradeStep } from "./step";

export interface WayStep extends Omit<PlannedStep, "step"> {
  step: UpgradeStep;
}

export interface Way {
  state: UpgradeState;
  round: Round;
  steps: WayStep[];
  blockers: Blocker[];
  /** `check` would say the same as one of the blockers, under this rule and in this file. */
  covered: { rule: RuleId; file: string }[];
  skipped: Omission[];
  lookupFailed: boolean;
  /** Fills in what only a pull request shows. */
  forPullRequests: boolean;
}

export function takeStep(way: Way, { step, work, stuck }: PlannedStep): void {
  way.steps.push({ step: { ...step, round: way.round.to }, work, stuck });
  way.state = withEdits(way.state, work?.edits ?? []);
}

export function addBlocker(way: Way, rule: Blocker["rule"], fault: Located): void {
  const { message, fix } = fault;
  way.blockers.push({ rule, severity: "error", cluster: way.state.cluster.name, ...located(fault, message, fix) });
}

export async function lookUpIn({ state, forPullRequests }: Way): Promise<LookupContext> {
  return openLookup(state.run, await state.inventory(), { forPullRequests });
}
