import { posix } from "node:path";
import type { FluxCluster } from "../../repository/flux/model";
import { readText, type Tree } from "../../base/tree";
import { listAt, textAt } from "../../base/data";
import type { SkimmedDocument } from "../../base/yaml-skim";
import { documentsOf, isIndex, resolved } from "../subject/files";
import { isAppliedByHand } from "../../model/layout/annotations";
import type { Report } from "../subject/rule";
import { hasFailedBuild } from "../subject/unread";

const isWithin = (path: string, folder: string): boolean => path === folder || path.startsWith(`${folder}/`);

/** Entries that someone commented out of a kustomization.yaml are off on purpose. */
function commentedOut(tree: Tree, index: string): string[] {
  const entries = (readText(tree, index) ?? "").matchAll(/^[ \t]*#[ \t#]*- +["']?([\w./-]+)["']?[ \t]*(?:#.*)?$/gm);
  return [...entries].map(([, entry = ""]) => resolved(posix.dirname(index), entry));
}

interface Stray {
  path: string;
  document: SkimmedDocument;
  /** What would come with it, were it included. */
  reach: string[];
}

function strayAt(tree: Tree, path: string): Stray[] {
  const documents = documentsOf(tree, path);
  const isObject = ({ value }: SkimmedDocument): boolean =>
    [["apiVersion"], ["kind"], ["metadata", "name"]].every((key) => textAt(value, ...key)) && !isAppliedByHand(value);
  const document = isIndex(path) ? documents[0] : documents.find(isObject);
  if (!document) return [];
  const folder = posix.dirname(path);
  const listed = ["resources", "components"].flatMap((key) => listAt(document.value, key)).map(String);
  const reach = isIndex(path)
    ? [folder, ...listed.map((entry) => resolved(folder, entry))]
    : documents.flatMap(({ value }) =>
        textAt(value, "kind") === "Kustomization" ? resolved(textAt(value, "spec", "path") ?? path) : [],
      );
  return [{ path, document, reach }];
}

const brings = (one: Stray, other: Stray): boolean => one.reach.some((folder) => isWithin(other.path, folder));

/** `partial`: some roots were not read, and their files must not count as unused. */
export function unusedManifests(tree: Tree, clusters: FluxCluster[], partial: boolean, report: Report): void {
  const builds = clusters.flatMap(({ kustomizations }) => kustomizations);
  const used = new Set(builds.flatMap(({ files }) => files));
  const indexes = [...used].filter(isIndex);
  const failed = builds.flatMap(({ state, path }) => (state === "failed" ? path : []));
  const charts = tree.paths().flatMap((path) => (posix.basename(path) === "Chart.yaml" ? posix.dirname(path) : []));
  const narrow = partial || clusters.some(hasFailedBuild);
  const areaOf = (path: string): string =>
    narrow || !path.includes("/") ? posix.dirname(path) : (path.split("/")[0] ?? "");
  const areas = new Set((narrow ? indexes : [...used]).map(areaOf));
  const strays = tree
    .paths()
    .filter((path) => /\.ya?ml$/.test(path) && !used.has(path) && areas.has(areaOf(path)) && !/(^|\/)\./.test(path))
    .filter((path) => ![...failed, ...charts].some((folder) => isWithin(path, folder)))
    .flatMap((path) => strayAt(tree, path));
  if (strays.length === 0) return;
  const off = indexes.flatMap((index) => commentedOut(tree, index));
  for (const stray of strays) {
    const { path, document } = stray;
    // Only the top of an unused branch is reported. Of two that bring each other, that is the Flux Kustomization.
    const brought = strays.some(
      (other) => other !== stray && brings(other, stray) && (isIndex(path) || !brings(stray, other)),
    );
    if (brought || off.some((entry) => isWithin(path, entry)) || textAt(document.value, "kind") === "Component")
      continue;
    const what = isIndex(path)
      ? "this folder"
      : `${textAt(document.value, "kind")} ${textAt(document.value, "metadata", "name")}`;
    const fix = "List it in a kustomization.yaml that Flux builds, or delete it.";
    report.find("manifest-unused", document.at([]), `nothing includes ${what}, so Flux never applies it`, fix);
  }
}
