// All that differs in the Terraform of two trees, root module by root module.
import { posix } from "node:path";
import { unique } from "../../base/data";
import type { Located } from "../../base/located";
import { isBelow } from "../../base/tree";
import type { Repository } from "../declared/repository";
import { clusterNameOf, eksCalls, isTerraformFile, loadHclParser, parseFile } from "../terraform";
import type { Folder, RootModule } from "../terraform";
import type { Edits } from "./edits";
import type { Omission } from "./model";
import { pairsOf, type Pair } from "./pairs";
import { compareRoots, type ArgumentChange } from "./terraform";
import { compareReadFiles, compareWritten, flattenBody, listAssignments, listDeclarations } from "./terraform-text";
import type { TextChange } from "./terraform-text";

export interface RootChange {
  /** Empty when the root is not known to make a cluster. */
  cluster: string;
  changes: ArgumentChange[];
  /** The edits that none of `changes` accounts for. */
  unexplained: TextChange[];
}

export interface TerraformComparison {
  roots: RootChange[];
  skipped: Omission[];
}

const isSettingsFile = (path: string): boolean => /\.(tfvars(\.json)?|hcl)$/.test(path);

async function findClusterName(sides: Repository[], folder: string, root: RootModule | undefined): Promise<string> {
  for (const side of sides.toReversed()) {
    const owner = side.ownerOf(`${folder}/`);
    if (owner !== undefined) return owner;
    for (const { name, terraform } of side.clusters()) {
      if ((await terraform()).found?.root.folder === folder) return name;
    }
  }
  const [eks] = root ? eksCalls(root) : [];
  return (eks && clusterNameOf(eks)) ?? "";
}

/** A local or variable that comes or goes matters only through the arguments that read it. */
function compareDeclarations([old, now]: Pair<Folder>): TextChange[] {
  if (!old || !now) return [];
  const sides = [old, now].map(listDeclarations);
  const nameOf = ({ address }: { address: string }): string => address.split(".", 2).join(".");
  const isInBoth = (change: TextChange): boolean =>
    sides.every((values) => values.some((value) => nameOf(value) === nameOf(change)));
  return compareWritten([sides[0], sides[1]]).filter(isInBoth);
}

function describeUnread({ file, line, column, message }: Located, isBefore: boolean): Omission {
  const reason = `${isBefore ? "before the change, " : ""}${file}:${line}:${column} ${message}, so it was not read`;
  return { name: file, reason, code: "terraform-unread" };
}

export async function compareTerraform(sides: [Repository, Repository], edits: Edits): Promise<TerraformComparison> {
  const trees = sides.map(({ run }) => run.tree);
  const changed = edits.findChanged((path) => isTerraformFile(path) || isSettingsFile(path));
  const [oldFolders = [], newFolders = []] = await Promise.all(sides.map(({ terraform }) => terraform.foldersIn()));
  const folders = pairsOf(oldFolders, newFolders, ({ path }) => path);
  const readFiles = new Map(newFolders.map((folder) => [folder.path, compareReadFiles(folder, trees, edits.has)]));
  const result: TerraformComparison = { roots: [], skipped: [] };
  if (changed.length === 0 && [...readFiles.values()].every(({ length }) => length === 0)) return result;

  const parser = await loadHclParser();
  const findModule = (path: string): Pair<Folder> | undefined =>
    folders.findLast(([old, now]) => isBelow(path, (now ?? old)?.path ?? ""));
  const pathOf = (pair: Pair<Folder> | undefined): string | undefined => (pair?.[1] ?? pair?.[0])?.path;

  function noteUnread(problems: Located[][]): void {
    for (const side of [1, 0]) {
      for (const problem of problems[side] ?? []) {
        if (!result.skipped.some(({ name }) => name === problem.file))
          result.skipped.push(describeUnread(problem, side === 0));
      }
    }
  }

  function compareSettingsFile(path: string): TextChange[] {
    const files = trees.map((tree) => (tree.size(path) === undefined ? undefined : parseFile(tree, parser, path)));
    noteUnread(files.map((file) => (file?.problem ? [file.problem] : [])));
    if (files.some((file) => file?.problem)) return [];
    const [before, after] = files.map((file, side) => {
      if (!file) return [];
      return path.endsWith(".hcl") ? flattenBody(file) : listAssignments(file, findModule(path)?.[side]);
    });
    return compareWritten([before, after]);
  }

  const [oldRoots = [], newRoots = []] = await Promise.all(sides.map(({ terraform }) => terraform.rootsIn()));
  for (const roots of pairsOf(oldRoots, newRoots, ({ folder }) => folder)) {
    const root = (roots[1] ?? roots[0]) as RootModule;
    const own = unique(roots.flatMap((one) => one?.folders ?? []));
    const edited = changed.filter((path) => own.includes(pathOf(findModule(path)) ?? ""));
    const read = own.flatMap((folder) => readFiles.get(folder) ?? []);
    if (edited.length + read.length === 0) continue;
    const cluster = await findClusterName(sides, root.folder, root);
    if (sides[1].run.clusters.length > 0 && !sides[1].run.clusters.includes(cluster)) continue;
    const problems = roots.map((one) => one?.problems ?? []);
    noteUnread(problems);
    const settings = edited.filter(isSettingsFile).flatMap(compareSettingsFile);
    // The blocks of a file that does not parse on one side would pass for removed or new.
    const isBlind = result.skipped.some(({ name }) => edited.includes(name) && !name.endsWith(".json"));
    const changes = isBlind ? [] : compareRoots(roots);
    const explained = new Set(
      changes.flatMap(({ blocks, path }) => blocks.flatMap((block) => [...(block?.origins(...path).names ?? [])])),
    );
    const declarations = folders.filter((pair) => !isBlind && own.includes(pathOf(pair) ?? ""));
    const written = [...declarations.flatMap(compareDeclarations), ...settings, ...read];
    result.roots.push({ cluster, changes, unexplained: written.filter(({ origin }) => !explained.has(origin ?? "")) });
  }

  // These are files outside any module, such as Terragrunt's, and those that Terraform passes over for their name.
  for (const path of sides[1].run.clusters.length > 0 ? [] : changed.filter((one) => !findModule(one))) {
    if (!isSettingsFile(path)) continue;
    const cluster = await findClusterName(sides, posix.dirname(path), undefined);
    result.roots.push({ cluster, changes: [], unexplained: compareSettingsFile(path) });
  }
  return result;
}
