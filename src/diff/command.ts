import { findConfig } from "../config/find";
import type { Config } from "../config/load";
import { gitOutput } from "../repo/git";
import { commitTree, readText, workTree, type Tree } from "../repo/tree";
import { refusal } from "../report/located";
import { isEmpty } from "./document";
import { diffTrees, type CompareOptions } from "./index";
import type { RepositoryDiff } from "./model";

export interface DiffOptions extends CompareOptions {
  root: string;
  /** A git ref; HEAD by default. */
  base?: string;
}

const NOTHING: Tree = { paths: () => [], size: () => undefined, read: () => undefined };

function baseTree(root: string, ref: string): Tree {
  try {
    return commitTree(root, ref, { followLinks: true });
  } catch (error) {
    if (gitOutput(root, ["rev-parse", "--git-dir"]) === undefined) {
      throw refusal("this folder is not in a git repository", "Run `git init`, or give -C the repository's folder.");
    }
    // Before the first commit, everything is new.
    if (ref === "HEAD") return NOTHING;
    throw error;
  }
}

/** Validating the config takes longer than a small comparison, so it is read only when it may set `key`. */
async function configWith(tree: Tree, key: string): Promise<Config | undefined> {
  const file = findConfig(tree);
  return file && readText(tree, file)?.includes(key) ? (await import("../config/load")).loadConfig(tree) : undefined;
}

/** Compares the work tree with a git ref, and changes neither. */
export async function diff({ root, base = "HEAD", ...options }: DiffOptions): Promise<RepositoryDiff> {
  const tree = workTree(root);
  const mirrors = { ...(await configWith(tree, "mirrors"))?.settings.mirrors, ...options.mirrors };
  return diffTrees(baseTree(root, base), tree, { ...options, mirrors });
}

/** Keeps one comment on a pull request up to date. Returns a line that says what was done. */
export async function commentWith(result: RepositoryDiff, pullRequest: number, options: DiffOptions): Promise<string> {
  const { root, env = process.env, mirrors } = options;
  const [{ COMMENT_LIMIT, keepComment }, { diffMarkdown }] = await Promise.all([
    import("../github/comment"),
    import("./markdown"),
  ]);
  const config = await configWith(workTree(root), "github");
  const markdown = diffMarkdown(result, COMMENT_LIMIT);
  const empty = isEmpty(result) && result.skipped.length === 0;
  const { action, url } = await keepComment({ root, env, config, mirrors, pullRequest, markdown, empty });
  return action === "none" ? `Nothing changes, so #${pullRequest} gets no comment.` : `Comment ${action}: ${url}`;
}
