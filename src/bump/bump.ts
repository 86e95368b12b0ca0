import { workTree } from "../repo/tree";
import { editsFor } from "./edit";
import { planBump, type PlanOptions } from "./planner";
import { reportOf, type BumpReport } from "./report";
import { pinsToWrite, replaceFiles } from "./write";

export interface BumpOptions extends Pick<PlanOptions, "root" | "env" | "mirrors" | "only" | "now"> {
  /** Edit the work tree. */
  write?: boolean;
  /** With `write`, take new majors too. */
  major?: boolean;
}

/** Lists newer versions of the pins in the work tree, and with `write` applies them. */
export async function bump({ write = false, major = false, ...options }: BumpOptions): Promise<BumpReport> {
  const tree = workTree(options.root);
  const plan = await planBump({ ...options, tree });
  if (!write) return reportOf(plan);
  const pins = pinsToWrite(plan.updates, major);
  replaceFiles(options.root, editsFor(tree, { pins }));
  return reportOf(plan, new Set(pins));
}
