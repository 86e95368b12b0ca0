import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { workTree } from "../../src/base/tree";
import { cli, type RunOptions } from "./run";

/** A folder that is removed when the test run ends. */
export function tempDir(name = "dir") {
  return mkdtempSync(join(process.env.GITOPS_TEST_SCRATCH ?? tmpdir(), `${name}-`));
}

export type Files = Record<string, string | Buffer>;

/** Shorthands for working in a folder. */
export function folderAt(dir: string) {
  const git = (...args: string[]) => execFileSync("git", args, { cwd: dir, encoding: "utf8", stdio: "pipe" }).trim();
  const read = (path: string) => readFileSync(join(dir, path), "utf8");
  const write = (files: Files) => {
    for (const [path, content] of Object.entries(files)) {
      mkdirSync(dirname(join(dir, path)), { recursive: true });
      writeFileSync(join(dir, path), content);
    }
  };
  return {
    dir,
    git,
    read,
    write,
    has: (path: string) => existsSync(join(dir, path)),
    paths: () => workTree(dir).paths(),
    /** Replaces the first match, and fails when there is none. */
    edit(path: string, from: string | RegExp, to: string) {
      const before = read(path);
      const after = before.replace(from, () => to);
      if (after === before) throw new Error(`${path} has no ${from} to change`);
      write({ [path]: after });
    },
    commit(message = "change") {
      git("add", "-A");
      git("commit", "-q", "--allow-empty", "-m", message);
      return git("rev-parse", "HEAD");
    },
    /** Runs the built CLI here. */
    cli: (args: string[], options: RunOptions = {}) => cli(args, { cwd: dir, ...options }),
  };
}

export type Repo = ReturnType<typeof folderAt>;

/** A real git repository on `main`, holding `files`, with nothing committed yet. */
export function tempRepo(files: Files = {}, name = "repo") {
  const repo = folderAt(tempDir(name));
  repo.git("init", "-q", "-b", "main");
  repo.write(files);
  return repo;
}
