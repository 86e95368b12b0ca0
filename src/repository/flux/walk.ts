import { posix } from "node:path";
import { located, startOf, type Position } from "../../base/located";
import { dig, listAt, unique, type DataMap } from "../../base/data";
import { cleanPath, folderArtifact, mountedArtifact, type Artifact } from "./artifact";
import { findSyncSource, readTypedSources } from "./bootstrap";
import { withFluxSpec } from "./build";
import { isUnreadSource, type GitReader } from "./git-source";
import { inputsOf, kustomizationIn, type InputFault, type Inputs } from "./inputs";
import type { FluxObject, KubeObject, Kustomization, Lookup, Problem } from "./model";
import { groupOf, isFlux, isOperatorKind, namespaceOf, objectId, referenceIn, referenceTo } from "./object";
import { narrowed, partsOf, type Part } from "./parts";
import { findChartPlace } from "./release";
import {
  declareResourceSet,
  describeUnreadSet,
  expandResourceSet,
  followCopies,
  type ResourceSet,
} from "./resource-set";
import { matchProviders } from "./resource-set-inputs";
import type { Root } from "./roots";
import { BOOTSTRAP_SOURCE, findArtifact, isOtherRef, isSettled, openSources, readSource, type Known } from "./sources";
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
  readGit: GitReader;
}

export const kustomizationId = ({ namespace, name, object }: Kustomization): string =>
  objectId({ kind: object?.kind ?? "Kustomization", namespace, name });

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
  const find = followCopies((reference) => byId.get(objectId(reference)));
  const inRoot = new Map<string, KubeObject>();
  const known: Known = {
    repository,
    find,
    objects: [],
    bootstrap: BOOTSTRAP_SOURCE,
    findInRoot: (reference) => inRoot.get(objectId(reference)),
    proven: new Set(),
    readGit: depth.readGit,
    opened: new Map(),
  };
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
  let unexpanded: ResourceSet[] = [];
  const providersUsed = new Map<ResourceSet, number>();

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
    return admit(kustomization, applied.objects);
  }

  function expand(set: ResourceSet): Kustomization[] {
    const matched = matchProviders(set.object, known.objects);
    const providers = matched.flat();
    set.files = unique([...set.files, ...providers.map(({ file }) => file)]);
    set.hasUnknownVariables ||= providers.some(({ owner }) => owner.hasUnknownVariables);
    const objects = expandResourceSet(set, matched);
    if (!Array.isArray(objects)) {
      if (objects.kind !== "resource-set") set.state = "failed";
      report(set, [objects]);
      return [];
    }
    set.state = "built";
    providersUsed.set(set, providers.length);
    return admit(set, objects);
  }

  /** Adds a Kustomization's objects to the cluster, and returns the Kustomizations among them. */
  function admit(kustomization: Kustomization, objects: FluxObject[]): Kustomization[] {
    kustomization.objects = objects;
    return objects.flatMap((object) => {
      known.objects.push(object);
      if (canBeReferredTo(object)) byId.set(objectId(referenceTo(object)), object);
      if (kustomization === top && object.id === top.object?.id) top.object = object;
      const isSet = isOperatorKind(object, "ResourceSet");
      if ((!isSet && !isFlux(object, "Kustomization")) || followed.has(object.id)) return [];
      followed.add(object.id);
      if (isSet) {
        const set = declareResourceSet(object);
        walk.kustomizations.push(set);
        unexpanded.push(set);
        return [];
      }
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

  /** Learns the root's source. After bootstrap the root also holds the Kustomization that applies it, which is returned. */
  function findSelf(built: Built[]): Kustomization | undefined {
    const objects = built.flatMap(unsubstituted);
    const inputs = walk.inputs.get(top);
    const sources: KubeObject[] =
      inputs && built.some(({ apply }) => !apply)
        ? readTypedSources(inputs)
        : objects.filter(({ kind }) => kind === "GitRepository");
    const self = objects
      .filter((object) => isFlux(object, "Kustomization"))
      .map((object) => declared(object, undefined))
      .find(({ path, sourceRef }) => path === rootPath && (path !== "." || sourceRef.name === BOOTSTRAP_SOURCE.name));
    const synced = self ? undefined : findSyncSource(objects, repository, rootPath);
    if (synced) Object.assign(top, { namespace: synced.namespace, name: synced.name, sourceRef: referenceTo(synced) });
    for (const source of synced ? [synced, ...sources] : sources) inRoot.set(objectId(referenceTo(source)), source);
    known.bootstrap = (self ?? top).sourceRef;
    return self;
  }

  /** The root is built again when its own source or Kustomization has a say in that. */
  async function startRoot(): Promise<Built[]> {
    let built = await start(top, repository);
    if (root.only) return built;
    let self = findSelf(built);
    const source = await readSource(known, known.bootstrap, rootPath);
    const artifact = isUnreadSource(source) ? repository : source;
    if (!self && artifact !== repository) {
      built = await start(top, artifact);
      self = findSelf(built);
    }
    if (!self?.object) return built;
    Object.assign(top, self);
    followed.add(self.object.id);
    return start(top, artifact);
  }

  async function startAll(batch: Kustomization[]): Promise<Built[]> {
    await openSources(known, batch);
    const started = batch.map(async (kustomization) => {
      const { sourceRef, path, object } = kustomization;
      if (isOtherRef(known, sourceRef)) kustomization.readsOtherRef = true;
      const artifact = findArtifact(known, sourceRef, path);
      if (!isUnreadSource(artifact)) return start(kustomization, artifact);
      kustomization.state = "external";
      const at = object?.at(["spec", "sourceRef", "name"]) ?? startOf(path);
      report(kustomization, [{ ...located(at, artifact.message, artifact.fix), kind: artifact.kind, fatal: true }]);
      return [];
    });
    return (await Promise.all(started)).flat();
  }

  // A source, a `substituteFrom` or an input may come from any other Kustomization, so each waits while others can go on.
  let waiting = await startRoot();
  let unstarted: Kustomization[] = [];
  const hasVariables = ({ kustomization }: Built): boolean => substituteFrom(kustomization.object).every(find);
  const hasInputs = ({ object }: ResourceSet): boolean =>
    matchProviders(object, known.objects).every((found) => found.length > 0);
  while (waiting.length + unstarted.length + unexpanded.length > 0) {
    const ready = waiting.filter(hasVariables);
    const sourced = unstarted.filter(({ sourceRef }) => isSettled(known, sourceRef));
    const supplied = unexpanded.filter(hasInputs);
    const sets = supplied.length + waiting.length + unstarted.length > 0 ? supplied : unexpanded;
    if (ready.length > 0) {
      waiting = waiting.filter((built) => !hasVariables(built));
      unstarted.push(...ready.flatMap((built) => finish(built, find)));
    } else if (sourced.length === 0 && sets.length > 0) {
      unexpanded = unexpanded.filter((set) => !sets.includes(set));
      unstarted.push(...sets.flatMap(expand));
    } else if (unstarted.length > 0) {
      const batch = new Set(sourced.length > 0 ? sourced : unstarted);
      unstarted = unstarted.filter((kustomization) => !batch.has(kustomization));
      waiting.push(...(await startAll([...batch])));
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

  for (const [set, count] of providersUsed) {
    if (matchProviders(set.object, known.objects).flat().length === count) continue;
    const reason = "its selector also matches a provider that is applied after it, whose inputs are left out";
    report(set, [describeUnreadSet(set, ["spec", "inputsFrom"], reason)]);
  }
  await openSources(
    known,
    known.objects.flatMap((object) => findChartPlace(object) ?? []),
  );
  return walk;
}
