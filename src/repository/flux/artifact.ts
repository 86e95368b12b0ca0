import { posix } from "node:path";
import { InputError, orInputError } from "../../base/located";
import { preload, type Tree, isBelow } from "../../base/tree";
import { byText, listAt, textAt } from "../../base/data";
import { decode, withLineFeeds } from "../../base/encoding";
import { parseYaml, type YamlDocument } from "../../base/yaml";
import { checkSize, MANIFEST_LIMITS } from "../../base/yaml-limits";
import { globSource, withoutIgnored } from "./sourceignore";
import { memoize } from "../../base/once";
import { readRecordedFolder } from "./folder";

/** The files that a Flux source hands to a Kustomization. */
export interface Artifact {
  paths: string[];
  /** Where these files are inside a larger repository, whose top Flux starts from. Absent at the top. */
  folder?: string;
  /** Whether a path is in the part of a larger repository that is not read. */
  isUnseen?: (path: string) => boolean;
  isFile(path: string): boolean;
  /** The paths directly in a folder; undefined when there is no such folder. */
  entries(folder: string): string[] | undefined;
  /** The repository's path for a file. It differs in an artifact that an ArtifactGenerator puts together. */
  origin(path: string): string;
  read(path: string): Buffer;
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

function indexOf(paths: string[]): Pick<Artifact, "paths" | "isFile" | "entries"> {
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
  return { paths, isFile: (path) => files.has(path), entries: (folder) => folders.get(folder) };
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

/** The repository as source-controller would pack it. */
export function repositoryArtifact(tree: Tree, parsed: ParsedFiles = new Map()): Artifact {
  const all = tree.paths();
  preload(tree, all.filter(isYaml));
  const read = memoize((path) => tree.read(path) ?? Buffer.alloc(0));
  const text = memoize((path) => (read(path).length > MANIFEST_LIMITS.bytes ? "" : decodeText(read(path))));
  function documents(path: string): YamlDocument[] | InputError {
    const known = parsed.get(path);
    if (known?.text && known.text === text(path)) return known.result;
    const parsedOrFaults = orInputError(() => {
      checkSize(path, read(path).length, MANIFEST_LIMITS);
      return parseYaml(path, text(path));
    });
    const result = parsedOrFaults instanceof InputError ? unquoted(parsedOrFaults, text(path)) : parsedOrFaults;
    parsed.set(path, { text: text(path), result });
    return result;
  }
  return {
    ...indexOf(withoutIgnored(all, text)),
    folder: readRecordedFolder(tree),
    origin: (path) => path,
    read,
    text,
    documents,
  };
}

function copiesOf(repository: Artifact, copy: unknown): [to: string, from: string][] {
  const withoutAlias = (field: string): string => (textAt(copy, field) ?? "").replace(/^@[^/]*\/?/, "");
  const [from, to] = [withoutAlias("from"), withoutAlias("to")];
  const source = cleanPath(from);
  if (repository.isFile(source)) return [[/(^|\/)$/.test(to) ? cleanPath(to + posix.basename(source)) : to, source]];
  const isFolder = repository.entries(source) !== undefined;
  // As with cp: a folder lands inside the target, and a glob's matches land there without its fixed part.
  const base = isFolder ? posix.dirname(source) : cleanPath(from.replace(/[^/]*[*?[].*$/s, ""));
  const wanted = new RegExp(`^${globSource(isFolder ? posix.join(source, "**") : source)}$`);
  const excluded = listAt(copy, "exclude").map((glob) => new RegExp(`(?:^|/)${globSource(String(glob))}$`));
  return filesBelow(repository, base)
    .filter((path) => wanted.test(path) && !excluded.some((glob) => glob.test(path)))
    .map((path) => [cleanPath(`${to}/${base === "." ? path : path.slice(base.length)}`), path]);
}

function viewOf(repository: Artifact, paths: string[], inner: (path: string) => string): Artifact {
  return {
    ...indexOf(paths),
    origin: (path) => repository.origin(inner(path)),
    read: (path) => repository.read(inner(path)),
    text: (path) => repository.text(inner(path)),
    documents: (path) => repository.documents(inner(path)),
  };
}

/** One folder, as if it were the whole repository. */
export function folderArtifact(repository: Artifact, top: string): Artifact {
  if (top === ".") return repository;
  const paths = filesBelow(repository, top).map((path) => path.slice(top.length + 1));
  return viewOf(repository, paths, (path) => posix.join(top, path));
}

/** A generated folder at its place in the larger repository. */
export function mountedArtifact(repository: Artifact, folder: string): Artifact {
  const paths = repository.paths.map((path) => `${folder}/${path}`);
  const view = viewOf(repository, paths, (path) => posix.relative(folder, path) || ".");
  return { ...view, isUnseen: (path) => !isBelow(path, folder) };
}

/** What an ArtifactGenerator's `copy` steps make of the repository. */
export function copiedArtifact(repository: Artifact, copies: unknown[]): Artifact {
  const copied = copies.flatMap((copy) => copiesOf(repository, copy));
  const origins = new Map(copied.map(([to, from]) => [cleanPath(to), from]));
  return viewOf(repository, [...origins.keys()].sort(byText), (path) => origins.get(path) ?? path);
}
