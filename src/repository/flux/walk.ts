import { posix } from "node:path";
import { located, startOf, type Position } from "../../base/located";
import { dig, listAt, unique, type DataMap } from "../../base/data";
import { cleanPath, folderArtifact, mountedArtifact, type Artifact } from "./artifact";
import { withFluxSpec } from "./build";
import { inputsOf, kustomizationIn, type InputFault, type Inputs, describeUnseen } from "./inputs";
import type { FluxObject, Kustomization, Lookup, Problem, Reference } from "./model";
import { groupOf, isFlux, namespaceOf, objectId, referenceIn, referenceTo } from "./object";
import { narrowed, partsOf, type Part } from "./parts";
import type { Root } from "./roots";
import { artifactOf, BOOTSTRAP_SOURCE, type Known } from "./sources";
import { KustomizationSpec } from "./schema";
import type { Variables } from "./substitute";
import { findUnknownField, postBuildOf, substituteFrom } from "./variables";

/** A cluster's Kustomizations, followed from its root. */
export interface Walk {
  known: Known;
  kustomizations: Kustomization[];
  inputs: Map<Kustomization, Inputs>;
  problems: Problem[];
  secrets: string[];
}

/** Picks the parts of a Kustomization that need building. */
export type BuildFilter = (kustomization: Kustomization, artifact: Artifact, parts: Part[]) => Part[];

export interface BuildRequest {
  kustomization: Kustomization;
  inputs: Inputs;
  /** The kustomization of the inputs' own folder, as Flux edits it. */
  top: DataMap;
  /** Where the folder is named. */
  at: () => Position;
}

export interface BuildOutput {
  faults: InputFault[];
  /** Gives the objects that Flux would apply with these variables. Undefined when the build failed. */
  apply: ((variables: Variables | undefined) => { objects: FluxObject[]; faults: InputFault[] }) | undefined;
}

/** The one step in which the two depths differ: the real kustomize, or our model of it. */
export type BuildStep = (request: BuildRequest) => BuildOutput | Promise<BuildOutput>;

/** What a depth brings to the walk. */
export interface Depth {
  build: BuildStep;
  /** Stand-ins for the variables that only the cluster knows. */
  variables: Record<string, string>;
}

export const kustomizationId = ({ namespace, name }: Kustomization): string =>
  objectId({ kind: "Kustomization", namespace, name });

function declared(object: FluxObject, parent: Kustomization | undefined): Kustomization {
  return {
    namespace: namespaceOf(object),
    name: object.name,
    object,
    parent,
    path: cleanPath(KustomizationSpec.parse(object.value.spec).path ?? "."),
    sourceRef: referenceIn(object, dig(object.value, "spec", "sourceRef"), "GitRepository"),
    dependsOn: listAt(object.value, "spec", "dependsOn").map((entry) => referenceIn(object, entry, "Kustomization")),
    state: "unaffected",
    hasUnknownVariables: false,
    files: [],
    objects: [],
  };
}

function componentsOf(artifact: Artifact, { object, path }: Kustomization): string[] {
  const { components, ignoreMissingComponents } = KustomizationSpec.parse(object?.value.spec);
  return components.filter(
    (component) => !ignoreMissingComponents || artifact.entries(cleanPath(posix.join(path, component))),
  );
}

const canBeReferredTo = (object: FluxObject): boolean => /^$|\.fluxcd\.io$/.test(groupOf(object.apiVersion));

interface Built extends BuildOutput {
  kustomization: Kustomization;
}

export async function walkCluster(depth: Depth, whole: Artifact, root: Root, scope?: BuildFilter): Promise<Walk> {
  const repository = whole.folder ? mountedArtifact(whole, whole.folder) : folderArtifact(whole, root.top);
  const rootPath = cleanPath(posix.join(whole.folder ?? "", posix.relative(root.top, root.path)));
  const byId = new Map<string, FluxObject>();
  const find: Lookup = (reference) => byId.get(objectId(reference));
  const known: Known = { repository, find, objects: [], bootstrap: BOOTSTRAP_SOURCE, proven: new Set() };
  const top: Kustomization = {
    namespace: BOOTSTRAP_SOURCE.namespace,
    name: BOOTSTRAP_SOURCE.name,
    object: undefined,
    parent: undefined,
    path: rootPath,
    sourceRef: BOOTSTRAP_SOURCE,
    dependsOn: [],
    state: "unaffected",
    hasUnknownVariables: false,
    files: [],
    objects: [],
  };
  const walk: Walk = { known, kustomizations: [top], inputs: new Map(), problems: [], secrets: [] };
  const followed = new Set<string>();

  function report(kustomization: Kustomization, faults: InputFault[]): void {
    for (const { fatal, ...fault } of faults) walk.problems.push({ ...fault, name: kustomizationId(kustomization) });
  }

  async function start(kustomization: Kustomization, artifact: Artifact): Promise<Built[]> {
    const { object, path: folder } = kustomization;
    const at = (): Position =>
      object?.at(["spec", "path"]) ?? startOf(artifact.origin(kustomizationIn(artifact, folder) ?? folder));
    const components = componentsOf(artifact, kustomization);
    const { guessed, only } = kustomization === top ? root : {};
    const inputs = inputsOf(artifact, { folder, components, at, guessed, only });
    walk.inputs.set(kustomization, inputs);
    kustomization.files = unique([...inputs.files].map((path) => artifact.origin(path)));
    const edited = withFluxSpec(inputs.kustomizations.get(folder)?.value ?? {}, object?.value.spec, components);
    const kept = scope?.(kustomization, artifact, partsOf(inputs, edited));
    if (kept?.length === 0) return [];
    const wanted = kept ? narrowed(inputs, edited, kept) : { inputs, top: edited };
    return [{ kustomization, ...(await depth.build({ ...wanted, kustomization, at })) }];
  }

  const unsubstituted = ({ apply }: Built): FluxObject[] => apply?.(undefined).objects ?? [];

  /** Returns the Kustomizations that it applies. */
  function finish({ kustomization, apply, faults }: Built, lookup: Lookup): Kustomization[] {
    report(kustomization, faults);
    kustomization.state = apply ? "built" : "failed";
    if (!apply) return [];
    const postBuild = postBuildOf(kustomization, lookup, depth.variables);
    kustomization.hasUnknownVariables = postBuild.hasUnknownVariables;
    const applied = apply(postBuild.variables);
    report(kustomization, [...postBuild.faults, ...applied.faults]);
    walk.secrets.push(...postBuild.secrets);
    kustomization.objects = applied.objects;
    return applied.objects.flatMap((object) => {
      known.objects.push(object);
      if (canBeReferredTo(object)) byId.set(objectId(referenceTo(object)), object);
      if (kustomization === top && object.id === top.object?.id) top.object = object;
      if (!isFlux(object, "Kustomization") || followed.has(object.id)) return [];
      followed.add(object.id);
      const child = declared(object, kustomization);
      walk.kustomizations.push(child);
      const unknown = findUnknownField(object, [
        ["spec", "path"],
        ["spec", "sourceRef"],
        ["spec", "components"],
      ]);
      if (unknown) {
        child.state = "external";
        report(child, [{ ...unknown, kind: "variable-path", fatal: true }]);
        return [];
      }
      // One that applies a folder above itself again would never end.
      for (let above: Kustomization | undefined = kustomization; above; above = above.parent) {
        if (above === top && root.only) break;
        if (above.path !== child.path || objectId(above.sourceRef) !== objectId(child.sourceRef)) continue;
        child.state = "built";
        return [];
      }
      return [child];
    });
  }

  // After bootstrap the root holds the Kustomization that applies it, whose patches and variables count too.
  let waiting = await start(top, repository);
  const self = waiting
    .flatMap(unsubstituted)
    .filter((object) => isFlux(object, "Kustomization"))
    .map((object) => declared(object, undefined))
    .find(({ path, sourceRef }) => path === rootPath && (path !== "." || sourceRef.name === BOOTSTRAP_SOURCE.name));
  if (self?.object && !root.only) {
    Object.assign(top, self);
    known.bootstrap = self.sourceRef;
    followed.add(self.object.id);
    waiting = await start(top, repository);
  }

  // A source or a `substituteFrom` may come from any other Kustomization, so each waits while others can go on.
  let unstarted: Kustomization[] = [];
  const hasVariables = ({ kustomization }: Built): boolean => substituteFrom(kustomization.object).every(find);
  while (waiting.length + unstarted.length > 0) {
    const ready = waiting.filter(hasVariables);
    const sourced = unstarted.filter(({ sourceRef }) => isSettled(known, sourceRef));
    if (ready.length > 0) {
      waiting = waiting.filter((built) => !hasVariables(built));
      unstarted.push(...ready.flatMap((built) => finish(built, find)));
    } else if (unstarted.length > 0) {
      const batch = new Set(sourced.length > 0 ? sourced : unstarted);
      unstarted = unstarted.filter((kustomization) => !batch.has(kustomization));
      // A first look at every path, so that the order does not decide whose source proves to be this repository.
      for (const { sourceRef, path } of batch) artifactOf(known, sourceRef, path);
      const started = [...batch].map(async (kustomization) => {
        const artifact = artifactOf(known, kustomization.sourceRef, kustomization.path);
        if (artifact) return start(kustomization, artifact);
        kustomization.state = "external";
        return [];
      });
      waiting.push(...(await Promise.all(started)).flat());
    } else {
      const unfinished = new Map(
        waiting.flatMap(unsubstituted).map((object) => [objectId(referenceTo(object)), object]),
      );
      const parents = waiting.filter((built) => unsubstituted(built).some((object) => isFlux(object, "Kustomization")));
      const batch = new Set(parents.length > 0 ? parents : waiting);
      waiting = waiting.filter((built) => !batch.has(built));
      const lookup: Lookup = (reference) => find(reference) ?? unfinished.get(objectId(reference));
      unstarted.push(...[...batch].flatMap((built) => finish(built, lookup)));
    }
  }

  for (const kustomization of walk.kustomizations) {
    if (
      kustomization.state === "external" &&
      !walk.problems.some(({ name }) => name === kustomizationId(kustomization))
    )
      report(kustomization, [externalFault(known, kustomization)]);
  }
  return walk;
}

function isSettled(known: Known, source: Reference): boolean {
  return objectId(source) === objectId(known.bootstrap) || known.find(source) !== undefined;
}

function externalFault(known: Known, { object, sourceRef, path }: Kustomization): InputFault {
  const at = object?.at(["spec", "sourceRef", "name"]) ?? startOf(path);
  const id = objectId(sourceRef);
  if (id === objectId(known.bootstrap)) return { ...describeUnseen(at, path), kind: "external-source", fatal: true };
  if (sourceRef.kind === "ExternalArtifact" || known.find(sourceRef)) {
    const fault = located(at, `its source ${id} is not this repository`, "Run the command in that repository too.");
    return { ...fault, kind: "external-source", fatal: true };
  }
  const fault = located(at, `its source ${id} is not in the repository`, "Add the source, or correct `sourceRef`.");
  return { ...fault, kind: "missing-source", fatal: true };
}
