import { gitOutput, tryGit } from "../../base/git";
import { refusal } from "../../base/located";
import type { GitHub } from "./client";
import { asking } from "./errors";
import { remotesOf, type RepositoryName } from "./settings";

export type MergeMethod = "squash" | "merge" | "rebase";

export interface GitHubRepository {
  /** As it is now: the settings may hold a name from before a rename. */
  name: RepositoryName;
  defaultBranch: string;
  cloneUrl: string;
  /** Undefined when the token may not see the setting. */
  allowsAutoMerge: boolean | undefined;
  /** The preferred one comes first. */
  mergeMethods: MergeMethod[];
}

export async function readRepository({ api, name }: GitHub): Promise<GitHubRepository> {
  const { data } = await asking(`read the repository ${name.owner}/${name.repo}`, "contents: read", () =>
    api.rest.repos.get({ ...name }),
  );
  if (!data.default_branch)
    throw refusal("GITHUB_API_URL did not answer as GitHub's API", "It is https://HOST/api/v3.");
  const allowed = { squash: data.allow_squash_merge, merge: data.allow_merge_commit, rebase: data.allow_rebase_merge };
  return {
    name: { owner: data.owner.login, repo: data.name },
    defaultBranch: data.default_branch,
    cloneUrl: data.clone_url,
    allowsAutoMerge: data.allow_auto_merge,
    mergeMethods: (["squash", "merge", "rebase"] as const).filter((method) => allowed[method] !== false),
  };
}

/** Git settings that send the token to the API's own server alone. They go in the environment, where `ps` shows none. */
function credentials({ apiUrl, token }: GitHub): NodeJS.ProcessEnv {
  const { origin, pathname } = new URL(apiUrl);
  const server = pathname === "/" ? origin.replace("://api.", "://") : origin;
  const basic = Buffer.from(`x-access-token:${token}`).toString("base64");
  const settings = [
    // An empty value drops the header that actions/checkout may have left; GitHub refuses two.
    [`http.${server}/.extraHeader`, ""],
    [`http.${server}/.extraHeader`, `Authorization: Basic ${basic}`],
    [`http.${server}/.followRedirects`, "false"],
  ];
  const first = Number(process.env.GIT_CONFIG_COUNT ?? 0);
  const env: NodeJS.ProcessEnv = { GIT_CONFIG_COUNT: String(first + settings.length) };
  for (const [index, [key, value]] of settings.entries()) {
    env[`GIT_CONFIG_KEY_${first + index}`] = key;
    env[`GIT_CONFIG_VALUE_${first + index}`] = value;
  }
  return env;
}

/** Brings a commit that `ref` leads to into the local object store. No ref, index or file of the checkout changes. */
export function fetchCommit(
  github: GitHub,
  repository: GitHubRepository,
  root: string,
  ref: string,
  sha: string,
): void {
  const present = (): boolean => tryGit(root, ["cat-file", "-e", `${sha}^{commit}`]).ok;
  const { owner, repo } = repository.name;
  const named = remotesOf(root).find((remote) => `${remote.owner}/${remote.repo}` === `${owner}/${repo}`)?.name;
  const remote = named ?? (gitOutput(root, ["remote", "get-url", "origin"]) && "origin");
  const cloneUrl = /^https?:/.test(repository.cloneUrl) ? repository.cloneUrl : undefined;
  const flags = [
    "--quiet",
    "--no-tags",
    "--no-write-fetch-head",
    "--no-recurse-submodules",
    "--no-auto-gc",
    "--refmap=",
  ];
  let said = "there is no remote";
  for (const source of [remote, cloneUrl]) {
    if (!source || present()) continue;
    said = tryGit(root, ["fetch", ...flags, "--", source, ref], undefined, credentials(github)).stderr;
  }
  if (present()) return;
  throw refusal(
    `this checkout lacks ${sha.slice(0, 7)}, the head of ${ref} in ${owner}/${repo}, and could not fetch it: ${said}`,
    `Fetch ${ref} yourself, and run the command again.`,
  );
}
