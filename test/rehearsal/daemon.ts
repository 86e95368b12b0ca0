import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, mkdirSync, openSync, readFileSync, rmSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { basename, join } from "node:path";
import { eventually } from "../support/kube";
import { tempDir } from "../support/repo";

export const PATIENCE_MS = 1_800_000;

/** Karpenter listens on every interface, and an AWS client that lacks a setting looks for the real AWS. */
export function requireIsolation(interfaces = networkInterfaces()) {
  const open = Object.keys(interfaces).filter((name) => interfaces[name]!.some(({ internal }) => !internal));
  if (open.length === 0) return;
  throw new Error(`The rehearsal needs a network with only loopback, and found ${open}. Run test/rehearsal/isolate.sh`);
}

/** A folder for one cluster's logs, which outlives the run if `GITOPS_TEST_LOGS` is set. */
export function createLogFolder(name: string) {
  if (!process.env.GITOPS_TEST_LOGS) return tempDir("logs");
  const folder = join(process.env.GITOPS_TEST_LOGS, name.replace(/\W+/g, "-"));
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  return folder;
}

export interface DaemonOptions {
  args?: string[];
  /** The whole environment: nothing is inherited. */
  env: Record<string, string>;
  /** Answers with success once the program serves. */
  probe: string;
  logs: string;
}

export async function startDaemon(program: string, { args = [], env, probe, logs }: DaemonOptions) {
  requireIsolation();
  const path = join(logs, `${basename(program)}.log`);
  const log = openSync(path, "a");
  const child = spawn(program, args, { env: { HOME: tempDir("home"), ...env }, stdio: ["ignore", log, log] });
  closeSync(log);
  await once(child, "spawn");
  const exit = once(child, "exit");
  const hasExited = () => child.exitCode !== null || child.signalCode !== null;
  const stop = async () => {
    child.kill("SIGKILL");
    await exit;
  };
  try {
    await eventually(program, async () => hasExited() || (await fetch(probe)).ok, PATIENCE_MS);
    if (hasExited()) throw new Error("It exited");
  } catch (cause) {
    await stop();
    throw new Error(`${program} did not start:\n${readFileSync(path, "utf8").slice(-3000)}`, { cause });
  }
  return { stop };
}

export type Daemon = Awaited<ReturnType<typeof startDaemon>>;

export function locateController(name: string) {
  return join(process.env.GITOPS_TEST_CONTROLLERS!, name);
}
