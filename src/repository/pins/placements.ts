// Where each manifest is applied: by the clusters first, and then by whatever else in the files leads to it.
import { posix } from "node:path";
import type { Located, Position } from "../../base/located";
import { isBelow } from "../../base/tree";
import { declareRoot, type DeclaredWalk } from "../declared/cluster";
import type { Manifest } from "../declared/kustomize/manifest";
import type { OverlayBuild } from "../declared/kustomize/overlay";
import { findTyped } from "../declared/kustomize/typed";
import type { DeclaredCluster, Repository } from "../declared/repository";
import { cleanPath, listFoldersAbove } from "../flux/artifact";
import { inputsOf, isKustomizationFile } from "../flux/inputs";
import type { Kustomization, Reference } from "../flux/model";
import { isFlux, kubeObject } from "../flux/object";
import type { Root } from "../flux/roots";
import { KustomizationSpec } from "../flux/schema";

/** The objects that one Flux Kustomization applies. */
export interface Batch {
  id: number;
  /** Where the walk began: one cluster, as far as the files tell. */
  root: string;
  cluster: DeclaredCluster | undefined;
  /** The repository says that Flux starts at `root`, so what is built from there is what runs. */
  isProven: boolean;
  /** Why Flux never applies these objects. */
  leftOut?: string;
  /** Why kustomize would refuse to build them, or the unreadable file that may be why they are left out. */
  failure?: Located;
  /** Looks an object up as the cluster would. */
  find: (reference: Reference) => Manifest | undefined;
}

/** A base is placed once for each overlay. */
export interface Placement {
  manifest: Manifest;
  batch: Batch;
  /** What takes it out of the build. */
  droppedBy?: Position;
}

/** The files that a batch is built from, and the Flux Kustomization that names them. */
export type BatchInputs = Pick<Kustomization, "files" | "object">;

export interface Placements {
  placed: Placement[];
  inputs: Map<Batch, BatchInputs>;
  builds: OverlayBuild[];
  /** The Flux Kustomizations that apply another repository. */
  external: Manifest[];
}

type BatchOrigin = Pick<Batch, "root" | "cluster" | "isProven" | "leftOut" | "failure">;

/** A kustomization or a manifest that no cluster reaches. */
interface LooseStart {
  file: string;
  root: Root;
  /** Lower for what is further out. */
  depth: number;
}

function listLooseStarts({ files, manifestFiles }: Repository, loose: string[], top: string): LooseStart[] {
  const artifact = files();
  const included = new Set<string>();
  const applied = new Set<string>();
  const starts = loose.map((file) => {
    const folder = posix.dirname(file);
    const text = artifact.text(file);
    const flux = manifestFiles.readManifests(artifact, file).manifests.filter((one) => isFlux(one, "Kustomization"));
    // A Flux Kustomization is sometimes saved under kustomize's file name.
    const isOverlay = isKustomizationFile(file) && flux.length === 0;
    const inner = isOverlay ? inputsOf(artifact, { folder }).files : [];
    for (const other of inner) if (other !== file) included.add(other);
    for (const { typed } of flux)
      applied.add(posix.join(top, cleanPath(KustomizationSpec.parse(findTyped(typed, "spec")?.value).path ?? ".")));
    const isInside = isBelow(folder, top);
    const only = isOverlay ? undefined : posix.relative(isInside ? top : ".", file);
    const root = { name: folder, path: folder, top: isInside ? top : ".", guessed: true, only };
    return { file, root, leads: flux.length > 0, isComponent: isOverlay && /^kind:\s*["']?Component/m.test(text) };
  });
  // Every repository has a top folder, so that path proves nothing about a source.
  applied.delete(top);
  return starts.map(({ file, root, leads, isComponent }) => {
    const isApplied = listFoldersAbove(file).some((folder) => applied.has(folder));
    const isOverlay = root.only === undefined;
    if (included.has(file) || isComponent) return { file, root, depth: isOverlay ? 4 + Number(isComponent) : 6 };
    return { file, root, depth: isApplied ? (leads ? 1 : isOverlay ? 2 : 3) : 0 };
  });
}

/** Says why a file that no cluster reaches is left out, when a kustomization above it decides so. */
function explainLeftOut(walks: DeclaredWalk[]): (file: string) => Pick<BatchOrigin, "leftOut" | "failure"> {
  const lists = new Map<string, { file: string; failure: Located | undefined }>();
  for (const { inputs, problems } of walks) {
    const failure = problems.find(({ kind }) => kind === "invalid-file");
    for (const { artifact, kustomizations, files } of inputs.values()) {
      const written = [...kustomizations.values()].filter(({ file }) => files.has(file));
      for (const file of written.map((one) => artifact.origin(one.file)))
        lists.set(posix.dirname(file), { file, failure });
    }
  }
  // Another source, such as an OCI artifact, may be published from a folder of this repository.
  const external = walks.flatMap((walk) => walk.kustomizations).filter(({ state }) => state === "external");
  const published = new Set(external.map(({ path }) => path).filter((path) => path !== "."));
  return (file) => {
    const folders = listFoldersAbove(file);
    const list = folders.map((folder) => lists.get(folder)).find(Boolean);
    if (!list || folders.some((folder) => published.has(folder))) return {};
    return { leftOut: `no cluster applies it: ${list.file} does not lead to ${file}`, failure: list.failure };
  };
}

/** `files` are the kustomizations and manifests that must each be placed somewhere. */
export async function placeManifests(
  repository: Repository,
  clusters: DeclaredCluster[],
  files: string[],
): Promise<Placements> {
  const artifact = repository.files();
  const result: Placements = { placed: [], inputs: new Map(), builds: [], external: [] };
  const reached = new Set<string>();
  let batches = 0;

  async function place(root: Root, origin: BatchOrigin): Promise<DeclaredWalk> {
    const walk = await declareRoot(repository, root);
    const find: Batch["find"] = (reference) => {
      const object = walk.known.find(reference);
      return object && walk.manifests.get(object);
    };
    for (const [kustomization, build] of walk.builds) {
      const batch = { ...origin, id: batches++, find, failure: origin.isProven ? build.failures[0] : origin.failure };
      result.inputs.set(batch, kustomization);
      for (const file of kustomization.files) reached.add(file);
      for (const manifest of kustomization.objects.flatMap((object) => walk.manifests.get(object) ?? [])) {
        result.placed.push({ manifest, batch });
      }
      for (const { manifest, by } of build.dropped) result.placed.push({ manifest, batch, droppedBy: by });
      for (const manifest of build.manifests.filter(({ typed }) => !kubeObject(typed.value))) {
        const leftOut = "its name is not text, so the file is a template or not a valid manifest";
        result.placed.push({ manifest, batch: { ...batch, leftOut, failure: undefined } });
      }
      result.builds.push(build);
    }
    for (const { state, object } of walk.kustomizations) {
      const manifest = state === "external" && object && walk.manifests.get(object);
      if (manifest) result.external.push(manifest);
    }
    return walk;
  }

  const proven: DeclaredWalk[] = [];
  for (const cluster of clusters) {
    const { root } = cluster;
    // The last guess at a root is the whole repository, which would take each base for an object that runs.
    if (root.guessed && root.path === root.top) continue;
    const walk = await place(root, { root: root.path, cluster, isProven: !root.guessed });
    if (!root.guessed) proven.push(walk);
  }

  const findLeftOut = explainLeftOut(proven);
  const unreached = files.filter((file) => !reached.has(file));
  const visible = unreached.filter((file) => artifact.isFile(file));
  const starts = listLooseStarts(repository, visible, clusters[0]?.root.top ?? ".");
  // Outermost first, so that nothing is taken for a root while something else includes it.
  for (const { file, root } of starts.sort((a, b) => a.depth - b.depth)) {
    if (reached.has(file)) continue;
    await place(root, { root: root.path, cluster: undefined, isProven: false, ...findLeftOut(file) });
  }

  for (const file of unreached.filter((one) => !artifact.isFile(one))) {
    const leftOut = "Flux never sees the file: .sourceignore, or Flux's own list, leaves it out";
    const root = posix.dirname(file);
    const batch = {
      id: batches++,
      root,
      cluster: undefined,
      isProven: false,
      leftOut,
      find: () => undefined,
    };
    result.inputs.set(batch, { files: [file], object: undefined });
    for (const manifest of repository.manifestFiles.readManifests(artifact, file).manifests)
      result.placed.push({ manifest, batch });
  }
  return result;
}
