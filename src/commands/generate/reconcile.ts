// Decides what becomes of one file, from what we last wrote, what is on disk and what we would write now.
import { located, startOf, type Located } from "../../base/located";
import { fillSlots, type GeneratedFile } from "./file";
import { mergeText, type Merge } from "./merge";
import { differences } from "./merge/lines";
import type { Action, Conflict } from "./result";
import { linesOf, readSaved } from "./text/saved-text";
import { matchSlots, slotsIn, versionsIn, withVersionMoved, type Versions } from "./slots";
import { findConflictMarker } from "../../base/conflict-markers";
import { clusterFolderOf } from "../../model/layout/paths";

/** How the user settles a file: always, when they named it, or only on a conflict, when they named its folder. */
export interface Choice {
  take: "keep" | "overwrite";
  always: boolean;
}

export interface Situation {
  /** We wrote this path before. */
  recorded: boolean;
  /** The template that we wrote then, unless its record is damaged. */
  base: string | undefined;
  disk: Buffer | undefined;
  choice: Choice | undefined;
  /** The version that the cluster's files hold for a slot. */
  running: (id: string) => string | undefined;
  /** What to do, when git has left a conflict in the record of this file. */
  gitAdvice: string | undefined;
}

export interface Decision {
  /** Undefined when the file already is what we would write. */
  action?: Action;
  content?: Buffer;
  conflicts?: Conflict[];
  warning?: Located;
  /** The warning is of a change that this file should have got. */
  unapplied?: boolean;
  /** The user gave that change up, so later runs say no more of it. */
  givenUp?: boolean;
}

const warning = (path: string, message: string, fix: string): Located => located(startOf(path), message, fix);

/** The three sides of a merge, with a version in every slot. */
function sides(
  file: GeneratedFile,
  base: string,
  text: string,
  { running }: Situation,
): { base: string; yours: string; generated: string } {
  const found = versionsIn(base, text);
  const [before, after]: [Versions, Versions] = [{}, {}];
  let yours = text;
  for (const id of slotsIn(base + file.template)) {
    const [wanted, runs] = [file.versions[id], running(id)];
    const held = found[id] ?? runs ?? wanted ?? "";
    // Unless the config moves it, a file keeps its own version, even where another file has a different one.
    const next = wanted !== undefined && runs !== undefined && wanted !== runs ? wanted : held;
    const moved = next !== held && !(id in found) ? withVersionMoved(yours, held, next) : undefined;
    yours = moved ?? yours;
    before[id] = moved ? next : held;
    after[id] = next;
  }
  return { base: fillSlots(base, before), yours, generated: fillSlots(file.template, after) };
}

function conflictsOf(path: string, { reason, clashes }: Exclude<Merge, { text: string }>): Conflict[] {
  const fix = `Make the file and gitops.yaml agree, or pass --keep ${path} for your file or --overwrite ${path} for ours.`;
  return clashes.map(({ line, yours, generated }) => ({
    ...located({ file: path, line, column: 1 }, reason, fix),
    yours,
    generated,
  }));
}

function absent(file: GeneratedFile, { recorded, base, choice }: Situation): Decision {
  const { path, template, versions } = file;
  if (!recorded || (choice?.take === "overwrite" && choice.always)) {
    return choice?.take === "keep" && choice.always
      ? { action: "keep" }
      : { action: "create", content: Buffer.from(fillSlots(template, versions)) };
  }
  if (file.once || base === template || choice?.take === "keep") return { action: "keep" };
  const fix = `To get it back, run \`gitops-init generate --overwrite ${path}\`. To do without this change, pass --keep ${path}.`;
  // A runbook or a workflow that is missing changes nothing in a cluster.
  const unapplied = clusterFolderOf(path) !== undefined && !path.endsWith(".md");
  return {
    action: "keep",
    unapplied,
    warning: warning(path, "you deleted or moved this file, so its new content is not written", fix),
  };
}

/** For a file that we generate. */
export async function reconcile(file: GeneratedFile, situation: Situation): Promise<Decision> {
  const { path } = file;
  const { recorded, base, disk, choice } = situation;
  if (!disk) return absent(file, situation);
  const saved = readSaved(disk);
  const fresh = fillSlots(file.template, file.versions);
  if (saved.text === fresh) return {};
  const overwritten = (): Decision => ({ action: "update", content: saved.save(fresh) });
  const kept = (): Decision => {
    if (file.once || base === undefined || base === file.template) return { action: "keep" };
    const message = "this file is kept, so the config's change to it is not made, now or later";
    const fix = "Make that change in the file by hand, or take it out of the config.";
    return { action: "keep", unapplied: true, givenUp: true, warning: warning(path, message, fix) };
  };
  if (choice?.always) return choice.take === "keep" ? kept() : overwritten();
  if (file.once) return { action: "keep" };

  const conflict = (merge: Exclude<Merge, { text: string }>): Decision => {
    if (!choice) return { action: "conflict", conflicts: conflictsOf(path, merge) };
    return choice.take === "keep" ? kept() : overwritten();
  };
  const unmergeable = (reason: string): Decision =>
    conflict({ reason, clashes: differences(linesOf(saved.text), linesOf(fresh)) });
  const marker = findConflictMarker(saved.text);
  if (!choice && (marker !== undefined || situation.gitAdvice)) {
    const at = { file: path, line: marker ?? 1, column: 1 };
    const message =
      marker === undefined
        ? "git has left a conflict in the record of this file"
        : "git has left conflict markers in this file";
    const fix = situation.gitAdvice ?? `Finish the merge in this file, or pass --overwrite ${path} for ours.`;
    return { action: "conflict", conflicts: [{ ...located(at, message, fix), yours: [], generated: [] }] };
  }
  if (marker !== undefined) return unmergeable("git has left conflict markers in this file");
  if (base === undefined) {
    return unmergeable(
      recorded
        ? "this file differs from what we would write, and the record of what we wrote is damaged"
        : "this file differs from what we would write, and there is no record that we wrote it",
    );
  }

  const texts = sides(file, base, saved.text, situation);
  const merge = await mergeText(path, texts.base, texts.yours, texts.generated);
  if (!("text" in merge)) return conflict(merge);
  if (merge.text === saved.text) return { action: "keep" };
  if (!saved.lossless()) return unmergeable("this file is not valid UTF-8 or UTF-16, so a merge would damage it");
  return { action: texts.base === saved.text ? "update" : "merge", content: saved.save(merge.text) };
}

/** For a file that we generated before and no longer do. */
export function retire(path: string, { base, disk, choice }: Situation): Decision {
  if (!disk) return {};
  if (choice?.always) return { action: choice.take === "keep" ? "keep" : "delete" };
  if (base !== undefined && matchSlots(base, readSaved(disk).text)) return { action: "delete" };
  const fix = "It is yours from now on. Move your edits to where they belong, then delete it.";
  return { action: "keep", warning: warning(path, "this file is no longer generated, but stays: it was edited", fix) };
}
