// What `--only` selects.
import { unique } from "../../base/data";
import { refusal } from "../../base/located";
import { nearest } from "../../base/nearest";
import type { FluxCluster, Kustomization, Release } from "../../repository/flux/model";

export interface Selection {
  cluster: FluxCluster;
  kustomizations: Kustomization[];
  releases: Release[];
}

function listSpellings(kind: string, { namespace, name }: Kustomization | Release): string[] {
  return [name, `${namespace}/${name}`].flatMap((spelling) => [spelling, `${kind}/${spelling}`]);
}

const spellKustomization = (one: Kustomization): string[] => listSpellings(one.object?.kind ?? "Kustomization", one);
const spellRelease = (one: Release): string[] => listSpellings("HelmRelease", one);

/** A Kustomization brings the releases that it applies. Without names, everything is selected. */
export function selectParts(cluster: FluxCluster, names: string[]): Selection {
  const isNamed = (spellings: string[]): boolean => names.length === 0 || spellings.some((one) => names.includes(one));
  const kustomizations = cluster.kustomizations.filter((one) => isNamed(spellKustomization(one)));
  const releases = cluster.releases.filter(
    (one) => isNamed(spellRelease(one)) || kustomizations.includes(one.object.owner),
  );
  return { cluster, kustomizations, releases };
}

/** Throws an InputError for a name that selects nothing in any cluster. */
export function checkNames(clusters: FluxCluster[], names: string[], hide: (text: string) => string): void {
  const known = clusters.flatMap(({ kustomizations, releases }) => [
    ...kustomizations.flatMap(spellKustomization),
    ...releases.flatMap(spellRelease),
  ]);
  const unknown = names.find((name) => !known.includes(name));
  if (unknown === undefined) return;
  const near = nearest(unknown, unique(known));
  const fix = near ? `Did you mean "${hide(near)}"?` : "Run it without --only to see what is read, and what is not.";
  throw refusal(`no HelmRelease or Kustomization is named "${unknown}"`, fix);
}
