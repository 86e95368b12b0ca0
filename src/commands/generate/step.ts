// The step from the files on disk to the files about to be written, as the repository model reads it.
import { groupBy } from "../../base/data";
import { editedTree, isBelow, type Tree } from "../../base/tree";
import { judgeTerraformChanges, type TerraformEffect } from "../../judge/effects/terraform";
import { clusterFolderOf, terraformFolderOf } from "../../model/layout/paths";
import type { Run } from "../../model/run";
import { pairsOf, type Pair } from "../../repository/change/pairs";
import { compareRoots } from "../../repository/change/terraform";
import { declareCluster } from "../../repository/declared/cluster";
import { openRepository, type Repository } from "../../repository/declared/repository";
import type { ParsedFiles } from "../../repository/flux/artifact";
import type { FluxCluster } from "../../repository/flux/model";
import type { JournalStep } from "../../repository/write/journal";
import type { State } from "./state";
import { linesOf, readSaved, joinLines } from "./text/saved-text";

/** What a run's writes do to one cluster that has files already. */
export interface ClusterStep {
  key: string;
  /** The writes and deletions in its folders. */
  writes: JournalStep[];
  /** The files before and after. */
  trees: [Tree, Tree];
  terraform: TerraformEffect[];
  /** Undefined where the cluster has no Flux root, or no manifest changes. */
  flux: Pair<FluxCluster>;
  /** The files on disk whose objects or blocks could not be read. */
  unread: string[];
}

function withWrites(tree: Tree, writes: JournalStep[]): Tree {
  return editedTree(tree, new Map(writes.map(({ path, content }) => [path, content])));
}

async function declareIfPresent(repository: Repository, key: string): Promise<FluxCluster | undefined> {
  const cluster = repository.clusterWithKey(key);
  return repository.files().entries(cluster.root.path) ? declareCluster(repository, cluster) : undefined;
}

async function readClusterStep(sides: Repository[], key: string, writes: JournalStep[]): Promise<ClusterStep> {
  const isTerraform = (path: string): boolean => isBelow(path, terraformFolderOf(key));
  const touches = (terraform: boolean): Repository[] =>
    writes.some(({ path }) => isTerraform(path) === terraform) ? sides : [];
  const [old = [], now = []] = await Promise.all(touches(true).map(({ terraform }) => terraform.rootsIn(isTerraform)));
  const [before, after] = await Promise.all(touches(false).map((side) => declareIfPresent(side, key)));
  const changes = pairsOf(old, now, ({ folder }) => folder).flatMap(compareRoots);
  const unread = [
    ...old.flatMap(({ problems }) => problems.map(({ file }) => file)),
    ...(before?.kustomizations ?? []).flatMap(({ state, files }) => (state === "built" ? [] : files)),
    ...(before?.problems ?? []).flatMap(({ kind, file }) => (kind === "invalid-file" ? file : [])),
  ];
  const trees = sides.map(({ run }) => run.tree) as [Tree, Tree];
  return { key, writes, trees, terraform: judgeTerraformChanges(changes, key), flux: [before, after], unread };
}

const EARLIER = "an earlier value";

/**
 * A search and replace that hit the state has made its change on disk already. The base's checksums tell on which
 * lines, so the step starts from a file in which those said something else.
 */
function undoRewrites(tree: Tree, { rewritten }: State): JournalStep[] {
  return [...rewritten].flatMap(([path, lines]) => {
    const bytes = path.endsWith(".tf") && lines.length > 0 ? tree.read(path) : undefined;
    if (!bytes) return [];
    const undo = (line: string): string =>
      line.replace(
        /^( *)(\S+)( *= )(?:(\{)|".*"|\[.*\])$/,
        (_line, indent: string, key: string, sign: string, opens?: string) =>
          opens
            ? `${indent}an_earlier_name_of_${key.replace(/\W/g, "")}${sign}{`
            : `${indent}${key}${sign}"${EARLIER}"`,
      );
    const earlier = linesOf(readSaved(bytes).text).map((line) => (lines.includes(line) ? undo(line) : line));
    return { path, content: Buffer.from(joinLines(earlier)) };
  });
}

/** `whole` holds every file before the writes. */
export async function readSteps(run: Run, whole: Tree, state: State, planned: JournalStep[]): Promise<ClusterStep[]> {
  const existing = new Set(run.tree.paths().map(clusterFolderOf));
  const undone = undoRewrites(run.tree, state);
  const writes = [...planned, ...undone.map(({ path }) => ({ path, content: run.tree.read(path) }))];
  const parsed: ParsedFiles = new Map();
  const sides = [undone, planned].map((edits) => openRepository({ ...run, tree: withWrites(whole, edits) }, parsed));
  const steps: ClusterStep[] = [];
  for (const [key, own] of groupBy(writes, ({ path }) => clusterFolderOf(path))) {
    if (key !== undefined && existing.has(key)) steps.push(await readClusterStep(sides, key, own));
  }
  return steps;
}
