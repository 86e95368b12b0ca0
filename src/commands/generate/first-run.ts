import { lstatSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { CONFIG_FILE, CONFIG_FILES } from "../../model/config/find";
import { refusal, startOf } from "../../base/located";
import { STATE_FOLDER, STATE_MARKER } from "../../model/layout/paths";

/** Something is at this path, even if it cannot be read: a symlink that leads nowhere, say. */
export function isOccupied(root: string, path: string): boolean {
  try {
    return lstatSync(join(root, path), { throwIfNoEntry: false }) !== undefined;
  } catch {
    return false;
  }
}

/** The way from `root` to the nearest folder above it that has a config. */
export function configAbove(root: string): string | undefined {
  for (let folder = root; folder !== dirname(folder);) {
    folder = dirname(folder);
    if (CONFIG_FILES.some((name) => isOccupied(folder, name))) return relative(root, folder);
  }
  return undefined;
}

/** Throws an InputError when `root` has, or had, a config. */
export function refuseSecondInit(root: string): void {
  const existing = CONFIG_FILES.find((name) => isOccupied(root, name));
  if (existing) {
    throw refusal(`${existing} already exists`, "Edit it and run `gitops-init generate`.", startOf(existing));
  }
  if (isOccupied(root, STATE_MARKER)) {
    const fix = `Restore it with \`git checkout -- ${CONFIG_FILE}\`, or remove ${STATE_FOLDER}/ to start again.`;
    throw refusal(`this repository was generated from a ${CONFIG_FILE} that is gone`, fix, startOf(STATE_MARKER));
  }
}
