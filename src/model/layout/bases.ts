// Where the text that `generate` last wrote is kept, and the checksum on each of its lines.
import { fnv1a } from "../../base/hash";
import { STATE_FOLDER } from "./paths";

export const BASES = `${STATE_FOLDER}/base/`;
export const BASE_SUFFIX = ".base";

/** Stands for the way up to the top of a larger repository. */
export const TOP = "_top/";

export const basePath = (path: string): string => BASES + path.replace(/^(\.\.\/)+/, TOP) + BASE_SUFFIX;

function checksum(line: string): string {
  const hash = fnv1a(line);
  return (((hash >>> 16) ^ hash) & 0xffff).toString(16).padStart(4, "0");
}

// The closing bar keeps trailing spaces safe from editors and commit hooks.
export const sealLine = (line: string): string => `${checksum(line)}|${line}|`;

export const unsealLine = (sealed: string): string => sealed.slice(5, -1);
