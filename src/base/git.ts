import { execaSync } from "execa";
import { refusal } from "./located";

export interface GitResult {
  ok: boolean;
  stdout: Buffer;
  stderr: string;
}

/** git prints this command in every language when it refuses a repository of another user. */
const TRUST_COMMAND = /^\s*(git config --global --add safe\.directory .+)$/m;

/** Throws an InputError when git is missing or refuses the repository, since no answer of git's can be trusted then. */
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
  const trust = failed ? TRUST_COMMAND.exec(said)?.[1] : undefined;
  if (trust)
    throw refusal("git refuses this repository, because another user owns it", `If you trust it, run: ${trust}`);
  return { ok: !failed, stdout: Buffer.from(stdout ?? []), stderr: said };
}

/** The trimmed output of a git command, or undefined when it fails. */
export function gitOutput(dir: string, args: string[]): string | undefined {
  const { ok, stdout } = tryGit(dir, args);
  return ok ? stdout.toString().trim() : undefined;
}

/** Where a folder is in its git repository: `""` at the top, else such as `infra/eks/`. Undefined outside git. */
export function findGitPrefix(dir: string): string | undefined {
  const { ok, stdout } = tryGit(dir, ["rev-parse", "--show-prefix"]);
  return ok ? stdout.toString().replace(/\r?\n$/, "") : undefined;
}
