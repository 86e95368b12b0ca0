// The builds that users have, made from this repository's own history.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { mkdir, mkdtemp, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { extract } from "tar";
import { must, PROJECT, run, type RunOptions } from "./run";
import { TOOLS_PREFIX, unavailable } from "./tools";

/** Add each release's commit here, oldest first. */
export const RELEASED_COMMITS = ["38e6c95a25f40058f6eb4503ee5d7abff58bc83a"];

// An installer refuses a prefix that exists, so the builds lie beside the tools and not among them.
const CACHE = `${TOOLS_PREFIX}-releases`;

/** For `describe.skipIf`. A shallow clone lacks the commit. */
export function lacksRelease(commit: string) {
  const { status } = spawnSync("git", ["cat-file", "-e", `${commit}^{commit}`], { cwd: PROJECT });
  return unavailable(`the released commit ${commit} (git fetch --unshallow)`, status === 0);
}

async function buildRelease(commit: string, folder: string) {
  await mkdir(CACHE, { recursive: true });
  const draft = await mkdtemp(join(CACHE, "draft-"));
  try {
    const archive = join(draft, "source.tar");
    await must("git", ["archive", "--output", archive, commit], { cwd: PROJECT });
    await extract({ file: archive, cwd: draft });
    // The package's `prepare` script builds dist/.
    await must("npm", ["ci", "--include=dev", "--no-audit", "--no-fund"], { cwd: draft });
    for (const path of [archive, join(draft, "node_modules")]) await rm(path, { recursive: true });
    await rename(draft, folder).catch((error) => {
      // Another test run may have finished the same build first.
      if (!existsSync(folder)) throw error;
    });
  } finally {
    await rm(draft, { recursive: true, force: true });
  }
}

/** Builds a released commit, unless an earlier run has. `dir` holds its source and its `dist/`. */
export async function openRelease(commit: string) {
  const dir = join(CACHE, commit);
  if (!existsSync(dir)) await buildRelease(commit, dir);
  const bin = join(dir, "dist/gitops-init.cjs");
  return { dir, bin, cli: (args: string[], options?: RunOptions) => run(process.execPath, [bin, ...args], options) };
}

export type Release = Awaited<ReturnType<typeof openRelease>>;
