// Reads the manifests of the kinds that decide what runs, and passes over all others unparsed.
import { textAt } from "../../../base/data";
import { InputError, orInputError } from "../../../base/located";
import { oncePerKey } from "../../../base/once";
import type { Artifact } from "../../flux/artifact";
import { groupOf } from "../../flux/object";
import { cutPieces, readPiece, type Piece } from "./documents";
import { createManifest, type Manifest } from "./manifest";
import { findTyped, listItems, type Typed } from "./typed";

const OTHER_KINDS = new Set([
  "/ConfigMap",
  "/Secret",
  "karpenter.sh/NodePool",
  "karpenter.k8s.aws/EC2NodeClass",
  "fluxcd.controlplane.io/FluxInstance",
]);

export function isModelled({ apiVersion, kind }: Pick<Manifest, "apiVersion" | "kind">): boolean {
  const group = groupOf(apiVersion);
  return group.endsWith(".fluxcd.io") || OTHER_KINDS.has(`${group}/${kind}`);
}

const MENTIONS_MODELLED = /\.fluxcd\.io\/|karpenter\.|\b(?:ConfigMap|Secret|FluxInstance)\b/;

/** The kind at the top of a document in block style. */
export const peekKind = (text: string): string | undefined => /^kind: *["']?(\w+)["']?\s*(?:#|$)/m.exec(text)?.[1];

function mayHoldModelled(text: string): boolean {
  const kind = peekKind(text);
  const apiVersion = /^apiVersion: *["']?([\w./-]+)["']?\s*(?:#|$)/m.exec(text)?.[1];
  return kind && apiVersion && !kind.endsWith("List") ? isModelled({ apiVersion, kind }) : MENTIONS_MODELLED.test(text);
}

export function unwrapLists(typed: Typed): Typed[] {
  const isList = textAt(typed.value, "kind")?.endsWith("List");
  return isList ? listItems(findTyped(typed, "items")).flatMap(unwrapLists) : [typed];
}

export interface FileContent {
  documents: Typed[];
  /** The parts that are not YAML. The error's lines count from the start of the piece. */
  broken: { piece: Piece; error: InputError }[];
}

export interface ManifestFiles {
  readManifests(artifact: Artifact, path: string): Pick<FileContent, "broken"> & { manifests: Manifest[] };
  /** Every document, whatever its kind. */
  readDocuments(artifact: Artifact, path: string): FileContent;
}

function readContent(file: string, text: string, isWanted: (text: string) => boolean): FileContent {
  const content: FileContent = { documents: [], broken: [] };
  for (const piece of cutPieces(text).filter((one) => isWanted(one.text))) {
    const read = orInputError(() => readPiece(file, piece));
    if (read instanceof InputError) content.broken.push({ piece, error: read });
    else content.documents.push(...read.filter(({ value }) => value !== null));
  }
  return content;
}

/** Each file of one repository is parsed once, however many clusters read it. */
export function openManifestFiles(): ManifestFiles {
  const manifests = oncePerKey<ReturnType<ManifestFiles["readManifests"]>>();
  const contents = oncePerKey<FileContent>();
  return {
    readManifests(artifact, path) {
      const file = artifact.origin(path);
      return manifests(file, () => {
        const { documents, broken } = readContent(file, artifact.text(path), mayHoldModelled);
        const all = documents.flatMap(unwrapLists).map((typed) => createManifest(file, typed));
        return { manifests: all.filter(isModelled), broken };
      });
    },
    readDocuments(artifact, path) {
      const file = artifact.origin(path);
      return contents(file, () => readContent(file, artifact.text(path), () => true));
    },
  };
}
