// Works out everything that `generate` would do, and touches nothing.
import { NOTHING_RUNNING } from "../../model/cluster/model";
import type { Config } from "../../model/config/load";
import { located, startOf } from "../../base/located";
import { byText } from "../../base/data";
import { sealBase } from "./base";
import { choicesFor } from "./choices";
import type { GeneratedFile } from "./file";
import { destructions, remember } from "./guard";
import { clusterFolderOf, isState, STATE_FOLDER } from "../../model/layout/paths";
import { isPinnedBuild, pinnedBuild } from "./pinned-build";
import { reconcile, retire, type Decision, type Situation } from "./reconcile";
import { renderRepository } from "./render";
import type { Drift, GenerateOptions } from "./result";
import { rolloutWarnings } from "./rollout";
import { readRunning } from "./running";
import { readSaved } from "./text/saved-text";
import { basePath, LIST_ATTRIBUTES, MARKER, markerFiles, readState, recordFiles, recordPath } from "./state";
import { unreadPins, versionMoves } from "./version-moves";
import type { Step } from "../../repository/write/journal";
import type { Repository } from "../../repository/declared/repository";
import { judgeConfig } from "../../judge/config";

export interface Plan extends Drift {
  /** In the order in which to take them. */
  steps: Step[];
  /** Files whose generated text changed while nothing could be read at their path. */
  missing: string[];
}

export interface PlanOptions extends GenerateOptions {
  /** Leave the pinned build out of the plan. */
  withoutBuild?: boolean;
  /** Something is at this path, though the tree may not show it: a symlink that leads outside, say. */
  occupied?: (path: string) => boolean;
}

const sameText = (a: Buffer, b: Buffer): boolean => a.equals(b) || readSaved(a).text === readSaved(b).text;

export async function plan(repository: Repository, config: Config, options: PlanOptions): Promise<Plan> {
  const { tree } = repository.run;
  const state = readState(tree);
  const running = await readRunning(
    repository,
    state,
    config.clusters.map(({ key }) => key),
  );
  const { clusters, warnings } = judgeConfig(config, (key) => running.get(key) ?? NOTHING_RUNNING);
  const rendered = renderRepository(config, clusters);
  const files: GeneratedFile[] = rendered.filter(({ path }) => !isState(path));
  if (clusters.length > 0) files.push(LIST_ATTRIBUTES);
  const generated = new Set(files.map(({ path }) => path));
  const retired = [...state.bases.keys()].filter((path) => !generated.has(path));
  const choiceFor = choicesFor([...generated, ...retired], options);

  const result: Plan = {
    files: [],
    destroys: destructions(state.remembered, clusters, (key) => running.get(key)?.kubernetes()),
    warnings: [...config.warnings, ...warnings, ...state.warnings, ...unreadPins(config, files, running, state)],
    conflicts: [],
    versions: versionMoves(files, running),
    steps: [],
    missing: [],
  };
  const remembered = remember(clusters);
  for (const [index, cluster] of clusters.entries()) {
    const written = config.clusters[index];
    if (written)
      result.warnings.push(...rolloutWarnings(state.remembered, remembered, cluster, (path) => written.at(path)));
  }

  function record(path: string, { action, content, conflicts = [], warning }: Decision): void {
    if (action) result.files.push({ path, action });
    if (content || action === "delete") result.steps.push({ path, content });
    if (warning) result.warnings.push(warning);
    result.conflicts.push(...conflicts);
  }
  /** For the files that are ours alone, and never merged. */
  function own(path: string, text: string | Buffer): void {
    const [content, disk] = [typeof text === "string" ? Buffer.from(text) : text, tree.read(path)];
    if (!disk || !sameText(disk, content)) record(path, { action: disk ? "update" : "create", content });
  }
  const situationOf = (path: string): Situation => ({
    recorded: state.bases.has(path),
    base: state.bases.get(path),
    disk: tree.read(path),
    choice: choiceFor(path),
    running: (id) => running.get(clusterFolderOf(path) ?? "")?.slot(id),
  });

  const { newConfig } = options;
  if (newConfig) record(newConfig.file, { action: "create", content: Buffer.from(newConfig.text) });
  for (const [path, text] of markerFiles()) own(path, text);

  let adopted = false;
  for (const file of files) {
    const { path, template, once } = file;
    const situation = situationOf(path);
    if (once && !situation.disk && options.occupied?.(path)) continue;
    const decision = await reconcile(file, situation);
    record(path, decision);
    if (decision.warning) result.missing.push(path);
    adopted ||= !once && !decision.action && clusterFolderOf(path) !== undefined;
    // A file that is written once keeps its first base, which only tells whether it was edited or deleted since.
    const settled = once && !decision.content && situation.base !== undefined;
    if (settled || situation.base === template) continue;
    record(basePath(path), {
      action: situation.recorded ? "update" : "create",
      content: Buffer.from(sealBase(template)),
    });
  }
  for (const path of retired) {
    record(path, retire(path, situationOf(path)));
    record(basePath(path), { action: "delete" });
  }
  if (adopted && !state.present) {
    const message = `the state under ${STATE_FOLDER}/ is missing, so edits, deleted files and destructive changes cannot be told`;
    const fix = `Restore it with \`git checkout -- ${STATE_FOLDER}\`, or review this run's changes before you apply them.`;
    result.warnings.push(located(startOf(MARKER), message, fix));
  }

  for (const [path, text] of recordFiles(remembered)) own(path, text);
  for (const id of state.remembered.keys()) if (!remembered.has(id)) record(recordPath(id), { action: "delete" });
  for (const { path, template } of rendered) if (isState(path)) own(path, template);
  if (!options.withoutBuild) {
    const build = config.settings.tool === undefined ? pinnedBuild() : new Map<string, Buffer>();
    for (const [path, content] of build) own(path, content);
    for (const path of tree.paths()) if (isPinnedBuild(path) && !build.has(path)) record(path, { action: "delete" });
  }
  result.files.sort((a, b) => byText(a.path, b.path));
  return result;
}
