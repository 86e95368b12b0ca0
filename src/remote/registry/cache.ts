import { mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { dirname, isAbsolute, join } from "node:path";

/** Files kept between runs. Each appears whole or not at all, so runs can share the folder and die at any time. */
export interface Cache {
  path(name: string): string;
  read(name: string): Buffer | undefined;
  /** Returns the file's path. */
  write(name: string, ...parts: Buffer[]): string;
}

export const sha256 = (data: Buffer | string): string => hash("sha256", data);

export function hash(algorithm: string, data: Buffer | string): string {
  return process.getBuiltinModule("node:crypto").createHash(algorithm).update(data).digest("hex");
}

export const homeOf = (env: NodeJS.ProcessEnv): string => env.HOME || homedir();

function writeWhole(path: string, parts: Buffer[]): string {
  // Private charts land here too.
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const partial = `${path}.${process.pid}-${Math.random().toString(36).slice(2)}.partial`;
  try {
    parts.forEach((part, index) => writeFileSync(partial, part, { flag: index === 0 ? "wx" : "a" }));
    renameSync(partial, path);
  } catch (error) {
    rmSync(partial, { force: true });
    throw error;
  }
  return path;
}

let spareFolder: string | undefined;

/** Stands in until the process ends when the cache cannot be written, as under a read-only home. */
function spare(): string {
  if (spareFolder) return spareFolder;
  const folder = mkdtempSync(join(tmpdir(), "gitops-init-"));
  process.once("exit", () => rmSync(folder, { recursive: true, force: true }));
  return (spareFolder = folder);
}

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
    write(name, ...parts) {
      try {
        return writeWhole(path(name), parts);
      } catch {
        return writeWhole(join(spare(), name), parts);
      }
    },
  };
}
