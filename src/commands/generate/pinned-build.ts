// The copy of this build that a repository's workflows run.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { buildFolder } from "../../base/assets";
import { STATE_FOLDER } from "../../model/layout/paths";

const FOLDER = `${STATE_FOLDER}/tool/`;
const API_BUNDLE = "index.mjs";
const BUILD_FILE = /^([\w-]+\.(mjs|cjs|wasm|json)|LICENSES\.txt)$/;

export const isPinnedBuild = (path: string): boolean =>
  path.startsWith(FOLDER) && BUILD_FILE.test(path.slice(FOLDER.length));

/** The running build's files, by their path in a repository. */
export function pinnedBuild(): Map<string, Buffer> {
  const folder = buildFolder();
  const names = readdirSync(folder).filter((name) => BUILD_FILE.test(name) && name !== API_BUNDLE);
  return new Map(names.sort().map((name) => [FOLDER + name, readFileSync(join(folder, name))]));
}
