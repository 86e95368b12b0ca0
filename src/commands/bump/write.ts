// Applies a plan to the work tree.
import { accessSync, chmodSync, constants, realpathSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { codeOf, refusal, startOf } from "../../base/located";
import type { PinUpdate, Update } from "./plan";

/** With `major`, a pin that has both kinds of update takes the major one. */
export function pinsToWrite(updates: Update[], major: boolean): PinUpdate[] {
  const idOf = ({ edits }: PinUpdate): string => `${edits[0]?.file}:${edits[0]?.offset}`;
  const pins = updates.flatMap((update) => update.pins);
  const majors = major ? pins.filter(({ kind }) => kind === "major") : [];
  const taken = new Set(majors.map(idOf));
  return [...majors, ...pins.filter((pin) => pin.kind !== "major" && !taken.has(idOf(pin)))];
}

/** Every new file is complete on disk before any old one is replaced. Modes and symlinks stay. */
export function replaceFiles(root: string, files: Map<string, Buffer>): void {
  const staged = new Map<string, string>();
  try {
    for (const [file, bytes] of files) {
      try {
        const path = realpathSync(join(root, file));
        const draft = `${path}.${process.pid}.tmp`;
        accessSync(path, constants.W_OK);
        staged.set(draft, path);
        writeFileSync(draft, bytes);
        chmodSync(draft, statSync(path).mode);
      } catch (error) {
        const fix = "Check its permissions and the free space. No file was changed.";
        throw refusal(`the file cannot be written (${codeOf(error)})`, fix, startOf(file));
      }
    }
    for (const [draft, path] of staged) renameSync(draft, path);
  } finally {
    for (const draft of staged.keys()) rmSync(draft, { force: true });
  }
}
