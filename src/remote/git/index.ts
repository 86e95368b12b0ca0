// Other git repositories: their tags, and their files at a ref.
import { existsSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { devNull } from "node:os";
import { join } from "node:path";
import pLimit from "p-limit";
import { onExit } from "signal-exit";
import { InputError, orInputError } from "../../base/located";
import { oncePerKey } from "../../base/once";
import { commitTree, type CommitTree } from "../../base/tree";
import { newestInRange } from "../../base/versions";
import { DownloadError, shown } from "../http/failure";
import type { Mirrors } from "../http/mirrors";
import { openCache, sha256 } from "../registry/cache";
import { locateRepository } from "./address";
import { runGit } from "./command";

export { nameRepository, resolveSubmoduleUrl } from "./address";

/** The `ref` of a GitRepository. */
export interface GitRef {
  branch?: string | undefined;
  tag?: string | undefined;
  semver?: string | undefined;
  name?: string | undefined;
  commit?: string | undefined;
}

/** Each function rejects with a DownloadError. Call them freely and in parallel: they share their requests. */
export interface GitRemotes {
  listTags(url: string): Promise<string[]>;
  findCommit(url: string, ref: GitRef): Promise<string>;
  readTree(url: string, ref: GitRef): Promise<CommitTree>;
}

/** A commit, a range of tags or a full ref name: the field that Flux prefers, or else its default branch. */
export function spellRef({ commit, name, semver, tag, branch }: GitRef): string {
  return commit || name || semver || (tag ? `refs/tags/${tag}` : `refs/heads/${branch || "master"}`);
}

const MOST_AT_ONCE = 8;

/** Make one for each run, so that both states of a comparison see a branch at the same commit. */
export function createGitRemotes({ mirrors, env }: { mirrors: Mirrors; env: NodeJS.ProcessEnv }): GitRemotes {
  const cache = openCache(env);
  const limit = pLimit(MOST_AT_ONCE);
  const listings = oncePerKey<Promise<Map<string, string>>>();
  const trees = oncePerKey<Promise<CommitTree>>();

  /** Each ref's commit. A server may have very many refs beside its branches and tags, so those are asked for by name. */
  function listRefs(url: string, name = "refs/tags/"): Promise<Map<string, string>> {
    const address = locateRepository(url, mirrors);
    const args = /^refs\/(?:heads|tags)\//.test(name) ? ["--heads", "--tags", "--", address] : ["--", address, name];
    return listings(args.join(" "), async () => {
      const rows = await limit(() => runGit(env, url, devNull, ["ls-remote", ...args]));
      // An annotated tag is listed twice, and its commit comes second.
      return new Map([...rows.matchAll(/^(\w+)\t([^^\n]+)/gm)].map(([, commit = "", ref = ""]) => [ref, commit]));
    });
  }

  async function listTags(url: string): Promise<string[]> {
    return [...(await listRefs(url)).keys()].flatMap((name) => /^refs\/tags\/(.+)/.exec(name)?.[1] ?? []);
  }

  async function findRef(url: string, ref: GitRef): Promise<{ name: string; commit: string }> {
    if (ref.commit) {
      if (/^(?:[\da-f]{40}|[\da-f]{64})$/i.test(ref.commit))
        return { name: ref.commit, commit: ref.commit.toLowerCase() };
      throw new DownloadError("invalid", `"${ref.commit}" is not the full hash of a commit`, "Write all of it.");
    }
    if (/\p{Cc}/u.test(ref.name ?? ""))
      throw new DownloadError("invalid", "`ref.name` holds a control character", "Remove it.");
    const range = ref.name ? undefined : ref.semver;
    const tag = range && newestInRange(await listTags(url), range);
    const name = (tag ? `refs/tags/${tag}` : spellRef(ref)).replace(/\^\{\}$/, "");
    const commit = range && !tag ? undefined : (await listRefs(url, name)).get(name);
    if (commit) return { name, commit };
    const lacking = range ? `no tag that matches "${range}"` : `no ${name}`;
    const fix = Object.values(ref).some(Boolean) ? "Correct `ref`, or push it." : "Set `ref.branch`.";
    throw new DownloadError("missing", `${shown(url)} has ${lacking}`, fix);
  }

  /** Gives the folder of a bare repository, which appears whole or not at all, and the one commit in it. */
  async function download(url: string, name: string, locate: (commit: string) => string): Promise<[string, string]> {
    const draft = mkdtempSync(join(cache.openFolder("git"), "draft-"));
    const remove = (): void => rmSync(draft, { recursive: true, force: true, maxRetries: 3 });
    const forget = onExit(remove);
    const git = (...args: string[]): Promise<string> => runGit(env, url, draft, args);
    try {
      await git("init", "--quiet", "--bare", "--template=");
      const flags = ["--quiet", "--depth=1", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head"];
      await git("fetch", ...flags, "--", locateRepository(url, mirrors), `${name}:refs/fetched`);
      // A branch may have moved since it was listed.
      const commit = (await git("rev-parse", "--verify", "refs/fetched^{commit}")).trim();
      try {
        renameSync(draft, locate(commit));
      } catch (error) {
        // Another run may have stored the same commit meanwhile.
        if (!existsSync(locate(commit))) throw error;
      }
      return [locate(commit), commit];
    } finally {
      remove();
      forget();
    }
  }

  async function readTree(url: string, ref: GitRef): Promise<CommitTree> {
    const { name, commit } = await findRef(url, ref);
    const locate = (one: string): string =>
      join(cache.openFolder("git"), sha256(`${locateRepository(url, mirrors)} ${one}`));
    const stored = locate(commit);
    return trees(stored, async () => {
      const [folder, found] = existsSync(stored) ? [stored, commit] : await limit(() => download(url, name, locate));
      const tree = orInputError(() => commitTree(folder, found, { isBare: true }));
      if (!(tree instanceof InputError)) return tree;
      throw new DownloadError("invalid", `the cached copy of ${shown(url)} is damaged`, `Delete ${folder}.`);
    });
  }

  return { listTags, findCommit: async (url, ref) => (await findRef(url, ref)).commit, readTree };
}
