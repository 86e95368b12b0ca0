import type { Tree } from "../../src/base/tree";
import { startRun, type RunOptions } from "../../src/model/run";
import { openRepository } from "../../src/repository/declared/repository";

export type TreeOptions = Partial<RunOptions>;

/** A run on files that need not be on disk. */
export const runOver = (tree: Tree, options: TreeOptions = {}) => startRun({ root: ".", ...options, tree });

export const repositoryOver = (tree: Tree, options: TreeOptions = {}) => openRepository(runOver(tree, options));
