import { readdirSync, readFileSync, realpathSync, statSync, type Dirent } from "node:fs";
import { join, posix, sep } from "node:path";
import { codeOf, refusal } from "./located";
import { byText, unique } from "./data";
import { decode } from "./encoding";
import { gitOutput, tryGit } from "./git";
import { lazy } from "./once";

/** A read-only view of a repository's files. Paths are relative and use `/`. */
export interface Tree {
  /** Every file, sorted. */
  paths(): string[];
  size(path: string): number | undefined;
  /** Undefined when there is no such file. */
  read(path: string): Buffer | undefined;
  /** Whether one of `paths` is a symlink, which reads as the file that it leads to. */
  isLink?(path: string): boolean;
  /** Undefined when there is no submodule at the path. */
  findSubmoduleCommit?(path: string): string | undefined;
}

export const EMPTY_TREE: Tree = { paths: () => [], size: () => undefined, read: () => undefined };

/** Whether a path is a folder, or inside it. `.` is the top of the tree. */
export const isBelow = (path: string, folder: string): boolean =>
  folder === "." || path === folder || path.startsWith(`${folder}/`);

export function readText(tree: Tree, path: string): string | undefined {
  const bytes = tree.read(path);
  return bytes && decode(bytes).text;
}

const NEVER_READ = new Set([".git", ".terraform", "node_modules"]);
const ABSENT = new Set(["ENOENT", "ENOTDIR", "ELOOP", "ENAMETOOLONG", "ERR_INVALID_ARG_VALUE"]);

/** The files on disk. A symlink that leaves the folder counts as absent, so no outside file reaches a report. */
export function workTree(root: string): Tree {
  const top = realpathSync.native(root);
  const links = new Set<string>();

  function locate(path: string): { real: string; size: number } | undefined {
    try {
      const stats = statSync(join(top, path), { throwIfNoEntry: false });
      if (!stats?.isFile()) return undefined;
      const real = realpathSync.native(join(top, path));
      return real.startsWith(join(top, sep)) ? { real, size: stats.size } : undefined;
    } catch (error) {
      if (ABSENT.has(codeOf(error) ?? "")) return undefined;
      throw error;
    }
  }

  /** git cannot commit what it may not read either, so such a folder holds nothing that reaches a cluster. */
  function entriesOf(folder: string): Dirent[] {
    try {
      return readdirSync(join(top, folder), { withFileTypes: true });
    } catch (error) {
      if (folder !== "" && codeOf(error) === "EACCES") return [];
      throw error;
    }
  }

  function list(folder: string): string[] {
    return entriesOf(folder).flatMap((entry) => {
      const path = folder + entry.name;
      if (NEVER_READ.has(entry.name)) return [];
      if (entry.isDirectory()) return list(`${path}/`);
      if (entry.isSymbolicLink()) links.add(path);
      return entry.isFile() || locate(path) ? [path] : [];
    });
  }

  return {
    paths: lazy(() => list("").sort(byText)),
    isLink: (path) => links.has(path),
    findSubmoduleCommit: (path) => /^[+-]?(\w+) /.exec(gitOutput(top, ["submodule", "status", "--", path]) ?? "")?.[1],
    size: (path) => locate(path)?.size,
    read(path) {
      const file = locate(path);
      return file && readFileSync(file.real);
    },
  };
}

export interface CommitTree extends Tree {
  commit: string;
  /** Reads many files with one git process, so that later `read` calls cost nothing. */
  preload(paths: string[]): void;
}

const MOST_LINKS = 8;

/**
 * The files of a commit below `root`, read without touching the work tree or the index. Regular files only, unless
 * `followLinks` reads a symlink as the file that it leads to.
 */
export function commitTree(root: string, ref: string, { followLinks = false, isBare = false } = {}): CommitTree {
  // In a hook, GIT_DIR would win over the folder.
  const own = isBare ? ["--git-dir=."] : [];
  const commit = gitOutput(root, [...own, "rev-parse", "--verify", "--quiet", "--end-of-options", `${ref}^{commit}`]);
  if (!commit) throw refusal(`git has no commit "${ref}" here`, "Name a branch, tag or commit, and fetch it first.");
  const entries = new Map<string, { blob: string; size: number }>();
  const links: string[] = [];
  const submodules = new Map<string, string>();
  for (const row of tryGit(root, [...own, "ls-tree", "-r", "-l", "-z", commit])
    .stdout.toString()
    .split("\0")) {
    const [, mode, blob, size, path] = /^(\d+) \w+ (\w+) +(\S+)\t(.*)$/s.exec(row) ?? [];
    const isLink = mode === "120000";
    if (!blob || !path || (isLink && !followLinks)) continue;
    if (mode === "160000") submodules.set(path, blob);
    else entries.set(path, { blob, size: Number(size) });
    if (isLink) links.push(path);
  }
  const contents = new Map<string, Buffer>();

  function preload(paths: string[]): void {
    const wanted = paths.filter((path) => entries.has(path) && !contents.has(path));
    if (wanted.length === 0) return;
    const request = wanted.map((path) => `${entries.get(path)?.blob}\n`).join("");
    const { ok, stdout, stderr } = tryGit(root, [...own, "cat-file", "--batch"], request);
    if (!ok) throw refusal(`git could not read ${ref}: ${stderr}`, "Run `git fsck`, or fetch the commit again.");
    let offset = 0;
    for (const path of wanted) {
      const start = stdout.indexOf(10, offset) + 1;
      const end = start + (entries.get(path)?.size ?? 0);
      contents.set(path, stdout.subarray(start, end));
      offset = end + 1;
    }
  }

  preload(links);
  const targets = new Map(links.map((path) => [path, posix.join(posix.dirname(path), String(contents.get(path)))]));
  for (const path of links) {
    entries.delete(path);
    contents.delete(path);
  }
  for (let hops = 0; hops < MOST_LINKS; hops++) {
    for (const [path, target] of targets) {
      const entry = entries.get(target);
      if (entry) entries.set(path, entry);
    }
  }

  return {
    commit,
    preload,
    isLink: (path) => targets.has(path),
    findSubmoduleCommit: (path) => submodules.get(path),
    paths: () => [...entries.keys()].sort(byText),
    size: (path) => entries.get(path)?.size,
    read(path) {
      preload([path]);
      return contents.get(path);
    },
  };
}

/** `tree` with some files replaced or added, and without those whose edit is undefined. */
export function editedTree(
  tree: Tree,
  edits: ReadonlyMap<string, Buffer | undefined>,
): Tree & Pick<CommitTree, "preload"> {
  const isThere = (path: string): boolean => !edits.has(path) || edits.get(path) !== undefined;
  return {
    preload: (paths) => preload(tree, paths),
    isLink: (path) => tree.isLink?.(path) ?? false,
    findSubmoduleCommit: (path) => tree.findSubmoduleCommit?.(path),
    paths: lazy(() =>
      unique([...tree.paths(), ...edits.keys()])
        .filter(isThere)
        .sort(byText),
    ),
    size: (path) => (edits.has(path) ? edits.get(path)?.length : tree.size(path)),
    read: (path) => (edits.has(path) ? edits.get(path) : tree.read(path)),
  };
}

/** Makes later reads of `paths` cheap, in a tree where each would start a process. */
export function preload(tree: Tree, paths: string[]): void {
  (tree as Partial<CommitTree>).preload?.(paths);
}
