import { createHash } from "node:crypto";
import { accessSync, constants, mkdirSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { dirname, isAbsolute, join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { lazy } from "../../base/once";

/** Files kept between runs. Each appears whole or not at all, so runs can share the folder and die at any time. */
export interface Cache {
  path(name: string): string;
  read(name: string): Buffer | undefined;
  /** Returns the file's path. */
  write(name: string, content: Buffer): string;
  remove(name: string): void;
  /** Returns the path of a folder that can be written to, for what another program stores. */
  openFolder(name: string): string;
}

export const sha256 = (data: Buffer | string): string => hash("sha256", data);

export function hash(algorithm: string, data: Buffer | string): string {
  return createHash(algorithm).update(data).digest("hex");
}

export const homeOf = (env: NodeJS.ProcessEnv): string => env.HOME || homedir();

function writeWhole(path: string, content: Buffer): string {
  // Private charts land here too.
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  // Readers check each file's size or digest, so one that a power cut damages is only downloaded again.
  writeFileAtomic.sync(path, content, { fsync: false });
  return path;
}

function makeFolder(path: string): string {
  mkdirSync(path, { recursive: true, mode: 0o700 });
  accessSync(path, constants.W_OK);
  return path;
}

/** This folder stands in until the process ends when the cache cannot be written, as under a read-only home. */
const spare = lazy(() => {
  const folder = mkdtempSync(join(tmpdir(), "gitops-init-"));
  process.once("exit", () => rmSync(folder, { recursive: true, force: true }));
  return folder;
});

export function openCache(env: NodeJS.ProcessEnv): Cache {
  const base = env.XDG_CACHE_HOME && isAbsolute(env.XDG_CACHE_HOME) ? env.XDG_CACHE_HOME : join(homeOf(env), ".cache");
  const path = (name: string): string => join(base, "gitops-init", name);
  return {
    path,
    read(name) {
      try {
        return readFileSync(path(name));
      } catch {
        return undefined;
      }
    },
    remove(name) {
      try {
        rmSync(path(name));
      } catch {
        // It is gone already, or the cache cannot be written.
      }
    },
    openFolder(name) {
      try {
        return makeFolder(path(name));
      } catch {
        return makeFolder(join(spare(), name));
      }
    },
    write(name, content) {
      try {
        return writeWhole(path(name), content);
      } catch {
        return writeWhole(join(spare(), name), content);
      }
    },
  };
}
