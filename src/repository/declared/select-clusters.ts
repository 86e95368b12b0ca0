import { unique } from "../../base/data";
import { refusal } from "../../base/located";
import { nearest } from "../../base/nearest";
import type { DeclaredCluster, Repository } from "./repository";

function listClusterNames({ clusters, run }: Repository): string[] {
  return [...clusters().map(({ name }) => name), ...(run.config?.clusters.map(({ key }) => key) ?? [])];
}

/**
 * The clusters that the run asks for, in the repository's order. Throws an InputError for a name that neither this
 * state of the repository nor any of `otherStates` knows, so that a comparison can name a new or a removed cluster.
 */
export function selectClusters(repository: Repository, otherStates: Repository[] = []): DeclaredCluster[] {
  const wanted = repository.run.clusters;
  if (wanted.length === 0) return repository.clusters();
  const known = unique([repository, ...otherStates].flatMap(listClusterNames));
  const unknown = wanted.find((name) => !known.includes(name));
  if (unknown === undefined) return repository.clusters().filter(({ name }) => wanted.includes(name));
  const near = nearest(unknown, known);
  const listed =
    known.length > 0 ? `The clusters are: ${known.join(", ")}.` : "Name the cluster's Flux root with --path.";
  throw refusal(`there is no cluster "${unknown}"`, near ? `Did you mean "${near}"?` : listed);
}
