// Which files a source stands for: this repository's, another's, or some made of both.
import { listAt, textAt } from "../../base/data";
import { nameRepository, spellRef } from "../../remote/git";
import { findGap, type Artifact, type UnreadSource } from "./artifact";
import { copyArtifact, findCopies, findFixedPart, mayGenerate, splitAlias, type Copy } from "./generated-artifact";
import { hasLogin, isUnreadSource, shapeCheckout, shapesFiles, type GitReader } from "./git-source";
import type { FluxObject, KubeObject, Lookup, Reference } from "./model";
import { isFlux, objectId, referenceIn } from "./object";
import { GeneratorSpec, GitSpec } from "./schema";
import { findUnknownField } from "./variables";

/** What is known of a cluster so far. */
export interface Known {
  repository: Artifact;
  find: Lookup;
  objects: FluxObject[];
  /** The source that the cluster's root comes from. */
  bootstrap: Reference;
  /** Looks up a source as the root declares it, before the root is applied. A FluxInstance's own source is here too. */
  findInRoot: (reference: Reference) => KubeObject | undefined;
  /** Sources that hold a path which this repository has too. */
  proven: Set<string>;
  readGit: GitReader;
  /** The files of each source that is in use, by its id. `openSources` fills it. */
  opened: Map<string, Artifact | UnreadSource>;
}

export const BOOTSTRAP_SOURCE: Reference = { kind: "GitRepository", namespace: "flux-system", name: "flux-system" };

const findSource = (known: Known, reference: Reference): KubeObject | undefined =>
  known.find(reference) ?? known.findInRoot(reference);

/** Undefined when there are no two URLs to compare. */
function compareWithBootstrap(known: Known, reference: Reference): "same" | "other-ref" | "other" | undefined {
  const [ours, source] = [findSource(known, known.bootstrap), findSource(known, reference)];
  if (!ours || ours.kind !== source?.kind) return undefined;
  const [own, other] = [GitSpec.parse(ours.value.spec), GitSpec.parse(source.value.spec)];
  if (!own.url) return undefined;
  if (nameRepository(own.url).toLowerCase() !== nameRepository(other.url ?? "").toLowerCase()) return "other";
  return source.kind !== "GitRepository" || spellRef(own.ref) === spellRef(other.ref) ? "same" : "other-ref";
}

/** Whether a source is this repository at another ref, where today's files may be one day. */
export const isOtherRef = (known: Known, reference: Reference): boolean =>
  objectId(reference) !== objectId(known.bootstrap) && compareWithBootstrap(known, reference) === "other-ref";

function isThisRepository(known: Known, reference: Reference, path: string): boolean {
  const id = objectId(reference);
  if (id === objectId(known.bootstrap) || known.proven.has(id)) return true;
  if (reference.kind === "ExternalArtifact") return false;
  if (!findSource(known, reference) && reference.name === BOOTSTRAP_SOURCE.name) return true;
  const relation = compareWithBootstrap(known, reference);
  if (relation) return relation === "same";
  // With no URL to compare, a source is taken for this repository once it names a path that is here.
  const here = path !== "." && (known.repository.entries(path) !== undefined || known.repository.isFile(path));
  if (here) known.proven.add(id);
  return here;
}

/** The sources that a GitRepository includes, or that an ArtifactGenerator copies from. */
export function listUsedSources(source: KubeObject): Reference[] {
  if (isFlux(source, "ArtifactGenerator"))
    return GeneratorSpec.parse(source.value.spec).sources.map((one) => referenceIn(source, one, "GitRepository"));
  if (!isFlux(source, "GitRepository")) return [];
  // This is asked for each Kustomization many times, so the rest of the spec is not parsed.
  return listAt(source.value, "spec", "include").map((entry) =>
    referenceIn(source, { name: textAt(entry, "repository", "name") }, "GitRepository"),
  );
}

const listGenerators = (known: Known, { namespace, name }: Reference): FluxObject[] =>
  known.objects.filter(
    (one) =>
      isFlux(one, "ArtifactGenerator") &&
      one.namespace === namespace &&
      mayGenerate(GeneratorSpec.parse(one.value.spec), name),
  );

/** Whether all is known that decides a source's files. */
export function isSettled(known: Known, reference: Reference): boolean {
  const isThere = (one: Reference): boolean => objectId(one) === objectId(known.bootstrap) || !!known.find(one);
  const source =
    reference.kind === "ExternalArtifact" ? listGenerators(known, reference)[0] : findSource(known, reference);
  return source ? listUsedSources(source).every(isThere) : isThere(reference);
}

function describeAbsence(known: Known, reference: Reference): UnreadSource {
  const id = objectId(reference);
  if (reference.kind === "ExternalArtifact" || findSource(known, reference)) {
    const fix = "Run the command in that repository too.";
    return { kind: "external-source", message: `its source ${id} is not this repository`, fix };
  }
  const fix = "Add the source, or correct `sourceRef`.";
  return { kind: "missing-source", message: `its source ${id} is not in the repository`, fix };
}

/** `above` are the ids of the sources that wait for this one. */
async function readGenerated(known: Known, reference: Reference, above: string[]): Promise<Artifact | UnreadSource> {
  for (const generator of listGenerators(known, reference)) {
    const spec = GeneratorSpec.parse(generator.value.spec);
    const read = (aliased: string | undefined): Promise<Artifact | UnreadSource> => {
      const [alias, path] = splitAlias(aliased);
      const source = spec.sources.find((one) => one.alias === alias);
      return readSource(known, referenceIn(generator, source, "GitRepository"), findFixedPart(path), above);
    };
    const matched = spec.pathPattern ? await read(spec.pathPattern) : undefined;
    if (matched && isUnreadSource(matched)) return matched;
    const copies = findCopies(spec, reference.name, matched);
    if (!copies) continue;
    const steps: [Artifact, Copy][] = [];
    for (const copy of copies) {
      if ((copy.strategy ?? "Overwrite") !== "Overwrite") {
        const message = `${generator.id} makes its source with \`strategy: ${copy.strategy}\`, which is not read`;
        return { kind: "external-source", message, fix: "" };
      }
      const source = await read(copy.from);
      if (isUnreadSource(source)) return source;
      steps.push([source, copy]);
    }
    return copyArtifact(steps, known.repository);
  }
  return describeAbsence(known, reference);
}

async function readCheckout(known: Known, reference: Reference, spec: GitSpec): Promise<Artifact | UnreadSource> {
  const applied = known.find(reference);
  const fields = ["url", "ref"].map((field) => ["spec", field]);
  const isUnsubstituted = !applied && JSON.stringify([spec.url, spec.ref]).includes("${");
  const unknown = isUnsubstituted ? "it holds a variable" : applied && findUnknownField(applied, fields)?.message;
  const read: Artifact | UnreadSource = unknown
    ? { kind: "variable-path", message: unknown, fix: "" }
    : await known.readGit(spec.url ?? "", spec.ref, hasLogin(spec));
  if (!isUnreadSource(read)) return read;
  const message = `its source ${objectId(reference)} is not read: ${read.message}`;
  return { ...read, message, revision: JSON.stringify([spec.url, spec.ref]) };
}

/** A source's files, as what is known now decides them. `path` is what the caller wants from it. */
export async function readSource(
  known: Known,
  reference: Reference,
  path: string,
  above: string[] = [],
): Promise<Artifact | UnreadSource> {
  const id = objectId(reference);
  if (above.includes(id))
    return { kind: "invalid-object", message: `its source ${id} includes itself`, fix: "Remove that entry." };
  if (reference.kind === "ExternalArtifact") return readGenerated(known, reference, [...above, id]);
  const [isHere, source] = [isThisRepository(known, reference, path), findSource(known, reference)];
  if (source?.kind !== "GitRepository") return isHere ? known.repository : describeAbsence(known, reference);
  const spec = GitSpec.parse(source.value.spec);
  const checkout = isHere ? known.repository : await readCheckout(known, reference, spec);
  if (isUnreadSource(checkout) || !shapesFiles(spec)) return checkout;
  const included = await Promise.all(listUsedSources(source).map((one) => readSource(known, one, ".", [...above, id])));
  return shapeCheckout({ checkout, spec, readGit: known.readGit, included });
}

/** Reads each source once, for `findArtifact`. */
export async function openSources(known: Known, wanted: { sourceRef: Reference; path: string }[]): Promise<void> {
  // A first look at every path, so that the order does not decide whose source proves to be this repository.
  for (const { sourceRef, path } of wanted) isThisRepository(known, sourceRef, path);
  const unopened = [...new Map(wanted.map(({ sourceRef }) => [objectId(sourceRef), sourceRef]))].filter(
    ([id]) => !known.opened.has(id) || isUnreadSource(known.opened.get(id) ?? known.repository),
  );
  await Promise.all(
    unopened.map(async ([id, reference]) => known.opened.set(id, await readSource(known, reference, "."))),
  );
}

/** The files of a source that is open, or why `path` cannot be read from it. */
export function findArtifact(known: Known, reference: Reference, path: string): Artifact | UnreadSource {
  const opened = known.opened.get(objectId(reference)) ?? describeAbsence(known, reference);
  if (isUnreadSource(opened)) return opened;
  return findGap(opened, path) ?? opened;
}
