import { dig, listAt, textAt } from "../../base/data";
import { cleanPath, copiedArtifact, type Artifact } from "./artifact";
import type { FluxObject, Lookup, Reference } from "./model";
import { isFlux, objectId, referenceIn } from "./object";

/** What is known of a cluster so far. */
export interface Known {
  repository: Artifact;
  find: Lookup;
  objects: FluxObject[];
  /** The source that the cluster's root comes from. */
  bootstrap: Reference;
  /** Sources that hold a path which this repository has too. */
  proven: Set<string>;
}

export const BOOTSTRAP_SOURCE: Reference = { kind: "GitRepository", namespace: "flux-system", name: "flux-system" };

/** One spelling for the SSH and HTTPS URLs of a repository. */
function repositoryOf(source: FluxObject | undefined): string | undefined {
  return textAt(source?.value, "spec", "url")
    ?.toLowerCase()
    .replace(/^(?:[a-z+]+:\/\/)?(?:[^@/]+@)?([^/:]+)(?::\d+)?[:/]/, "$1/")
    .replace(/(?:\.git)?\/?$/, "");
}

function isThisRepository(known: Known, reference: Reference, path: string): boolean {
  const id = objectId(reference);
  if (id === objectId(known.bootstrap) || known.proven.has(id)) return true;
  const source = known.find(reference);
  if (!source && reference.name === BOOTSTRAP_SOURCE.name) return true;
  const ours = repositoryOf(known.find(known.bootstrap));
  if (ours && source?.kind === known.bootstrap.kind) return repositoryOf(source) === ours;
  // With no URL to compare, a source is taken for this repository once it names a path that is here.
  const here = path !== "." && (known.repository.entries(path) !== undefined || known.repository.isFile(path));
  if (here) known.proven.add(id);
  return here;
}

function generatedArtifact(known: Known, reference: Reference): Artifact | undefined {
  for (const generator of known.objects) {
    if (!isFlux(generator, "ArtifactGenerator") || generator.namespace !== reference.namespace) continue;
    const artifact = listAt(generator.value, "spec", "artifacts").find((one) => dig(one, "name") === reference.name);
    if (!artifact) continue;
    const copies = listAt(artifact, "copy");
    const readable = copies.every((copy) => {
      const [, alias, path = ""] = /^@([^/]*)\/?([^*?[]*)/.exec(textAt(copy, "from") ?? "") ?? [];
      const source = listAt(generator.value, "spec", "sources").find((one) => dig(one, "alias") === alias);
      const overwrites = (textAt(copy, "strategy") ?? "Overwrite") === "Overwrite";
      return overwrites && isThisRepository(known, referenceIn(generator, source, "GitRepository"), cleanPath(path));
    });
    return readable ? copiedArtifact(known.repository, copies) : undefined;
  }
  return undefined;
}

/** The files of a source, when they come from this repository. `path` is what the caller wants from it. */
export function artifactOf(known: Known, reference: Reference, path: string): Artifact | undefined {
  if (reference.kind === "ExternalArtifact") return generatedArtifact(known, reference);
  return isThisRepository(known, reference, path) && !known.repository.isUnseen?.(path) ? known.repository : undefined;
}
