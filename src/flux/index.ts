import type { Tree } from "../repo/tree";
import { repositoryArtifact } from "./artifact";
import { createReader } from "./build";
import { clusterOf } from "./cluster";
import { kubernetesVersionOf } from "./kubernetes-version";
import type { FluxRepository, ReadOptions } from "./model";
import { checkPaths, rootsOf } from "./roots";
import { walkCluster } from "./walk";

export type * from "./model";

/** Reads a tree as Flux would. Throws an InputError only for a bad `paths`, or when kustomize is not installed. */
export async function readFlux(tree: Tree, options: ReadOptions = {}): Promise<FluxRepository> {
  const reader = createReader(options);
  const repository = repositoryArtifact(tree, reader.parsed);
  checkPaths(options.paths, repository);
  const clusters = rootsOf(repository, options.paths).map(async (root) => {
    const [walk, version] = await Promise.all([walkCluster(reader, repository, root), kubernetesVersionOf(tree, root)]);
    return clusterOf(root, walk, version);
  });
  return { clusters: await Promise.all(clusters) };
}
