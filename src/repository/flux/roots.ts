import { posix } from "node:path";
import { InputError, refusal } from "../../base/located";
import { byText, textAt, unique } from "../../base/data";
import { cleanPath, folderArtifact, isYaml, type Artifact } from "./artifact";
import { inputsOf, isKustomizationFile, kustomizationIn } from "./inputs";
import { listInstances } from "./installation";
import type { KubeObject } from "./model";
import { isFlux, kubeObject } from "./object";
import { sourceTopOf } from "./source-top";
import { isBelow } from "../../base/tree";
import { keyOfFluxRoot } from "../../model/layout/paths";

export interface Root {
  /** The cluster's name. */
  name: string;
  path: string;
  /** The folder that `spec.path` starts at. */
  top: string;
  /** Nothing in the repository says that Flux starts here. */
  guessed: boolean;
  /** For a manifest that nothing lists: that file, which is read without the rest of its folder. */
  only?: string;
}

function nameOf(path: string): string {
  const telling = path
    .split("/")
    .filter((part) => !/^(?:\.|flux|flux-system|cluster|config|ks|kubernetes|k8s|setup|bootstrap)$/.test(part));
  return keyOfFluxRoot(path) ?? telling.at(-1) ?? "cluster";
}

function namedRoots(paths: string[], top: string, guessed: boolean): Root[] {
  const sorted = unique(paths).sort(byText);
  const names = sorted.map(nameOf);
  return sorted.map((path, index) => {
    const name = names[index] ?? path;
    return {
      name: names.indexOf(name) === names.lastIndexOf(name) ? name : path,
      path,
      top: isBelow(path, top) ? top : ".",
      guessed,
    };
  });
}

function objectsIn(repository: Artifact, file: string): KubeObject[] {
  const documents = repository.documents(file);
  return documents instanceof InputError ? [] : documents.flatMap((document) => kubeObject(document.value) ?? []);
}

const mentioning = (repository: Artifact, wanted: RegExp): string[] =>
  repository.paths.filter((path) => isYaml(path) && wanted.test(repository.text(path)));

export const KUSTOMIZATION = /apiVersion["']?\s*:\s*["']?kustomize\.toolkit\.fluxcd\.io\//;

/** The roots that `flux bootstrap`, the Flux Operator or `generate` declared. */
function declaredRoots(repository: Artifact): string[] {
  const roots = repository.paths.flatMap((path) => {
    const folder = posix.dirname(path);
    if (path.endsWith("/flux/kustomization.yaml") && keyOfFluxRoot(folder) && repository.entries(".gitops"))
      return folder;
    return /(?:^|\/)flux-system\/gotk-sync\.ya?ml$/.test(path) ? bootstrappedFrom(repository, path) : [];
  });
  if (roots.length > 0) return roots;
  return listInstances(repository).flatMap(({ spec: { sync } }) =>
    sync.path !== undefined && repository.entries(cleanPath(sync.path)) ? cleanPath(sync.path) : [],
  );
}

function bootstrappedFrom(repository: Artifact, file: string): string {
  const sync = objectsIn(repository, file).find((object) => isFlux(object, "Kustomization"));
  const path = sync && cleanPath(textAt(sync.value, "spec", "path") ?? ".");
  // A folder copied from another cluster still names that one until it is bootstrapped.
  return path && isBelow(file, path) ? path : posix.dirname(posix.dirname(file));
}

/** Folders beside a bootstrapped `clusters/<name>` that hold Flux Kustomizations of their own. */
function siblingRoots(repository: Artifact, declared: string[]): string[] {
  return unique(declared.map((root) => posix.dirname(root)))
    .filter((parent) => posix.basename(parent) === "clusters")
    .flatMap((parent) => repository.entries(parent) ?? [])
    .filter(
      (folder) =>
        !declared.includes(folder) && !/^(?:[._]|(?:bases?|common|shared|templates?)$)/.test(posix.basename(folder)),
    )
    .filter((folder) =>
      repository.entries(folder)?.some((path) => isYaml(path) && KUSTOMIZATION.test(repository.text(path))),
    );
}

/** Each folder with a kustomization.yaml that no other includes, and the files that it reads. */
function outermostKustomizations(repository: Artifact): Map<string, Set<string>> {
  const folders = repository.paths
    .filter(isKustomizationFile)
    .filter((path) => !/^kind:\s*["']?Component/m.test(repository.text(path)))
    .map((path) => posix.dirname(path))
    .sort((a, b) => a.length - b.length);
  const outermost = new Map<string, Set<string>>();
  const included = new Set<string>();
  for (const folder of folders) {
    if (included.has(folder)) continue;
    const inputs = inputsOf(repository, { folder });
    for (const inner of inputs.kustomizations.keys()) {
      included.add(inner);
      outermost.delete(inner);
    }
    outermost.set(folder, inputs.files);
  }
  return outermost;
}

/** Where the Flux Kustomizations are that no other Kustomization applies. */
function unappliedRoots(repository: Artifact, files: string[]): string[] {
  const targets = new Map<string, string[]>();
  for (const file of files) {
    for (const { value } of objectsIn(repository, file).filter((object) => isFlux(object, "Kustomization"))) {
      const path = cleanPath(textAt(value, "spec", "path") ?? ".");
      if (path !== "." && repository.entries(path)) targets.set(path, [...(targets.get(path) ?? []), file]);
    }
  }
  const applied = new Set<string>();
  const selfApplied: string[] = [];
  for (const [folder, declaring] of targets) {
    const { files: read } = inputsOf(repository, { folder, guessed: true });
    if (declaring.every((file) => read.has(file))) selfApplied.push(folder);
    for (const file of read) applied.add(file);
  }
  const outermost = [...outermostKustomizations(repository)];
  const pointedAt = [...targets.keys()];
  const folders = unique([...targets.values()].flat())
    .filter((file) => !applied.has(file))
    .flatMap((file) => {
      const including = outermost.filter(([, read]) => read.has(file)).map(([folder]) => folder);
      if (including.length > 0) return including;
      // Below a folder that something applies or lists, it is an app that was switched off.
      const listed = [...pointedAt, ...outermost.map(([folder]) => folder)].some((folder) => isBelow(file, folder));
      return listed ? [] : (/^(?:.*\/)?clusters\/[^/]+(?=\/)/.exec(file)?.[0] ?? posix.dirname(file));
    });
  const roots = unique([...selfApplied, ...folders]);
  return roots.filter(
    (root) => !roots.some((other) => other !== root && isBelow(root, other) && !kustomizationIn(repository, other)),
  );
}

function guessedRoots(repository: Artifact): string[] {
  const roots = unappliedRoots(repository, mentioning(repository, KUSTOMIZATION));
  if (roots.length > 0) return roots;
  const fluxFiles = mentioning(repository, /apiVersion["']?\s*:\s*["']?\w+\.toolkit\.fluxcd\.io\//);
  const clusters = fluxFiles.map((file) => /^(?:.*\/)?clusters\/[^/]+(?=\/)/.exec(file)?.[0]);
  if (clusters.every((folder) => folder !== undefined)) return clusters;
  const outermost = [...outermostKustomizations(repository)].filter(([, read]) =>
    fluxFiles.some((file) => read.has(file)),
  );
  const readers = (file: string): number => outermost.filter(([, read]) => read.has(file)).length;
  // Overlays of one base are clusters; folders with nothing in common are parts of one.
  const overlays = outermost.length === 1 ? fluxFiles.every(readers) : fluxFiles.some((file) => readers(file) > 1);
  return overlays ? outermost.map(([folder]) => folder) : ["."];
}

/** Given paths are taken as they are, whether or not they exist. */
export function rootsOf(repository: Artifact, paths: string[] = []): Root[] {
  const top = sourceTopOf(repository, mentioning(repository, KUSTOMIZATION));
  if (paths.length > 0) return namedRoots(paths.map(cleanPath), top, false);
  const source = folderArtifact(repository, top);
  const declared = declaredRoots(source);
  const found = declared.length > 0 ? [...declared, ...siblingRoots(source, declared)] : guessedRoots(source);
  return namedRoots(
    found.map((path) => source.origin(path)),
    top,
    declared.length === 0,
  );
}

/** Refuses a `--path` that is a folder in none of the trees. */
export function checkPaths(paths: string[] = [], ...repositories: Artifact[]): void {
  for (const path of paths) {
    const inside = !posix.isAbsolute(path) && !posix.normalize(path).startsWith("../");
    if (inside && repositories.some((repository) => repository.entries(cleanPath(path)))) continue;
    const fix = "Give --path the folder that `flux bootstrap` was given, relative to the top of the repository.";
    throw refusal(`${path} is not a folder of this repository`, fix);
  }
}
