// Works out everything that `generate` would do, and touches nothing.
import { byText } from "../../base/data";
import { located, startOf } from "../../base/located";
import type { Tree } from "../../base/tree";
import { judgeConfig } from "../../judge/config";
import { jsonSchemaText } from "../../model/config/json-schema";
import type { Config } from "../../model/config/load";
import { SCHEMA_FILE, STATE_FOLDER, STATE_MARKER } from "../../model/layout/paths";
import type { Repository } from "../../repository/declared/repository";
import type { JournalStep } from "../../repository/write/journal";
import { decideFiles, record, recordOwn, type DecisionOptions, type Decisions } from "./decisions";
import { findLosses, listDestructions, warnOfDroppedArguments } from "./guard";
import { orderWarnings } from "./order";
import { decideOwnFolders } from "./own-manifests";
import { isPinnedBuild, pinnedBuild } from "./pinned-build";
import { findRememberedLosses, remember, type Remembered } from "./records";
import { findRenames } from "./renames";
import { renderRepository } from "./render";
import type { Drift } from "./result";
import { rolloutWarnings } from "./rollout";
import { readRunning } from "./running";
import { seedFromPredecessors } from "./seeds";
import { LIST_ATTRIBUTES, markerFiles, readState, recordFiles, recordPath, type State } from "./state";
import { readSteps } from "./step";
import { judgeVersionMoves } from "./version-moves";
import { locateInstalled } from "./installed";
import { findHome, withWorkflowsAbove } from "./home";
import { placeWorkflows } from "./workflow-files";

export interface FilePlan extends Drift {
  /** In the order in which to take them. */
  steps: JournalStep[];
  /** Files whose generated text changed while nothing could be read at their path. */
  missing: string[];
  /** The files before the steps, those above the folder included. */
  tree: Tree;
}

export interface PlanOptions extends DecisionOptions {
  /** Leave the pinned build out of the plan. */
  withoutBuild?: boolean;
  /** Leave the editor's JSON Schema out of it. */
  withoutSchema?: boolean;
  /** All of the files, when the run's tree lists only ours. */
  whole?: Tree;
}

const MISSING_STATE = located(
  startOf(STATE_MARKER),
  `the state under ${STATE_FOLDER}/ is missing, so your edits and deleted files cannot be told from our text`,
  `Restore it with \`git checkout -- ${STATE_FOLDER}\`, or review this run's changes before you apply them.`,
);

function decideRecords(decisions: Decisions, tree: Tree, state: State, remembered: Remembered): void {
  for (const [path, text] of recordFiles(remembered)) recordOwn(decisions, tree, path, text);
  for (const path of state.leftovers) record(decisions, path, { action: "delete" });
  for (const id of state.remembered.keys())
    if (!remembered.has(id)) record(decisions, recordPath(id), { action: "delete" });
}

function decideBuild(decisions: Decisions, tree: Tree, config: Config): void {
  const build = config.settings.tool === undefined ? pinnedBuild() : new Map<string, Buffer>();
  for (const [path, content] of build) recordOwn(decisions, tree, path, content);
  for (const path of tree.paths())
    if (isPinnedBuild(path) && !build.has(path)) record(decisions, path, { action: "delete" });
}

export async function plan(repository: Repository, config: Config, options: PlanOptions): Promise<FilePlan> {
  const { root } = repository.run;
  const home = findHome(root, repository.run.tree, config);
  const tree = withWorkflowsAbove(repository.run.tree, root, home);
  const state = readState(tree, home);
  const renames = findRenames(tree, state);
  const running = await readRunning(repository, state, renames);
  const installed = await locateInstalled(repository, renames);
  const { clusters, warnings } = judgeConfig(config, seedFromPredecessors(config, running), installed);
  const rendered = renderRepository(config, clusters, home.folder, placeWorkflows(tree, state, home));
  const files = [...rendered, ...(clusters.length > 0 ? [LIST_ATTRIBUTES] : [])];
  const remembered = remember(clusters);

  const decisions: Decisions = {
    files: [],
    steps: [],
    conflicts: [],
    warnings: [],
    unapplied: [],
    missing: [],
    adopted: false,
  };
  const { newConfig } = options;
  if (newConfig) record(decisions, newConfig.file, { action: "create", content: Buffer.from(newConfig.text) });
  for (const [path, text] of markerFiles(home)) recordOwn(decisions, tree, path, text);
  decideOwnFolders(decisions, clusters, {
    tree: options.whole ?? tree,
    home: home.folder,
    remembered: state.remembered,
  });
  await decideFiles(decisions, files, { tree, state, running, renames }, options);
  decideRecords(decisions, tree, state, remembered);
  if (!options.withoutSchema) recordOwn(decisions, tree, SCHEMA_FILE, jsonSchemaText());
  if (!options.withoutBuild) decideBuild(decisions, tree, config);

  const steps = await readSteps(repository.run, options.whole ?? tree, state, decisions.steps);
  const cautions = steps.flatMap((step) => {
    const cluster = clusters.find(({ key }) => key === step.key);
    return cluster
      ? [...rolloutWarnings(cluster, step), ...orderWarnings(cluster, step), ...warnOfDroppedArguments(step, state)]
      : [];
  });
  const versions = judgeVersionMoves(config, files, { tree, state, running, renames }, decisions, installed);
  const unapplied = [...versions.unapplied, ...decisions.unapplied];
  return {
    files: decisions.files.sort((a, b) => byText(a.path, b.path)),
    destroys: listDestructions([
      ...findRememberedLosses(state.remembered, remembered),
      ...steps.flatMap((step) => findLosses(step, state)),
    ]),
    warnings: [
      ...[config, { warnings }, state, decisions].flatMap((source) => source.warnings),
      ...(decisions.adopted && !state.present ? [MISSING_STATE] : []),
      ...unapplied,
      ...cautions,
    ],
    conflicts: decisions.conflicts,
    versions: versions.moves,
    unapplied,
    steps: decisions.steps,
    missing: decisions.missing,
    tree,
  };
}
