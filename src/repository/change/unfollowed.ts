// The changed files that no cluster leads to, which a comparison of the clusters cannot tell of.
import { posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { dig, textAt } from "../../base/data";
import { InputError } from "../../base/located";
import { isBelow } from "../../base/tree";
import { CONFIG_FILES } from "../../model/config/find";
import { isYaml, type Artifact } from "../flux/artifact";
import { inputsOf, isKustomizationFile } from "../flux/inputs";
import type { FluxCluster } from "../flux/model";
import { isAppliedByHand } from "../../model/layout/annotations";
import { hidesObjects } from "../flux/problems";
import { isTerraformFile } from "../terraform";
import type { ClusterComparison, Comparison } from "./cluster";
import type { Omission } from "./model";

/** These belong to other tools. */
const isElsewhere = (path: string): boolean =>
  /(^|\/)(\.github|\.gitops|\.vscode|\.devcontainer|node_modules)\/|(^|\/)\.[^/]*$/.test(path) ||
  CONFIG_FILES.includes(path) ||
  isTerraformFile(path);

function listInputs({ kustomizations, releases }: FluxCluster): string[] {
  return [
    ...kustomizations.flatMap(({ files }) => files),
    ...releases.flatMap(({ chart, chartFiles, valuesFiles }) =>
      chart?.type === "local" && chartFiles
        ? [chart.path, ...valuesFiles.map((path) => chartFiles.artifact.origin(path))]
        : [],
    ),
  ];
}

/** A script, a dashboard or an `.env` file is a part of a cluster only by being listed. */
function listGeneratorInputs(artifact: Artifact): string[] {
  return artifact.paths
    .filter((path) => isKustomizationFile(path) && artifact.text(path).includes("Generator"))
    .flatMap((path) => [...inputsOf(artifact, { folder: posix.dirname(path) }).files])
    .filter((path) => !isYaml(path) && !isKustomizationFile(path));
}

/** A submodule may hold Terraform, and is read only for a source that asks for it. */
export function listUnfollowedSubmodules({ sides }: Comparison, parts: ClusterComparison[]): Omission[] {
  const objects = parts.flatMap(({ clusters }) => clusters.flatMap((cluster) => cluster?.objects ?? []));
  if (objects.some(({ value }) => dig(value, "spec", "recurseSubmodules") === true)) return [];
  const [before = [], after = []] = sides.map((side) => side.files().submodules);
  const reason = "this submodule is at another commit, whose files are not compared";
  return after
    .filter(({ path, commit }) => before.some((old) => old.path === path && old.commit !== commit))
    .map(({ path }) => ({ name: path, reason, code: "not-reached" }));
}

export function listUnfollowedFiles({ sides, edits }: Comparison, parts: ClusterComparison[]): Omission[] {
  const clusters = parts.flatMap((part) => part.clusters).filter((cluster) => cluster !== undefined);
  const inputs = new Set(clusters.flatMap(listInputs));
  const isFollowed = (path: string): boolean =>
    inputs.has(path) || (edits.isInChart(path) && [...inputs].some((input) => isBelow(path, input)));
  const gaps = parts.flatMap(({ name, clusters: [old, now] }) =>
    ((now ?? old)?.problems ?? [])
      .filter(
        (problem) =>
          hidesObjects(problem) && (!problem.name.startsWith("HelmRelease/") || problem.kind === "variable-path"),
      )
      .map((problem) => ({ cluster: name, problem })),
  );
  const { paths, clusters: chosen } = sides[1].run;
  // In a run on some of the clusters, a file may well be another's.
  const isInScope = (path: string): boolean =>
    paths.length + chosen.length === 0 || gaps.length > 0 || clusters.some(({ root }) => isBelow(path, root));

  function changesManifest(path: string): boolean {
    const files = sides.map((side) => side.files());
    const parsed = files.map((side) => side.documents(path));
    const values = parsed.map((documents) =>
      documents instanceof InputError ? undefined : documents.map(({ value }) => value),
    );
    if (!values.includes(undefined) && isDeepStrictEqual(values[0], values[1])) return false;
    if (edits.isInChart(path) || /(^|\/)kustomization(\.ya?ml)?$/i.test(path)) return true;
    // What was not read may take any YAML file as its input.
    if (gaps.length > 0 && isYaml(path)) return true;
    return values.some((list, side) =>
      list
        ? list.some((value) => textAt(value, "apiVersion") && textAt(value, "kind"))
        : /\bapiVersion\b/.test(files[side]?.text(path) ?? ""),
    );
  }

  const isData = (path: string): boolean => isYaml(path) || path.endsWith(".json");
  const mayBeManifest = (path: string): boolean =>
    (isData(path) || edits.isInChart(path)) && !isElsewhere(path) && !path.endsWith(".md");
  const listed = new Set(gaps.length > 0 ? listGeneratorInputs(sides[1].files()) : []);
  const files = edits
    .findChanged((path) => listed.has(path) || mayBeManifest(path))
    .filter((path) => !isFollowed(path) && isInScope(path))
    .filter((path) => listed.has(path) || !isData(path) || changesManifest(path));
  if (files.length === 0) return [];
  const reason =
    gaps.length > 0
      ? "it changed, and nothing that could be read leads to it"
      : "it changed, but no Flux Kustomization or release that was found includes it";
  const isOutsideFlux = (path: string): boolean =>
    sides.every((side) => {
      if (!side.run.tree.read(path)) return true;
      const documents = side.files().documents(path);
      return (
        !(documents instanceof InputError) &&
        documents.length > 0 &&
        documents.every(({ value }) => isAppliedByHand(value))
      );
    });
  return [
    ...files.map((name) =>
      isYaml(name) && gaps.length === 0 && isOutsideFlux(name)
        ? { name, reason: "it changed, and is applied by hand", code: "applied-by-hand" }
        : { name, reason, code: "not-reached" },
    ),
    ...gaps.map(({ cluster, problem: { name, kind, file, line, column, message } }) => ({
      name: `${cluster}: ${name}`,
      reason: `${file}:${line}:${column} ${message}`,
      code: kind,
    })),
  ];
}
