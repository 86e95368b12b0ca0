// Runs helm and kustomize, each on a private copy of its input, so that no program ever works in the user's tree.
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { availableParallelism, tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { execa } from "execa";
import pLimit from "p-limit";
import { onExit } from "signal-exit";

export interface ProgramResult {
  ok: boolean;
  stdout: string;
  stderr: string;
}

const TIMEOUT_SECONDS = 120;

const processors = pLimit(Math.max(2, availableParallelism()));

/** Undefined when the program is not installed. */
export async function runProgram(
  program: string,
  args: string[],
  cwd: string,
  env: NodeJS.ProcessEnv,
): Promise<ProgramResult | undefined> {
  const child = execa(program, args, {
    cwd,
    env,
    extendEnv: false,
    stdin: "ignore",
    reject: false,
    stripFinalNewline: false,
    maxBuffer: Infinity,
    timeout: TIMEOUT_SECONDS * 1000,
    killSignal: "SIGKILL",
  });
  // A grandchild, such as git, would keep the pipes of a killed program open.
  child.once("exit", (_code, signal) => {
    if (signal) for (const pipe of [child.stdout, child.stderr]) pipe.destroy();
  });
  const { failed, code, timedOut, exitCode, signal, stdout, stderr } = await child;
  if (code === "ENOENT") return undefined;
  if (timedOut) return { ok: false, stdout: "", stderr: `${program} did not finish within ${TIMEOUT_SECONDS} seconds` };
  const ending = `${program} ended with ${signal ?? code ?? `status ${exitCode}`}`;
  return { ok: !failed, stdout, stderr: stderr?.trim() || ending };
}

/** Runs a job in a temporary folder that holds some files. At most as many jobs run at once as there are processors. */
export function withFiles<T>(
  files: Iterable<[string, Buffer | string]>,
  job: (folder: string) => Promise<T>,
): Promise<T> {
  return processors(async () => {
    // The folder may hold Secret data, so it must not outlast Ctrl-C either.
    let folder = "";
    const remove = (): void => rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
    const forget = onExit(remove);
    try {
      folder = realpathSync.native(mkdtempSync(join(tmpdir(), "gitops-init-")));
      const made = new Set([folder]);
      for (const [path, content] of files) {
        const target = join(folder, join("/", path));
        if (!made.has(dirname(target))) mkdirSync(dirname(target), { recursive: true });
        made.add(dirname(target));
        writeFileSync(target, content);
      }
      return await job(folder);
    } finally {
      remove();
      forget();
    }
  });
}
