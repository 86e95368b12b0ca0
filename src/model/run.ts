// One run of a command: the files that it reads, and all that it takes from outside them.
import { lazy } from "../base/once";
import { workTree, type Tree } from "../base/tree";
import { createGitRemotes, type GitRemotes } from "../remote/git";
import type { GitHubSettings } from "../remote/github/settings";
import { createRegistry, type Registry } from "../remote/registry";
import { loadConfig, type Config } from "./config/load";

export interface RunOptions {
  /** The repository's folder. */
  root: string;
  /** Default: the files in that folder. */
  tree?: Tree;
  /** Flux roots, from `--path`. They are found in the tree when there are none. */
  paths?: string[];
  /** Only the clusters with these names, from `--cluster`. All of them when there are none. */
  clusters?: string[];
  /** Stand-ins for variables that only the cluster knows, from `--var`. They win over the config's. */
  variables?: Record<string, string>;
  /** From `--mirror`. They win over the config's. */
  mirrors?: Record<string, string>;
  offline?: boolean;
  env?: NodeJS.ProcessEnv;
  now?: Date;
  progress?: (text: string) => void;
}

export interface Remotes {
  /** No chart, git repository or remote base may be downloaded. */
  offline: boolean;
  mirrors: Record<string, string>;
  /** The one client of the run, so that nothing is downloaded twice. */
  registry: () => Registry;
  git: () => GitRemotes;
  /** The user's repository. A pull request can change the config, so the config's mirrors never apply to it. */
  github: GitHubSettings;
  /** Other projects on github.com, which the config's mirrors do apply to. */
  publicGitHub: GitHubSettings;
}

export interface Run {
  root: string;
  tree: Tree;
  config: Config | undefined;
  paths: string[];
  clusters: string[];
  variables: Record<string, string>;
  /** Every cluster is judged as if it ran this Kubernetes minor. */
  assumedKubernetes?: string;
  remotes: Remotes;
  env: NodeJS.ProcessEnv;
  now: Date;
  progress: (text: string) => void;
}

/** Throws an InputError when the tree's config is not valid. */
export function startRun(options: RunOptions): Run {
  const tree = options.tree ?? workTree(options.root);
  return startRunWith({ ...options, tree }, loadConfig(tree));
}

/** A run with a config that is not in its tree yet. */
export function startRunWith(options: RunOptions & { tree: Tree }, config: Config | undefined): Run {
  const { root, tree, paths = [], clusters = [], offline = false, env = process.env, now = new Date() } = options;
  const mirrors = { ...config?.settings.mirrors, ...options.mirrors };
  const github = { root, env, repository: config?.settings.github?.repository, mirrors: options.mirrors };
  const registry = lazy(() => createRegistry({ mirrors, env }));
  const git = lazy(() => createGitRemotes({ mirrors, env }));
  const remotes = { offline, mirrors, registry, git, github, publicGitHub: { ...github, mirrors } };
  const variables = { ...config?.settings.variables, ...options.variables };
  return {
    root,
    tree,
    config,
    paths,
    clusters,
    variables,
    remotes,
    env,
    now,
    progress: options.progress ?? (() => undefined),
  };
}

/** The same run, with the same remotes, on another state of the repository. Throws as `startRun` does. */
export function runOn(run: Run, tree: Tree): Run {
  return { ...run, tree, config: loadConfig(tree) };
}

/** The same run without downloads. */
export function offlineRun(run: Run): Run {
  return { ...run, remotes: { ...run.remotes, offline: true } };
}
