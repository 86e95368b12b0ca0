import { execaSync } from "execa";
import { refusal } from "./located";

export interface GitResult {
  ok: boolean;
  stdout: Buffer;
  stderr: string;
}

export function tryGit(dir: string, args: string[], input?: string | Buffer, more: NodeJS.ProcessEnv = {}): GitResult {
  // Without optional locks, reading never rewrites the user's index.
  const env = { ...more, GIT_OPTIONAL_LOCKS: "0", GIT_TERMINAL_PROMPT: "0" };
  const { failed, code, stdout, stderr, shortMessage } = execaSync("git", ["-C", dir, ...args], {
    env,
    input,
    encoding: "buffer",
    reject: false,
    stripFinalNewline: false,
    maxBuffer: 1024 ** 3,
  });
  if (code === "ENOENT") throw refusal("git is not installed", "Install it from https://git-scm.com.");
  const said = code ? (shortMessage ?? code) : Buffer.from(stderr).toString().trim();
  return { ok: !failed, stdout: Buffer.from(stdout ?? []), stderr: said };
}

/** The trimmed output of a git command, or undefined when it fails. */
export function gitOutput(dir: string, args: string[]): string | undefined {
  const { ok, stdout } = tryGit(dir, args);
  return ok ? stdout.toString().trim() : undefined;
}
