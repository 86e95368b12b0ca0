import { spawn } from "node:child_process";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const PROJECT = fileURLToPath(new URL("../..", import.meta.url));
export const BIN = join(PROJECT, "dist/gitops-init.cjs");

export interface RunOptions {
  cwd?: string;
  env?: Record<string, string | undefined>;
  input?: string;
}

/** Runs a program without blocking, so that servers in the test process can answer it. */
export async function run(program: string, args: string[], { cwd, env, input }: RunOptions = {}) {
  const child = spawn(program, args, { cwd, env: { ...process.env, ...env } });
  let [stdout, stderr] = ["", ""];
  child.stdout.setEncoding("utf8").on("data", (chunk) => (stdout += chunk));
  child.stderr.setEncoding("utf8").on("data", (chunk) => (stderr += chunk));
  child.stdin.on("error", () => undefined).end(input);
  const code = await new Promise<number | null>((resolve, reject) => child.on("error", reject).on("close", resolve));
  return { code, stdout, stderr, json: () => JSON.parse(stdout) };
}

/** Runs a program that has to succeed, and returns its stdout. */
export async function must(program: string, args: string[], options?: RunOptions) {
  const { code, stdout, stderr } = await run(program, args, options);
  if (code !== 0) throw new Error(`${program} ${args.join(" ")} exited ${code}\n${stderr}${stdout}`);
  return stdout;
}

/** A run on a test's few files ends before V8's optimising compilers pay off, and they take a quarter of its CPU time. */
const WITHOUT_OPTIMISING = ["--no-opt", "--liftoff-only"];

export function cli(args: string[], options?: RunOptions) {
  return run(process.execPath, [...WITHOUT_OPTIMISING, BIN, ...args], options);
}
