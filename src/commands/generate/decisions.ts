// Decides what becomes of every file, generated or of the state.
import { isDeepStrictEqual } from "node:util";
import type { Located } from "../../base/located";
import type { Tree } from "../../base/tree";
import { readYamlData } from "../../base/yaml-data";
import { clusterFolderOf } from "../../model/layout/paths";
import type { JournalStep } from "../../repository/write/journal";
import { sealBase } from "./base";
import { choicesFor } from "./choices";
import type { GeneratedFile } from "./file";
import { reconcile, retire, type Decision, type Situation } from "./reconcile";
import type { Conflict, FileAction, GenerateOptions } from "./result";
import type { Running } from "./running";
import { basePath } from "../../model/layout/bases";
import type { State } from "./state";
import { readSaved } from "./text/saved-text";

export interface Decisions {
  files: FileAction[];
  /** In the order in which to take them. */
  steps: JournalStep[];
  conflicts: Conflict[];
  warnings: Located[];
  /** Changes of the config that reach no file. */
  unapplied: Located[];
  /** Files whose generated text changed while nothing could be read at their path. */
  missing: string[];
  /** Some file of a cluster was there already, just as we would write it. */
  adopted: boolean;
}

export interface DecisionOptions extends GenerateOptions {
  /** Something is at this path, though the tree may not show it: a symlink that leads outside, say. */
  occupied?: (path: string) => boolean;
}

/** What is on disk. */
export interface Ground {
  tree: Tree;
  state: State;
  running: Map<string, Running>;
  /** The new path of each generated file that the user renamed. */
  renames: Map<string, string>;
}

export function record(decisions: Decisions, path: string, decision: Decision): void {
  const { action, content, conflicts = [], warning, unapplied } = decision;
  if (action) decisions.files.push({ path, action });
  if (content || action === "delete") decisions.steps.push({ path, content });
  if (warning) (unapplied ? decisions.unapplied : decisions.warnings).push(warning);
  decisions.conflicts.push(...conflicts);
}

/** A formatter may have laid out our JSON anew. */
function saysTheSame(path: string, disk: Buffer, content: Buffer): boolean {
  if (disk.equals(content)) return true;
  const [old = "", now = ""] = [disk, content].map((bytes) => readSaved(bytes).text);
  return (
    old === now ||
    (path.endsWith(".json") && /^\s*\{/.test(old) && isDeepStrictEqual(readYamlData(old), JSON.parse(now)))
  );
}

/** For the files that are ours alone, and never merged. */
export function recordOwn(decisions: Decisions, tree: Tree, path: string, text: string | Buffer): void {
  const [content, disk] = [Buffer.from(text), tree.read(path)];
  if (!disk || !saysTheSame(path, disk, content))
    record(decisions, path, { action: disk ? "update" : "create", content });
}

/** Merges each generated file with the one on disk, and retires those that are no longer generated. */
export async function decideFiles(
  decisions: Decisions,
  files: GeneratedFile[],
  ground: Ground,
  options: DecisionOptions,
): Promise<void> {
  const { tree, state, running, renames } = ground;
  const generated = new Set(files.map(({ path }) => path));
  const retired = [...state.bases.keys()].filter((path) => !generated.has(path));
  const choiceFor = choicesFor([...generated, ...retired, ...renames.values()], options);
  const onDisk = (path: string): string => {
    const renamed = renames.get(path);
    return renamed === undefined || generated.has(renamed) ? path : renamed;
  };
  const situationOf = (path: string): Situation => ({
    recorded: state.bases.has(path),
    base: state.bases.get(path),
    disk: tree.read(onDisk(path)),
    choice: choiceFor(onDisk(path)) ?? choiceFor(path),
    running: (id) => running.get(clusterFolderOf(path) ?? "")?.slot(id),
    gitAdvice: state.gitAdvice.get(path),
  });

  for (const file of files) {
    const { path, template, once } = file;
    const situation = situationOf(path);
    if (once && !situation.disk && options.occupied?.(path)) continue;
    const decision = await reconcile({ ...file, path: onDisk(path) }, situation);
    record(decisions, onDisk(path), decision);
    if (decision.warning && !situation.disk) decisions.missing.push(path);
    decisions.adopted ||= !once && !decision.action && clusterFolderOf(path) !== undefined;
    // A file that is written once keeps its first base, which only tells whether it was edited or deleted since.
    const settled = once && !decision.content && situation.base !== undefined;
    // A change that reached no file stays out of the base, so that every later run tells of it too.
    if (settled || (decision.unapplied && !decision.givenUp) || situation.base === template) continue;
    const action = situation.recorded ? "update" : "create";
    record(decisions, basePath(path), { action, content: Buffer.from(sealBase(template)) });
  }
  for (const path of retired) {
    record(decisions, onDisk(path), retire(onDisk(path), situationOf(path)));
    record(decisions, basePath(path), { action: "delete" });
  }
}
