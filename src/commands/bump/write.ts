// Applies a plan to the work tree.
import { realpathSync } from "node:fs";
import type { PinUpdate, Update } from "./plan";
import type { Run } from "../../model/run";
import { finishInterrupted, locateSteps, writeSteps } from "../../repository/write/journal";
import { withWriteLock } from "../../repository/write/lock";
import { editsFor } from "./edit";

/** With `major`, a pin that has both kinds of update takes the major one. */
export function pinsToWrite(updates: Update[], major: boolean): PinUpdate[] {
  const idOf = ({ edits }: PinUpdate): string => `${edits[0]?.file}:${edits[0]?.offset}`;
  const pins = updates.flatMap((update) => update.pins);
  const majors = major ? pins.filter(({ kind }) => kind === "major") : [];
  const taken = new Set(majors.map(idOf));
  return [...majors, ...pins.filter((pin) => pin.kind !== "major" && !taken.has(idOf(pin)))];
}

/** Changes every file of these pins, or none. Modes and symlinks stay. */
export async function writePins({ root, tree }: Run, pins: Pick<PinUpdate, "edits">[]): Promise<void> {
  if (pins.length === 0) return;
  const top = realpathSync.native(root);
  await withWriteLock(top, () => {
    finishInterrupted(top);
    const steps = [...editsFor(tree, { pins })].map(([path, content]) => ({ path, content }));
    writeSteps(top, steps, locateSteps(top, steps));
  });
}
