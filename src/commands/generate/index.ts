import { realpathSync } from "node:fs";
import { resolve } from "node:path";
import { CONFIG_FILE } from "../../model/config/find";
import { loadConfig, parseConfig, type Config } from "../../model/config/load";
import type { Tree } from "../../base/tree";
import { located, NOWHERE, refusal } from "../../base/located";
import { configAbove, isOccupied, refuseSecondInit } from "./first-run";
import { plan, type FilePlan } from "./plan";
import type { Drift, GenerateOptions, GenerateResult } from "./result";
import { targetsIn } from "../../repository/write/targets";
import { finishInterrupted, locateSteps, writeSteps } from "../../repository/write/journal";
import { startRunWith } from "../../model/run";
import { openRepository, type Repository } from "../../repository/declared/repository";
import { withWriteLock } from "../../repository/write/lock";
import { isFolder, openTrees } from "./own-folders";

export type * from "./result";

function configFor(top: string, tree: Tree, { newConfig }: GenerateOptions): Config {
  if (newConfig) refuseSecondInit(top);
  const config = newConfig ? parseConfig(newConfig.file, newConfig.text) : loadConfig(tree);
  if (config) return config;
  const above = configAbove(top);
  const fix = above
    ? `There is one in ${above}. Run it there, or add -C ${above}.`
    : "Run `gitops-init init`, or name the repository with -C DIR.";
  throw refusal(`there is no ${CONFIG_FILE} here`, fix);
}

function outcomeOf(
  { conflicts, destroys, steps, unapplied }: FilePlan,
  options: GenerateOptions,
): GenerateResult["outcome"] {
  if (conflicts.length > 0) return "conflict";
  if (destroys.length > 0 && !options.allowDestroy) return "refused";
  if (steps.length === 0) return options.check && unapplied.length > 0 ? "drift" : "unchanged";
  return options.check ? "drift" : options.dryRun ? "planned" : "written";
}

const driftOf = ({ steps, missing, tree, ...drift }: FilePlan): Drift => drift;

/**
 * Brings the files under `root` in line with its config, keeping hand edits. It writes every change or none, and
 * throws an InputError on bad input. `root` is created if need be.
 */
export async function generate(root: string, options: GenerateOptions = {}): Promise<GenerateResult> {
  const top = isFolder(root) ? realpathSync.native(root) : resolve(root);
  if (options.check || options.dryRun) return bringInLine(top, options, false);
  return withWriteLock(top, () => bringInLine(top, options, finishInterrupted(top)));
}

async function bringInLine(top: string, options: GenerateOptions, resumed: boolean): Promise<GenerateResult> {
  const { own: tree, whole } = openTrees(top);
  const occupied = (path: string): boolean => isOccupied(top, path);
  const config = configFor(top, tree, options);
  const repository = openRepository(startRunWith({ root: top, tree }, config));
  const planned = await plan(repository, config, { ...options, occupied, whole });
  if (resumed) planned.warnings.push(located(NOWHERE, "an earlier run was interrupted; its files are now written", ""));
  // A file behind a symlink that leads outside reads as deleted, and its change must not pass as settled.
  for (const path of planned.missing) targetsIn(top).file(path);
  const targets = locateSteps(top, planned.steps);
  const result: GenerateResult = { ...driftOf(planned), outcome: outcomeOf(planned, options) };
  if (options.dryRun) result.diff = (await import("./patch")).patchOf(planned.tree, planned.steps);
  if (result.outcome === "written") writeSteps(top, planned.steps, targets);
  return result;
}

/** What `generate` would do, the pinned build aside. Throws an InputError when the config or the state is bad. */
export function drift(repository: Repository, config: Config, { withoutSchema = false } = {}): Promise<FilePlan> {
  return plan(repository, config, { withoutBuild: true, withoutSchema });
}
