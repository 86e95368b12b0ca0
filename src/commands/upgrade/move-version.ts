// Moves a version of a cluster in the config and the files together. Each edit is proved by reading the result.
import { posix } from "node:path";
import { decode } from "../../base/encoding";
import type { Position } from "../../base/located";
import { unique } from "../../base/data";
import type { TextEdit } from "../bump";
import { editSetting } from "./config-edit";
import { openState, planGenerate, withEdits, type UpgradeState } from "./state";

export interface VersionMove {
  /** Its key in the config. */
  setting: string[];
  from: string;
  to: string;
  at: Position;
  read(state: UpgradeState): Promise<string | undefined>;
}

const readSaved = ({ run }: UpgradeState, file: string): string => decode(run.tree.read(file) ?? Buffer.alloc(0)).text;

/** A version may stand in a local, a variable's default or a .tfvars file, so each place with its text is a candidate. */
async function listCandidates(state: UpgradeState, { from, to, at }: VersionMove): Promise<TextEdit[]> {
  const { candidates } = await state.cluster.terraform();
  const folders = candidates.flatMap(({ root }) => root.folders);
  const inputs = state.run.tree
    .paths()
    .filter((path) => /\.tf(vars)?$/.test(path) && folders.includes(posix.dirname(path)));
  return unique([at.file, ...inputs]).flatMap((file) =>
    [...readSaved(state, file).matchAll(/[\w.+-]+/g)]
      .filter(([word]) => word === from)
      .map(({ index }) => ({ file, offset: index, from, to })),
  );
}

async function movesOthers(before: UpgradeState, after: UpgradeState, move: VersionMove): Promise<boolean> {
  // A generated cluster has a folder of its own.
  if (before.cluster.config) return false;
  for (const { root } of before.repository.clusters().filter((other) => other !== before.cluster)) {
    if ((await move.read(openState(before.run, root))) !== (await move.read(openState(after.run, root)))) return true;
  }
  return false;
}

/** Undefined when no edit moves this version and nothing of another cluster. */
export async function moveVersion(state: UpgradeState, move: VersionMove): Promise<TextEdit[] | undefined> {
  const { config } = state.run;
  const own = state.cluster.config;
  const inConfig: TextEdit[] = [];
  if (config && own?.isWritten(move.setting)) {
    const edit = editSetting(config, readSaved(state, config.file), own.key, move.setting, move.to);
    if (!edit) return undefined;
    inConfig.push(edit);
  }
  if ((await move.read(withEdits(state, inConfig))) === move.to) return inConfig;
  for (const edit of await listCandidates(state, move)) {
    if (inConfig.some(({ file }) => file === edit.file)) continue;
    const moved = withEdits(state, [...inConfig, edit]);
    if ((await move.read(moved)) === move.to && !(await movesOthers(state, moved, move))) return [...inConfig, edit];
  }
  return undefined;
}

function editBetween(file: string, before: string, after: string): TextEdit {
  const shortest = Math.min(before.length, after.length);
  let [start, end] = [0, 0];
  while (start < shortest && before[start] === after[start]) start++;
  while (end < shortest - start && before.at(-end - 1) === after.at(-end - 1)) end++;
  return {
    file,
    offset: start,
    from: before.slice(start, before.length - end),
    to: after.slice(start, after.length - end),
  };
}

/**
 * The edits that lead from one state to a later one, with the merge bases that `generate` would then rewrite. Where
 * `generate` had other work waiting, that is left to it.
 */
export async function settleEdits(before: UpgradeState, after: UpgradeState, files: string[]): Promise<TextEdit[]> {
  const texts = new Map(files.map((file) => [file, readSaved(after, file)]));
  const waiting = await planGenerate(before);
  const writes = Array.isArray(waiting) && waiting.length === 0 ? await planGenerate(after) : [];
  for (const { path, content } of Array.isArray(writes) ? writes : []) {
    if (content && before.run.tree.size(path) !== undefined) texts.set(path, decode(content).text);
  }
  return [...texts].map(([file, text]) => editBetween(file, readSaved(before, file), text));
}
