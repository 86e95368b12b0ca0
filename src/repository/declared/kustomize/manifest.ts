// An object on its way through kustomize.
import { dig, textAt, type KeyPath } from "../../../base/data";
import type { Position } from "../../../base/located";
import type { PatchCandidate } from "../../flux/target";
import { makeUp, withTyped, type Typed } from "./typed";

/** Something that we do not model may have changed part of an object. */
export interface Doubt {
  /** The part in doubt; empty for the whole object. */
  path: string[];
  /** What may have changed it, such as "`replacements`". */
  cause: string;
  at: Position;
}

interface Identity {
  name: string;
  namespace: string | undefined;
}

export interface Manifest extends Identity {
  apiVersion: string;
  kind: string;
  typed: Typed;
  /** The repository's file that declares it. */
  file: string;
  /** What kustomize remembers it as, oldest first. */
  formerly: Identity[];
  /** What it held before each patch, oldest first. */
  unpatched: { typed: Typed; by: Position }[];
  doubts: Doubt[];
}

function readIdentity({ value }: Typed): Pick<Manifest, "apiVersion" | "kind" | "name" | "namespace"> {
  const name = dig(value, "metadata", "name");
  return {
    apiVersion: textAt(value, "apiVersion") ?? "",
    kind: textAt(value, "kind") ?? "",
    name: typeof name === "string" || typeof name === "number" ? String(name) : "",
    namespace: textAt(value, "metadata", "namespace") || undefined,
  };
}

export function createManifest(file: string, typed: Typed): Manifest {
  return { ...readIdentity(typed), typed, file, formerly: [], unpatched: [], doubts: [] };
}

export const withContent = (manifest: Manifest, typed: Typed): Manifest => ({
  ...manifest,
  ...readIdentity(typed),
  typed,
});

export function rememberIdentity(manifest: Manifest): Manifest {
  return { ...manifest, formerly: [...manifest.formerly, { name: manifest.name, namespace: manifest.namespace }] };
}

export function withMetadata(manifest: Manifest, path: string[], value: string): Manifest {
  return withContent(manifest, withTyped(manifest.typed, ["metadata", ...path], makeUp(value)));
}

export const withDoubts = (manifest: Manifest, doubts: Doubt[]): Manifest =>
  doubts.length === 0 ? manifest : { ...manifest, doubts: [...manifest.doubts, ...doubts] };

/** The first doubt about one of these parts, about something in one, or about something around one. */
export function findDoubt({ doubts }: Manifest, ...paths: KeyPath[]): Doubt | undefined {
  return doubts.find((doubt) =>
    paths.some((path) => doubt.path.every((key, index) => index >= path.length || key === String(path[index]))),
  );
}

export const describeDoubt = ({ cause, at }: Doubt): string =>
  `${cause} at ${at.file}:${at.line} may change it, which only kustomize can tell`;

export const listIdentities = (manifest: Manifest): Identity[] => [...manifest.formerly, manifest];

/** Whether it ever had this name in this namespace. To kustomize, no namespace is the same as `default`. */
export function wasEverNamed(manifest: Manifest, { name, namespace = "default" }: Identity): boolean {
  return listIdentities(manifest).some((one) => one.name === name && (one.namespace ?? "default") === namespace);
}

export function asCandidate(manifest: Manifest): PatchCandidate {
  const { apiVersion, kind, typed } = manifest;
  const first = manifest.formerly[0] ?? manifest;
  return {
    apiVersion,
    kind,
    names: [first.name, manifest.name],
    namespaces: [first.namespace ?? "default", manifest.namespace ?? "default"],
    labels: dig(typed.value, "metadata", "labels"),
    annotations: dig(typed.value, "metadata", "annotations"),
  };
}
