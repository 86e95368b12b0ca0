import { spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { availableParallelism, tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { codeOf } from "./located";

export interface ProgramResult {
  ok: boolean;
  stdout: string;
  stderr: string;
}

const TIMEOUT_SECONDS = 120;

let free = Math.max(2, availableParallelism());
const waiting: (() => void)[] = [];

/** Runs at most as many jobs at once as there are processors. */
export async function inTurn<T>(job: () => Promise<T>): Promise<T> {
  if (free > 0) free--;
  else await new Promise<void>((resolve) => waiting.push(resolve));
  try {
    return await job();
  } finally {
    const next = waiting.shift();
    if (next) next();
    else free++;
  }
}

/** Undefined when the program is not installed. */
export function runProgram(
  program: string,
  args: string[],
  cwd: string,
  env: NodeJS.ProcessEnv,
): Promise<ProgramResult | undefined> {
  return new Promise((resolve, reject) => {
    const child = spawn(program, args, { cwd, env, stdio: ["ignore", "pipe", "pipe"] });
    const [out, err]: [Buffer[], Buffer[]] = [[], []];
    const timer = setTimeout(() => {
      child.kill("SIGKILL");
      // A grandchild, such as git, may keep the pipes open.
      child.stdout.destroy();
      child.stderr.destroy();
      resolve({ ok: false, stdout: "", stderr: `${program} did not finish within ${TIMEOUT_SECONDS} seconds` });
    }, TIMEOUT_SECONDS * 1000);
    child.stdout.on("data", (chunk: Buffer) => out.push(chunk));
    child.stderr.on("data", (chunk: Buffer) => err.push(chunk));
    child.on("error", (error) => {
      clearTimeout(timer);
      if (codeOf(error) === "ENOENT") resolve(undefined);
      else reject(error);
    });
    child.on("close", (code, signal) => {
      clearTimeout(timer);
      const stderr = Buffer.concat(err).toString().trim() || `${program} ended with ${signal ?? `status ${code}`}`;
      resolve({ ok: code === 0, stdout: Buffer.concat(out).toString(), stderr });
    });
  });
}

/** Runs a job in a private copy of some files, so that no program ever works in the user's tree. */
export async function withFiles<T>(
  files: Iterable<[string, Buffer | string]>,
  job: (folder: string) => Promise<T>,
): Promise<T> {
  const folder = realpathSync.native(mkdtempSync(join(tmpdir(), "gitops-init-")));
  try {
    const made = new Set([folder]);
    for (const [path, content] of files) {
      const target = join(folder, join("/", path));
      if (!made.has(dirname(target))) mkdirSync(dirname(target), { recursive: true });
      made.add(dirname(target));
      writeFileSync(target, content);
    }
    return await job(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
