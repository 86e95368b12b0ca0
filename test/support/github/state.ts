import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { memoize } from "../../../src/base/once";
import { tempDir } from "../repo";

/** An answer other than success. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
    readonly errors?: object[],
  ) {
    super(message);
  }
}

export const notFound = () => new Refusal(404, "Not Found");
export const invalid = (message: string) => new Refusal(422, "Validation Failed", [{ code: "custom", message }]);

export interface User {
  login: string;
  type: "Bot" | "User";
}

export interface Pull {
  number: number;
  title: string;
  body: string;
  state: "open" | "closed";
  merged: boolean;
  draft: boolean;
  autoMerge: string | null;
  branch: string;
  head: string;
  base: string;
  /** `OWNER/REPO` of a fork. */
  fork?: string;
  labels: string[];
  reviewers: string[];
  /** Oldest first, each as a login and a state such as `APPROVED`. */
  reviews?: [string, string][];
  queued?: boolean;
  /** The commits for which GitHub has worked out whether it can merge. */
  tested?: string;
}

export interface Comment {
  id: number;
  issue: number;
  body: string;
  user: User;
}

const defaultSettings = () => ({
  token: "ghs_test0123456789",
  /** A `User` has a personal token; a `Bot` has that of Actions or of an App. */
  user: { login: "bumps[bot]", type: "Bot" } as User,
  permissions: { contents: "write", "pull-requests": "write" },
  defaultBranch: "main",
  actionsMayOpenPulls: true,
  allowAutoMerge: true,
  allowSquash: true,
  allowDrafts: true,
  mergeQueue: false,
  /** What a ruleset on the default branch allows. */
  rulesetMethods: ["merge", "squash", "rebase"],
  /** What branch protection refuses, which the token cannot read. */
  refusedMethods: [] as string[],
  /** A private repository on GitHub Free has no rulesets. */
  hasRulesets: true,
  /** Organizations whose IP allow list refuses every token. */
  allowLists: [] as string[],
  /** `blocked`: a required check has not passed. `unstable`: another check has not. */
  checks: "clean" as "clean" | "blocked" | "unstable",
  collaborators: ["reviewer"],
  teams: ["platform"],
  /** The most items on a page, whatever is asked for. */
  pageSize: 100,
});

export type Settings = ReturnType<typeof defaultSettings>;

/** One repository on GitHub. Refs, commits and merges are those of a real bare repository. */
export function createState(owner: string, repo: string, overrides: Partial<Settings>) {
  const settings = { ...defaultSettings(), ...overrides };
  const home = tempDir("github");
  const dir = join(home, owner, `${repo}.git`);
  const pulls: Pull[] = [];

  function tryGit(args: string[], input?: string | Buffer, env: object = {}) {
    const run = spawnSync("git", ["--git-dir", dir, ...args], { input, env: { ...process.env, ...env } });
    return { ok: run.status === 0, text: run.stdout.toString().trim(), stderr: run.stderr.toString() };
  }
  function git(args: string[], input?: string | Buffer, env?: object) {
    const { ok, text, stderr } = tryGit(args, input, env);
    if (!ok) throw new Error(`git ${args.join(" ")}: ${stderr}`);
    return text;
  }
  spawnSync("git", ["init", "-q", "--bare", "-b", settings.defaultBranch, dir]);

  /** Every request asks for these, and reading the loose refs costs far less than starting git. */
  function branches() {
    const folder = join(dir, "refs/heads");
    const names = readdirSync(folder, { recursive: true, encoding: "utf8" }).sort();
    const refs = names.filter((name) => statSync(join(folder, name)).isFile());
    return new Map(refs.map((name) => [name, readFileSync(join(folder, name), "utf8").trim()]));
  }
  const contains = (commit: string, ancestor: string) => tryGit(["merge-base", "--is-ancestor", ancestor, commit]).ok;

  const mergeCommits = memoize((commits) => tryGit(["merge-tree", "--write-tree", ...commits.split(" ")]));
  const findType = memoize((sha) => tryGit(["cat-file", "-t", sha]).text);

  /** Undefined on a conflict. */
  function mergedTree({ base, head }: Pull) {
    const { ok, text } = mergeCommits(`${branches().get(base)} ${head}`);
    return ok ? text : undefined;
  }

  return {
    owner,
    repo,
    home,
    dir,
    settings,
    pulls,
    comments: [] as Comment[],
    /** Of other projects, by `OWNER/REPO`. */
    releases: new Map<string, { tag_name: string; body: string | null; draft?: boolean }[]>(),
    tags: new Map<string, string[]>(),
    git,
    tryGit,
    branches,
    contains,
    mergedTree,
    has: (type: string, sha: unknown) => /^[\da-f]{40}$/.test(`${sha}`) && findType(`${sha}`) === type,

    /** Pull requests follow their branches, and close when a branch is deleted or has nothing left to merge. */
    follow() {
      const open = pulls.filter(({ state, fork }) => state === "open" && !fork);
      const heads = open.length > 0 ? branches() : undefined;
      for (const pull of open) {
        const head = heads?.get(pull.branch);
        if (!head || (head !== pull.head && contains(pull.base, head))) pull.state = "closed";
        if (pull.state === "closed") pull.queued = false;
        pull.head = head ?? pull.head;
      }
    },

    mergeState(pull: Pull) {
      return !mergedTree(pull) ? "dirty" : pull.draft ? "draft" : settings.checks;
    },

    merge(pull: Pull, method = "squash") {
      const tree = mergedTree(pull);
      if (!tree) throw new Refusal(405, "Pull Request is not mergeable");
      const parents = ["-p", pull.base, ...(method === "merge" ? ["-p", pull.head] : [])];
      const sha = git(["commit-tree", tree, ...parents], `${pull.title} (#${pull.number})`);
      git(["update-ref", `refs/heads/${pull.base}`, sha]);
      Object.assign(pull, { state: "closed", merged: true });
      return sha;
    },
  };
}

export type State = ReturnType<typeof createState>;

export interface Call {
  state: State;
  /** The server's address. */
  web: string;
  params: Record<string, string>;
  query: URLSearchParams;
  // eslint-disable-next-line @typescript-eslint/no-explicit-any -- whatever JSON was sent
  body: any;
}

export interface Route {
  /** As in GitHub's API description, such as `GET /repos/{owner}/{repo}`. */
  name: string;
  /** A `public` route answers for any project, without a token. */
  needs: "contents" | "pull-requests" | "token" | "public";
  status?: number;
  paged?: boolean;
  answer(call: Call): unknown;
}

export const REPO = "/repos/{owner}/{repo}";
