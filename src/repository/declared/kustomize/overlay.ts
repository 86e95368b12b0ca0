// Builds a folder as kustomize would, for the kinds that decide what runs.
import { posix } from "node:path";
import { dig, groupBy, listAt, unique, type DataMap } from "../../../base/data";
import { InputError, located, startOf, type Located, type Position } from "../../../base/located";
import { memoize } from "../../../base/once";
import { isRemote, resolveEntry, type Inputs } from "../../flux/inputs";
import { objectId } from "../../flux/object";
import { OverlayFile } from "../../flux/schema";
import { typeWholeFile } from "./documents";
import type { ManifestFiles } from "./files";
import { runGenerators } from "./generators";
import { rememberIdentity, withDoubts, withMetadata, type Doubt, type Manifest } from "./manifest";
import { applyPatches, readPatches, type Patch, type PatchField, type PatchLog, type ReadEntry } from "./patches";
import { locateTyped, type Typed } from "./typed";
import { doubtUnmodelled, doubtWhole, UNSEEN_SOURCES } from "./unmodelled";

export interface OverlayBuild {
  manifests: Manifest[];
  /** The objects that are read and then left out. */
  dropped: { manifest: Manifest; by: Position }[];
  /** Every patch, whether or not it selects anything. */
  patches: Patch[];
  /** The patches that may change an object in a way that we cannot follow. */
  doubted: Map<Patch, Doubt>;
  /** Why kustomize would refuse the build. `manifests` is then what it would give once that is mended. */
  failures: Located[];
  /** The artifact's resource files that are not YAML in some part. */
  brokenFiles: string[];
  /** What adds objects that we cannot see, such as "a remote base". */
  unseen: string[];
}

/** What a Flux Kustomization adds to its folder's own kustomization. */
export interface FluxEdits {
  /** That kustomization, as Flux edits it. */
  top: DataMap;
  spec: Typed | undefined;
  /** What is unknown about `spec`, as it bears on each object. */
  doubts: Doubt[];
}

function setMetadata(manifests: Manifest[], field: string, pairs: Record<string, unknown>): Manifest[] {
  const entries = Object.entries(pairs);
  return manifests.map((one) =>
    entries.reduce((sum, [key, value]) => withMetadata(sum, [field, key], String(value)), one),
  );
}

function transformMetadata(manifests: Manifest[], overlay: ReturnType<typeof OverlayFile.parse>): Manifest[] {
  const { namespace, namePrefix, nameSuffix, labels, commonLabels, commonAnnotations } = overlay;
  const renamed = manifests.map((manifest) => {
    let one = manifest;
    if (namespace) one = withMetadata(rememberIdentity(one), ["namespace"], namespace);
    if (namePrefix) one = withMetadata(rememberIdentity(one), ["name"], namePrefix + one.name);
    if (nameSuffix) one = withMetadata(rememberIdentity(one), ["name"], one.name + nameSuffix);
    return one;
  });
  const allLabels = Object.fromEntries([...labels.map(({ pairs }) => pairs), commonLabels].flatMap(Object.entries));
  return setMetadata(setMetadata(renamed, "labels", allLabels), "annotations", commonAnnotations);
}

function isLocalConfig({ typed }: Manifest): boolean {
  const mark = dig(typed.value, "metadata", "annotations", "config.kubernetes.io/local-config");
  return mark !== undefined && mark !== "false" && mark !== false;
}

const locateName = ({ typed, file }: Manifest): Position => locateTyped(typed, ["metadata", "name"]) ?? startOf(file);

function findDuplicates(manifests: Manifest[]): Located[] {
  // A generated ConfigMap or Secret has a hash in its real name.
  const certain = manifests.filter(({ doubts, apiVersion }) => doubts.length === 0 && apiVersion !== "v1");
  return [...groupBy(certain, (one) => `${one.apiVersion} ${objectId(one)}`).values()].flatMap(([, second]) =>
    second ? located(locateName(second), `${objectId(second)} is there twice`, "Keep one of the two.") : [],
  );
}

export function buildOverlay(files: ManifestFiles, inputs: Inputs, flux: FluxEdits): OverlayBuild {
  const { artifact } = inputs;
  const build: OverlayBuild = {
    manifests: [],
    dropped: [],
    patches: [],
    doubted: new Map(),
    failures: [],
    brokenFiles: [],
    unseen: [],
  };
  const misses: Located[] = [];
  const fix = "Correct the patch, or remove it.";
  const log: PatchLog = {
    fail: (at, message) => void build.failures.push(located(at, message, fix)),
    miss: (at, message) => void misses.push(located(at, message, fix)),
    doubt: (patch, doubt) => void build.doubted.set(patch, doubt),
    drop: (manifest, by) => void build.dropped.push({ manifest, by }),
  };
  const open = new Set<string>();

  function readOverlay(file: string, value: DataMap): Typed | undefined {
    const documents = inputs.files.has(file) ? artifact.documents(file) : [];
    const document = documents instanceof InputError ? undefined : documents.find((one) => one.value === value);
    return document && typeWholeFile(document, artifact.text(file));
  }

  const buildResource = memoize((path): Manifest[] => {
    if (!artifact.isFile(path)) return buildFolder(path, []);
    const { manifests, broken } = files.readManifests(artifact, path);
    if (broken.length > 0) build.brokenFiles.push(path);
    return manifests;
  });

  /** A component works on all that its parent has so far, which is `given`. */
  function buildFolder(folder: string, given: Manifest[]): Manifest[] {
    const kustomization = inputs.kustomizations.get(folder);
    if (!kustomization || open.has(folder)) return given;
    open.add(folder);
    const { file } = kustomization;
    const isTop = folder === inputs.folder;
    const value = isTop ? flux.top : kustomization.value;
    const overlay = OverlayFile.parse(value);
    const typed = readOverlay(file, kustomization.value);
    const start = startOf(artifact.origin(file));
    const findFile = (entry: string): string | undefined =>
      [resolveEntry(folder, entry)].find((path) => artifact.isFile(path));
    const readEntry: ReadEntry = (entry) => {
      const path = findFile(entry);
      const content = path === undefined ? undefined : files.readDocuments(artifact, path);
      return content?.broken.length === 0 ? content.documents : undefined;
    };
    const patch = (manifests: Manifest[], field: PatchField): Manifest[] => {
      const patches = [...readPatches(typed, field, readEntry), ...readPatches(isTop ? flux.spec : undefined, field)];
      for (const one of patches) build.patches.push(one);
      return applyPatches(manifests, patches, log);
    };

    const resources = unique([...overlay.resources, ...overlay.bases]);
    if (resources.some(isRemote)) build.unseen.push("a remote base");
    build.unseen.push(...UNSEEN_SOURCES.filter((key) => listAt(value, key).length > 0).map((key) => `\`${key}\``));
    const paths = resources.filter((entry) => !isRemote(entry)).map((entry) => resolveEntry(folder, entry));
    let manifests = [...given, ...paths.flatMap((path) => buildResource(path))];
    manifests = runGenerators(manifests, start.file, typed, (entry) => {
      const path = findFile(entry);
      return path === undefined ? "" : artifact.text(path);
    });
    for (const [index, entry] of overlay.components.entries()) {
      const path = resolveEntry(folder, entry);
      if (inputs.kustomizations.has(path)) manifests = buildFolder(path, manifests);
      else {
        const cause = isRemote(entry) ? "the remote component" : `the missing component ${posix.basename(path)}`;
        manifests = doubtWhole(manifests, cause, (typed && locateTyped(typed, ["components", index])) ?? start);
        build.unseen.push(cause);
      }
    }
    if (inputs.files.has(file) && artifact.documents(file) instanceof InputError) {
      manifests = doubtWhole(manifests, "the unreadable file", start);
      build.unseen.push(start.file);
    }
    // This is the order of kustomize's built-in transformers. All that we do not model comes after them.
    manifests = transformMetadata(patch(patch(manifests, "patchesStrategicMerge"), "patches"), overlay);
    if (isTop) manifests = manifests.map((manifest) => withDoubts(manifest, flux.doubts));
    manifests = doubtUnmodelled(patch(manifests, "patchesJson6902"), typed, readEntry);
    open.delete(folder);
    return manifests;
  }

  for (const manifest of buildFolder(inputs.folder, [])) {
    if (isLocalConfig(manifest)) log.drop(manifest, locateName(manifest));
    else build.manifests.push(manifest);
  }
  const isWhole = build.unseen.length + build.brokenFiles.length === 0;
  const missing = inputs.faults.filter(({ kind }) => kind === "missing-path");
  return {
    ...build,
    failures: [...missing, ...build.failures, ...(isWhole ? misses : []), ...findDuplicates(build.manifests)],
  };
}
