import { lstatSync } from "node:fs";
import { join } from "node:path";
import { CONFIG_FILE, CONFIG_FILES } from "../config/find";
import { refusal, startOf } from "../report/located";
import { STATE_FOLDER } from "./layout";
import { MARKER } from "./state";

/** Something is at this path, even if it cannot be read: a symlink that leads nowhere, say. */
export function isOccupied(root: string, path: string): boolean {
  try {
    return lstatSync(join(root, path), { throwIfNoEntry: false }) !== undefined;
  } catch {
    return false;
  }
}

/** Throws an InputError when `root` has, or had, a config. */
export function refuseSecondInit(root: string): void {
  const existing = CONFIG_FILES.find((name) => isOccupied(root, name));
  if (existing) {
    throw refusal(`${existing} already exists`, "Edit it and run `gitops-init generate`.", startOf(existing));
  }
  if (isOccupied(root, MARKER)) {
    const fix = `Restore it with \`git checkout -- ${CONFIG_FILE}\`, or remove ${STATE_FOLDER}/ to start again.`;
    throw refusal(`this repository was generated from a ${CONFIG_FILE} that is gone`, fix, startOf(MARKER));
  }
}
