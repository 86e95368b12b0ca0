// Finds every pin from the files alone: no network, helm or kustomize.
import { isUtf8 } from "node:buffer";
import { byText, unique } from "../../base/data";
import { decode, encode } from "../../base/encoding";
import { memoize } from "../../base/once";
import { isBelow, preload, type Tree } from "../../base/tree";
import { kubernetesFolderOf, terraformFolderOf } from "../../model/layout/paths";
import type { Run } from "../../model/run";
import { openRepository, type DeclaredCluster, type Repository } from "../declared/repository";
import { isTerraformFile } from "../terraform";
import { withConfigPins } from "./config";
import { findFluxPins } from "./flux";
import { byPlace, listWithRanges, skipAs, skipOf, sortFound, type FoundPins, type Pin, type Skip } from "./pin";
import { findTerraformPins } from "./terraform";

export interface Inventory extends FoundPins {
  /** The clusters that run these pins. One that no root reaches is for the cluster whose folder holds it, or else any. */
  listClusters(pins: Pin[]): DeclaredCluster[];
  /** The Kubernetes minors of those clusters, as far as the files tell. */
  listKubernetes(pins: Pin[]): Promise<string[]>;
}

async function findInFiles(
  repository: Repository,
  clusters: DeclaredCluster[],
  paths: string[],
): Promise<(Pin | Skip)[]> {
  const { tree } = repository.run;
  preload(
    tree,
    paths.filter((path) => isTerraformFile(path) || path.endsWith(".json")),
  );
  return [...(await findFluxPins(repository, clusters, paths)), ...(await findTerraformPins(repository, paths))];
}

/** The pins and ranges in one generated cluster's folders, in another state of the repository. */
export async function findClusterPins(run: Run, tree: Tree, key: string): Promise<Pin[]> {
  const isOwn = (path: string): boolean =>
    isBelow(path, kubernetesFolderOf(key)) || isBelow(path, terraformFolderOf(key));
  // The files of other clusters are read only if this one leads to them.
  const sparing = { ...tree, preload: (paths: string[]) => preload(tree, paths.filter(isOwn)) };
  const repository = openRepository({ ...run, tree: sparing });
  const found = await findInFiles(repository, [repository.clusterWithKey(key)], tree.paths().filter(isOwn));
  return listWithRanges(sortFound(found)).filter(({ file }) => isOwn(file));
}

/** Pins in a file that would not survive being decoded and written back, such as one in Latin-1, become skips. */
function keepEditable(found: (Pin | Skip)[], repository: Repository): FoundPins {
  const isLossy = memoize((file) => {
    const bytes = repository.files().read(file);
    return !isUtf8(bytes) && !encode(decode(bytes)).equals(bytes);
  });
  const lossy = skipAs("not-editable", "the file is neither UTF-8 nor UTF-16, so an edit would damage it");
  return sortFound(found.map((one) => ("source" in one && isLossy(one.file) ? skipOf(one, lossy) : one)));
}

export async function findPins(repository: Repository): Promise<Inventory> {
  const { tree, config } = repository.run;
  const usable = keepEditable(await findInFiles(repository, repository.clusters(), tree.paths()), repository);
  const { pins, skipped } = config ? withConfigPins(usable, config, tree) : usable;

  function listClusters(some: Pin[]): DeclaredCluster[] {
    const running = some.flatMap(({ clusters, cluster }) => {
      const owner = cluster === null ? [] : [repository.clusterWithKey(cluster)];
      return clusters.length + owner.length > 0 ? [...clusters, ...owner] : repository.clusters();
    });
    return unique(running);
  }

  async function listKubernetes(some: Pin[]): Promise<string[]> {
    const minors = await Promise.all(listClusters(some).map((cluster) => cluster.kubernetes()));
    return unique(minors.flatMap((minor) => minor?.value ?? [])).sort(byText);
  }
  return { pins: pins.sort(byPlace), skipped: skipped.sort(byPlace), listClusters, listKubernetes };
}
