import { spawnSync } from "node:child_process";
import { codeOf, refusal } from "./located";

export interface GitResult {
  ok: boolean;
  stdout: Buffer;
  stderr: string;
}

export function tryGit(dir: string, args: string[], input?: string | Buffer, more: NodeJS.ProcessEnv = {}): GitResult {
  // Without optional locks, reading never rewrites the user's index.
  const env = { ...process.env, ...more, GIT_OPTIONAL_LOCKS: "0", GIT_TERMINAL_PROMPT: "0" };
  const run = spawnSync("git", args, { cwd: dir, env, input, maxBuffer: 1024 ** 3 });
  if (codeOf(run.error) === "ENOENT") throw refusal("git is not installed", "Install it from https://git-scm.com.");
  return { ok: run.status === 0, stdout: run.stdout, stderr: run.error?.message ?? run.stderr.toString().trim() };
}

/** The trimmed output of a git command, or undefined when it fails. */
export function gitOutput(dir: string, args: string[]): string | undefined {
  const { ok, stdout } = tryGit(dir, args);
  return ok ? stdout.toString().trim() : undefined;
}
