import { planBump, type PlanOptions } from "./planner";
import { reportOf, type BumpReport } from "./report";
import { pinsToWrite, writePins } from "./write";
import type { Run } from "../../model/run";
import { withoutUnmet } from "./prerequisites";

export interface BumpOptions extends Pick<PlanOptions, "only"> {
  /** Edit the work tree. */
  write?: boolean;
  /** With `write`, take new majors too. */
  major?: boolean;
}

/** Lists newer versions of the pins in the work tree, and with `write` applies them. */
export async function bump(run: Run, { write = false, major = false, only }: BumpOptions = {}): Promise<BumpReport> {
  const plan = await planBump(run, { only, writes: (kind) => write && (major || kind !== "major") });
  if (!write) return reportOf(plan);
  const pins = withoutUnmet(pinsToWrite(plan.updates, major));
  await writePins(run, pins);
  return reportOf(plan, new Set(pins));
}
