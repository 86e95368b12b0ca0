// The artifacts that an ArtifactGenerator puts together from other sources.
import { posix } from "node:path";
import { unique } from "../../base/data";
import { isBelow } from "../../base/tree";
import { cleanPath, composeArtifact, filesBelow, listFoldersAbove } from "./artifact";
import type { Artifact, BorrowedFiles } from "./artifact";
import type { GeneratorSpec } from "./schema";
import { globSource, literal } from "./sourceignore";

export type Copy = GeneratorSpec["artifacts"][number]["copy"][number];

/** Splits `@alias/path`. */
export function splitAlias(text = ""): [alias: string, path: string] {
  const [, alias = "", path = ""] = /^@([^/]*)\/?(.*)$/s.exec(text) ?? [];
  return [alias, path];
}

/** The folder that a glob or a `pathPattern` starts in. */
export const findFixedPart = (pattern: string): string => cleanPath(pattern.replace(/[^/]*[*?[{].*$/s, ""));

const PLACEHOLDER = /\{(\w+)\}/g;

/** The values of the placeholders, for each folder that fits a `pathPattern`. */
function matchFolders(source: Artifact, pattern: string): Map<string, string>[] {
  const pieces = pattern.split(PLACEHOLDER);
  const names = pieces.filter((_, index) => index % 2 === 1);
  const wanted = new RegExp(`^${pieces.map((piece, index) => (index % 2 ? "([^/]+)" : literal(piece))).join("")}$`);
  return unique(filesBelow(source, findFixedPart(pattern)).flatMap(listFoldersAbove)).flatMap((folder) => {
    const match = folder === "." ? null : wanted.exec(folder);
    return match ? [new Map(names.map((name, index) => [name, match[index + 1] ?? ""]))] : [];
  });
}

/** Whether a generator may make an artifact of this name, before its source is looked at. */
export function mayGenerate({ artifacts, pathPattern }: GeneratorSpec, name: string): boolean {
  const compile = (template: string): RegExp =>
    new RegExp(
      `^${template
        .split(/\{\w+\}/)
        .map(literal)
        .join(".+")}$`,
    );
  return artifacts.some((one) => (pathPattern ? compile(one.name ?? "").test(name) : one.name === name));
}

/** The steps that make an artifact. `matched` is the source that `pathPattern` names, when there is one. */
export function findCopies(spec: GeneratorSpec, name: string, matched: Artifact | undefined): Copy[] | undefined {
  const matches = matched ? matchFolders(matched, splitAlias(spec.pathPattern)[1]) : [new Map<string, string>()];
  for (const values of matches) {
    const fill = (text = "", change = (value: string): string => value): string =>
      text.replace(PLACEHOLDER, (whole, key: string) => change(values.get(key) ?? whole));
    const artifact = spec.artifacts.find((one) => fill(one.name, (value) => value.toLowerCase()) === name);
    if (artifact) return artifact.copy.map((copy) => ({ ...copy, from: fill(copy.from), to: fill(copy.to) }));
  }
  return undefined;
}

function listCopied(artifact: Artifact, copy: Copy): [to: string, from: string][] {
  const [[, from], [, to]] = [splitAlias(copy.from), splitAlias(copy.to)];
  const source = cleanPath(from);
  if (artifact.isFile(source)) return [[/(^|\/)$/.test(to) ? to + posix.basename(source) : to, source]];
  const isFolder = artifact.entries(source) !== undefined;
  // As with cp: a folder lands inside the target, and a glob's matches land there without its fixed part.
  const base = isFolder ? posix.dirname(source) : findFixedPart(from);
  const wanted = new RegExp(`^${globSource(isFolder ? posix.join(source, "**") : source)}$`);
  const excluded = copy.exclude.map((glob) => new RegExp(`(?:^|/)${globSource(glob)}$`));
  return filesBelow(artifact, base)
    .filter((path) => wanted.test(path) && !excluded.some((glob) => glob.test(path)))
    .map((path) => [`${to}/${base === "." ? path : path.slice(base.length)}`, path]);
}

export function copyArtifact(steps: [Artifact, Copy][], repository: Artifact): Artifact {
  const files: BorrowedFiles = new Map();
  for (const [source, copy] of steps)
    for (const [to, from] of listCopied(source, copy)) files.set(cleanPath(to), [source, from]);
  const gaps = steps.flatMap(([source, copy]) => {
    const from = findFixedPart(splitAlias(copy.from)[1]);
    const met = source.gaps?.filter(({ folder }) => isBelow(folder, from) || isBelow(from, folder)) ?? [];
    return met.map((gap) => ({ ...gap, folder: cleanPath(splitAlias(copy.to)[1]) }));
  });
  const revision = JSON.stringify(steps.map(([source, copy]) => [source.revision, copy]));
  return { ...composeArtifact(files, repository), gaps, revision };
}
