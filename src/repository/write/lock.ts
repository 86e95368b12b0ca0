// One writer at a time. The lock names its process, so that a killed run's lock is taken over at once.
import { mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { dirname, join } from "node:path";
import { onExit } from "signal-exit";
import { codeOf, refusal } from "../../base/located";
import { STATE_FOLDER } from "../../model/layout/paths";
import { LOCK_FOLDER, removeEmptyFolders, STAGING } from "./journal";
import { targetsIn } from "./targets";

const LOCK = `${STATE_FOLDER}/${LOCK_FOLDER}`;
const OWNER = "owner";

/** The process that holds a lock, unless it has ended. One on another machine cannot be asked. */
function findLiveOwner(lock: string): string | undefined {
  try {
    const [pid, host] = readFileSync(join(lock, OWNER), "utf8").split(" ");
    if (host === hostname()) process.kill(Number(pid), 0);
    return `process ${pid} on ${host}`;
  } catch (error) {
    return codeOf(error) === "EPERM" ? "another user's process" : undefined;
  }
}

/** A folder cannot be renamed onto one that holds files, so the lock appears whole or not at all. */
function takeLock(lock: string): void {
  const draft = mkdtempSync(join(dirname(lock), STAGING));
  try {
    writeFileSync(join(draft, ".gitignore"), "*\n");
    writeFileSync(join(draft, OWNER), `${process.pid} ${hostname()}`);
    try {
      renameSync(draft, lock);
    } catch (error) {
      if (findLiveOwner(lock)) throw error;
      rmSync(lock, { recursive: true, force: true });
      renameSync(draft, lock);
    }
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
}

/** Runs `work` as the only writer under `top`, which is a real path and need not exist yet. */
export async function withWriteLock<T>(top: string, work: () => T | Promise<T>): Promise<T> {
  const lock = targetsIn(top).entry(LOCK);
  let [created, held]: [string | undefined, boolean] = [undefined, false];
  const release = (): void => {
    if (held) rmSync(lock, { recursive: true, force: true });
    if (created) removeEmptyFolders(dirname(created), dirname(lock));
  };
  const forget = onExit(release);
  try {
    try {
      created = mkdirSync(dirname(lock), { recursive: true });
      takeLock(lock);
      held = true;
    } catch (error) {
      const owner = findLiveOwner(lock);
      const fix = `Wait until it has finished, and run this again. If it is gone, delete ${LOCK}.`;
      if (owner) throw refusal(`another run of gitops-init is writing here (${owner})`, fix);
      // Where no lock can be written, nothing else can be: the work finds nothing to do, or says why it fails.
      if (!/^(EACCES|EPERM|EROFS|ENOSPC|EDQUOT|EFBIG)$/.test(codeOf(error) ?? "")) throw error;
    }
    return await work();
  } finally {
    release();
    forget();
  }
}
