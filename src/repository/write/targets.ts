// Where a path of the repository really is on disk.
import { lstatSync, realpathSync, existsSync } from "node:fs";
import { join, posix, relative, sep, resolve } from "node:path";
import { refusal, startOf } from "../../base/located";
import { isPlainPath, isState, wayUpOf } from "../../model/layout/paths";

function linkTarget(top: string, path: string, link: string): string {
  const refuse = (why: string): never => {
    const fix = "Replace the link with a real file or folder. Nothing was written.";
    throw refusal(`${path} is a symlink ${why}`, fix, startOf(path));
  };
  // Through a link, a state file could replace one of the user's.
  if (isState(`${path}/`)) refuse("in the generator's state");
  let real: string;
  try {
    real = realpathSync.native(link);
  } catch {
    return refuse("that leads nowhere");
  }
  const inside =
    real === top || (real.startsWith(join(top, sep)) && isPlainPath(relative(top, real).split(sep).join("/")));
  return inside ? real : refuse("that leaves the repository's files");
}

export interface Targets {
  /** The file that a write to this path replaces. A symlink is followed, if it stays inside. */
  file(path: string): string;
  /** The folder entry that a deletion removes: a symlink itself, not what it leads to. */
  entry(path: string): string;
}

/** `top` is a real path. Every function throws an InputError for a path that cannot be written safely. */
export function targetsIn(top: string): Targets {
  const folders = new Map<string, { real: string; exists: boolean }>([[".", { real: top, exists: true }]]);

  function locate(path: string, kind: "file" | "folder"): { real: string; exists: boolean } {
    const parent = folderAt(posix.dirname(path));
    const entry = join(parent.real, posix.basename(path));
    const stats = parent.exists ? lstatSync(entry, { throwIfNoEntry: false }) : undefined;
    if (!stats) return { real: entry, exists: false };
    const real = stats.isSymbolicLink() ? linkTarget(top, path, entry) : entry;
    const found = real === entry ? stats : lstatSync(real);
    if (kind === "file" ? found.isFile() : found.isDirectory()) return { real, exists: true };
    throw refusal(`${path} must be a ${kind}, but something else is there`, "Move it away.", startOf(path));
  }

  function folderAt(path: string): { real: string; exists: boolean } {
    const folder = folders.get(path) ?? locate(path, "folder");
    folders.set(path, folder);
    return folder;
  }

  function plain(path: string): string {
    if (!isPlainPath(path)) throw refusal(`${path} is not a path inside the repository`, "Choose another name.");
    return path;
  }

  /** Our workflows alone may lie above `top`, and only at the top of a git repository. */
  function above(path: string, kind: keyof Targets): string | undefined {
    const up = wayUpOf(path);
    return up && existsSync(join(top, up, ".git"))
      ? targetsIn(resolve(top, up))[kind](path.slice(up.length))
      : undefined;
  }

  return {
    file: (path) => above(path, "file") ?? locate(plain(path), "file").real,
    entry: (path) => above(path, "entry") ?? join(folderAt(posix.dirname(plain(path))).real, posix.basename(path)),
  };
}
