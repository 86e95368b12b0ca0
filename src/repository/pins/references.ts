// Finds the source that a release names.
import { lazy } from "../../base/once";
import { peekKind } from "../declared/kustomize/files";
import { findDoubt, listIdentities, type Manifest } from "../declared/kustomize/manifest";
import { findSlot, findTyped, locateTyped, type Typed } from "../declared/kustomize/typed";
import { listFoldersAbove } from "../flux/artifact";
import { SourceReference } from "../flux/schema";
import { skipAs, type Unmovable } from "./pin";
import type { Placement } from "./placements";
import { explainUnresolved } from "./slots";
import type { UnreadPart } from "./unread";

export interface SourceName {
  kind: string;
  name: string;
  /** Undefined when the files do not say. */
  namespace: string | undefined;
}

/** The objects that a reference may mean: the nearest ones, one of each that differs. Else why there is none. */
export type FindSource = (from: Placement, source: SourceName) => [Manifest, ...Manifest[]] | Unmovable;

export const showSource = ({ kind, namespace, name }: SourceName): string =>
  `${kind} ${namespace ? `${namespace}/` : ""}${name}`;

const ifKnown = (namespace: string | undefined): string | undefined =>
  namespace?.includes("$") ? undefined : namespace;

function findNamespace(manifest: Manifest): string | undefined {
  return findDoubt(manifest, ["metadata", "namespace"]) ? undefined : ifKnown(manifest.namespace);
}

export function readSourceName(from: Manifest, reference: Typed | undefined): SourceName {
  const { kind = "HelmRepository", name = "", namespace } = SourceReference.parse(reference?.value);
  return { kind, name, namespace: namespace ? ifKnown(namespace) : findNamespace(from) };
}

function explainMissing(source: SourceName, unread: UnreadPart[]): Unmovable {
  const { kind, name } = source;
  if (!name) return skipAs("no-source", "it names no source");
  const part = unread.find(({ text }) => peekKind(text) === kind && text.includes(name));
  if (part) return skipAs("unreadable", `${showSource(source)} may be in ${part.at.file}, but ${part.reason}`);
  return (
    explainUnresolved("source's name", name) ?? skipAs("no-source", `${showSource(source)} is not in this repository`)
  );
}

function listScopes({ manifest, batch }: Placement): string[] {
  return [
    `batch ${batch.id}`,
    `root ${batch.root}`,
    ...listFoldersAbove(manifest.file).map((folder) => `in ${folder}`),
  ];
}

/** Equal for every copy that overlays make of one manifest. */
export function identifyManifest({ typed, file }: Manifest): string {
  const at = locateTyped(typed, ["kind"]);
  return `${file}:${at?.line}:${at?.column}`;
}

export const readUrl = (typed: Typed): string | undefined =>
  findSlot(findTyped(typed, "spec", "url"))?.text.replace(/\/+$/, "");

const [ANY, UNKNOWN] = ["*", "?"];

function indexSources(placed: Placement[]): Map<string, Map<string, Manifest>> {
  const index = new Map<string, Map<string, Manifest>>();
  for (const one of placed) {
    const { manifest } = one;
    if (!["HelmRepository", "OCIRepository", "HelmChart"].includes(manifest.kind)) continue;
    const identity = manifest.kind === "HelmRepository" ? (readUrl(manifest.typed) ?? "") : identifyManifest(manifest);
    for (const scope of listScopes(one)) {
      for (const { name } of listIdentities(manifest)) {
        for (const namespace of [findNamespace(manifest) ?? UNKNOWN, ANY]) {
          const key = `${manifest.kind} ${name} ${namespace} ${scope}`;
          index.set(key, (index.get(key) ?? new Map<string, Manifest>()).set(identity, manifest));
        }
      }
    }
  }
  return index;
}

/** A release that its own cluster gives no source, such as a loose one, takes the nearest in the repository. */
export function createSourceFinder(placed: Placement[], unread: UnreadPart[]): FindSource {
  const index = lazy(() => indexSources(placed));
  return (from, source) => {
    const { kind, name, namespace } = source;
    const own = namespace === undefined ? undefined : from.batch.find({ kind, name, namespace });
    if (own && !findDoubt(own, ["metadata", "name"], ["metadata", "namespace"])) return [own];
    for (const scope of listScopes(from)) {
      for (const wanted of namespace ? [namespace, UNKNOWN] : [UNKNOWN, ANY]) {
        const [nearest, ...rivals] = index().get(`${kind} ${name} ${wanted} ${scope}`)?.values() ?? [];
        if (nearest) return [nearest, ...rivals];
      }
    }
    return explainMissing(source, unread);
  };
}
