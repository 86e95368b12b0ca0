import { unique } from "../../base/data";
import { cleanPath, listFoldersAbove, type Artifact } from "./artifact";

const PATH = /\bpath["']?\s*:\s*["']?([^\s"',}]+)/g;

/**
 * The folder that `spec.path` starts at: the top of the repository, unless some folder is published as a repository of
 * its own. `files` are those that declare Flux Kustomizations.
 */
export function sourceTopOf(repository: Artifact, files: string[]): string {
  const pathsIn = (file: string): string[] =>
    [...repository.text(file).matchAll(PATH)].map(([, path = ""]) => cleanPath(path)).filter((path) => path !== ".");
  // The paths of a generated artifact say nothing about the repository's.
  const startsAtTop = (file: string): boolean =>
    pathsIn(file).some((path) => repository.entries(path)) || repository.text(file).includes("ExternalArtifact");
  if (repository.entries(".gitops") || files.some(startsAtTop)) return ".";
  const paths = unique(files.flatMap(pathsIn));
  const foundIn = (top: string): number => paths.filter((path) => repository.entries(`${top}/${path}`)).length;
  // Paths that start at the file's own folder are a common mistake, and Flux would fail on them.
  const tops = unique(files.flatMap((file) => listFoldersAbove(file).slice(1, -1)));
  return (
    tops.filter((top) => foundIn(top) > Math.max(1, paths.length / 2)).sort((a, b) => foundIn(b) - foundIn(a))[0] ?? "."
  );
}
