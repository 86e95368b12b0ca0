// The repository at its built depth: a cluster's objects, as the real kustomize builds them.
import type { DeclaredCluster, Repository } from "../declared/repository";
import { createReader, type Reader } from "../flux/build";
import { assembleCluster } from "../flux/cluster";
import type { FluxCluster } from "../flux/model";
import { createBuiltDepth } from "../flux/kustomize-step";
import { walkCluster } from "../flux/walk";

/** Throws an InputError only when kustomize is not installed. Clusters that share a `reader` share equal builds. */
export async function buildCluster(
  repository: Repository,
  cluster: DeclaredCluster,
  reader: Reader = createReader(repository.run),
): Promise<FluxCluster> {
  const [walk, kubernetes] = await Promise.all([
    walkCluster(createBuiltDepth(reader), repository.files(), cluster.root),
    cluster.kubernetes(),
  ]);
  return assembleCluster(cluster.root, walk, kubernetes?.value);
}

export function buildClusters(repository: Repository): Promise<FluxCluster[]> {
  const reader = createReader(repository.run);
  return Promise.all(repository.clusters().map((cluster) => buildCluster(repository, cluster, reader)));
}
