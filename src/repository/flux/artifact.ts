import { posix } from "node:path";
import { InputError, orInputError } from "../../base/located";
import { preload, type Tree, isBelow } from "../../base/tree";
import { byText, groupBy } from "../../base/data";
import { decode, withLineFeeds } from "../../base/encoding";
import { parseYaml, type YamlDocument } from "../../base/yaml";
import { checkSize, MANIFEST_LIMITS } from "../../base/yaml-limits";
import { compileIgnore } from "./sourceignore";
import { memoize } from "../../base/once";
import { readRecordedFolder } from "./folder";
import type { ProblemKind } from "./problem-kinds";
import { listSubmodules, type Submodule } from "./submodules";

/** Why a source's files are not known. */
export interface UnreadSource {
  kind: ProblemKind;
  message: string;
  fix: string;
  /** It differs when the source is set to other files. */
  revision?: string;
}

/** A submodule or an included repository that was not read. */
export interface Gap extends UnreadSource {
  folder: string;
}

/** The files that a Flux source hands to a Kustomization. */
export interface Artifact {
  paths: string[];
  /** Where these files are inside a larger repository, whose top Flux starts from. Absent at the top. */
  folder?: string;
  /** Whether a path is in the part of a larger repository that is not read. */
  isUnseen?: (path: string) => boolean;
  gaps?: Gap[];
  /** It differs when anything but this repository's own files makes the artifact differ. */
  revision?: string;
  /** The regular files that git checks out, before any is ignored. Those of submodules are not among them. */
  listCheckout(): string[];
  submodules?: Submodule[];
  isFile(path: string): boolean;
  /** The paths directly in a folder; undefined when there is no such folder. */
  entries(folder: string): string[] | undefined;
  /** The repository's path for a file. That of another repository's file is `HOST/REPOSITORY//PATH`. */
  origin(path: string): string;
  read(path: string): Buffer;
  /** Makes later reads of these files cheap. */
  preload(paths: string[]): void;
  /** Empty for a file past the size limit. */
  text(path: string): string;
  documents(path: string): YamlDocument[] | InputError;
}

/** Parsed files by path and text, so that two trees share the work for what they have in common. */
export type ParsedFiles = Map<string, { text: string; result: YamlDocument[] | InputError }>;

export const isYaml = (path: string): boolean => /\.ya?ml$|(?:^|\/)Kustomization$/.test(path);

/** A path as Flux reads `spec.path`: always below the top of the source. */
export const cleanPath = (path: string): string => posix.join("/", path).replace(/^\/|\/$/g, "") || ".";

/** The folders that hold a path, from the nearest up to ".". */
export function listFoldersAbove(path: string): string[] {
  const folder = posix.dirname(path);
  return folder === path ? [] : [folder, ...listFoldersAbove(folder)];
}

export function filesBelow(artifact: Artifact, folder: string): string[] {
  return (artifact.entries(folder) ?? []).flatMap((path) =>
    artifact.isFile(path) ? path : filesBelow(artifact, path),
  );
}

/** Why a path of an artifact cannot be read, when it is in a part that we do not have. */
export function findGap({ gaps = [], isUnseen }: Artifact, path: string): UnreadSource | undefined {
  const gap = gaps.find(({ folder }) => isBelow(path, folder));
  if (gap || !isUnseen?.(path)) return gap;
  const fix = "Run the command at the top of the repository to read it.";
  return { kind: "external-source", message: `${path} is outside the generated folder`, fix };
}

type Index = Pick<Artifact, "paths" | "isFile" | "entries">;

/** The `keptFolders` exist even when they hold nothing. */
function indexOf(paths: string[], keptFolders: string[] = []): Index {
  const files = new Set(paths);
  const folders = new Map<string, string[]>([[".", []]]);
  const add = (path: string): void => {
    const folder = path.slice(0, Math.max(0, path.lastIndexOf("/"))) || ".";
    const known = folders.get(folder);
    if (known) return void known.push(path);
    folders.set(folder, [path]);
    add(folder);
  };
  for (const path of paths) add(path);
  for (const folder of keptFolders) {
    if (folders.has(folder)) continue;
    folders.set(folder, []);
    add(folder);
  }
  return { paths, isFile: (path) => files.has(path), entries: (folder) => folders.get(folder) };
}

/** A folder outlasts its files, unless it is ignored itself. */
function indexPacked(paths: string[], isPacked: (path: string) => boolean): Index {
  const sorted = groupBy(paths, isPacked);
  const folders = (sorted.get(false) ?? []).map((path) => posix.dirname(path));
  return indexOf(
    sorted.get(true) ?? [],
    folders.filter((folder) => isPacked(`${folder}/`)),
  );
}

const decodeText = (bytes: Buffer): string => withLineFeeds(decode(bytes).text);

/** A parser's message may quote the text that it stopped at, which in a Secret may be a password. */
function unquoted(error: InputError, text: string): InputError {
  if (!/kind["']?\s*:\s*["']?Secret\b|secretGenerator/.test(text)) return error;
  const quoting = /^(?:no anchor|not valid YAML)/;
  const message = "not valid YAML; the text is not shown, since the file holds a Secret";
  const fix = "Check the indentation, and quote a value that starts with a sign.";
  return new InputError(
    error.errors.map((fault) => (quoting.test(fault.message) ? { ...fault, message, fix } : fault)),
  );
}

/** The repository as source-controller would pack it. `prefix` starts the name of each file of another repository. */
export function repositoryArtifact(tree: Tree, parsed: ParsedFiles = new Map(), prefix = ""): Artifact {
  const submodules = listSubmodules(tree);
  const all = tree.paths().filter((path) => !submodules.some((one) => isBelow(path, one.path)));
  preload(tree, all.filter(isYaml));
  const read = memoize((path) => tree.read(path) ?? Buffer.alloc(0));
  const text = memoize((path) => (read(path).length > MANIFEST_LIMITS.bytes ? "" : decodeText(read(path))));
  function documents(path: string): YamlDocument[] | InputError {
    const known = parsed.get(path);
    if (known?.text && known.text === text(path)) return known.result;
    const parsedOrFaults = orInputError(() => {
      checkSize(prefix + path, read(path).length, MANIFEST_LIMITS);
      return parseYaml(prefix + path, text(path));
    });
    const result = parsedOrFaults instanceof InputError ? unquoted(parsedOrFaults, text(path)) : parsedOrFaults;
    parsed.set(path, { text: text(path), result });
    return result;
  }
  const isKept = compileIgnore(all, text);
  return {
    ...indexPacked(all, (path) => !tree.isLink?.(path) && isKept(path)),
    folder: readRecordedFolder(tree),
    listCheckout: () => all.filter((path) => !tree.isLink?.(path)),
    submodules,
    origin: (path) => prefix + path,
    read,
    preload: (paths) => preload(tree, paths),
    text,
    documents,
  };
}

/** For each path, the artifact that holds the file, and its path there. */
export type BorrowedFiles = Map<string, [Artifact, string]>;

function borrowFiles(locate: (path: string) => [Artifact, string]): Omit<Artifact, keyof Index | "listCheckout"> {
  function forward<T>(ask: (holder: Artifact, inner: string) => T): (path: string) => T {
    return (path) => ask(...locate(path));
  }
  return {
    origin: forward((holder, inner) => holder.origin(inner)),
    read: forward((holder, inner) => holder.read(inner)),
    text: forward((holder, inner) => holder.text(inner)),
    documents: forward((holder, inner) => holder.documents(inner)),
    preload(paths) {
      for (const [holder, places] of groupBy(paths.map(locate), ([one]) => one))
        holder.preload(places.map(([, inner]) => inner));
    },
  };
}

/** One folder, as if it were the whole repository. */
export function folderArtifact(repository: Artifact, top: string): Artifact {
  if (top === ".") return repository;
  const shorten = (paths: string[]): string[] => paths.map((path) => path.slice(top.length + 1));
  return {
    ...indexOf(shorten(filesBelow(repository, top))),
    ...borrowFiles((path) => [repository, posix.join(top, path)]),
    listCheckout: () => shorten(repository.listCheckout().filter((path) => isBelow(path, top))),
  };
}

/** A generated folder at its place in the larger repository. */
export function mountedArtifact(repository: Artifact, folder: string): Artifact {
  const lengthen = (paths: string[]): string[] => paths.map((path) => `${folder}/${path}`);
  return {
    ...indexOf(lengthen(repository.paths)),
    ...borrowFiles((path) => [repository, posix.relative(folder, path) || "."]),
    listCheckout: () => lengthen(repository.listCheckout()),
    isUnseen: (path) => !isBelow(path, folder),
  };
}

/**
 * Files from several artifacts. Any other path is named as `main` names it. With `ignore`, which is a GitRepository's,
 * they are packed as source-controller packs them.
 */
export function composeArtifact(files: BorrowedFiles, main: Artifact, ignore?: string): Artifact {
  const paths = [...files.keys()].sort(byText);
  const borrowed = borrowFiles((path) => files.get(path) ?? [main, path]);
  const index = ignore === undefined ? indexOf(paths) : indexPacked(paths, compileIgnore(paths, borrowed.text, ignore));
  return { ...index, ...borrowed, listCheckout: () => paths };
}
