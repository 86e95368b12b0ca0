// The images outside HelmReleases. No object is built for their kinds, so they are read file by file.
import { posix } from "node:path";
import { dig, textAt, type KeyPath } from "../../base/data";
import { InputError, orInputError, type Position } from "../../base/located";
import { memoize } from "../../base/once";
import { cutPieces, readPiece, type Piece } from "../declared/kustomize/documents";
import { peekKind } from "../declared/kustomize/files";
import type { Typed } from "../declared/kustomize/typed";
import type { Artifact } from "../flux/artifact";
import { inputsOf, isKustomizationFile } from "../flux/inputs";
import {
  listImageFields,
  listInnerPaths,
  MENTIONS_IMAGE,
  readImage,
  readInnerDocuments,
  type ImageFields,
} from "./images";
import { isUnmovable, skipAs, type Unmovable } from "./pin";
import type { BatchInputs } from "./placements";
import type { Reading } from "./reading";

export interface FileReading extends Reading {
  users: string[];
  /** The name by which kustomize's `images` can replace it. */
  replacedAs?: string;
}

/** The images of a HelmRelease are read from the built object. */
const mayHoldImages = ({ text }: Piece): boolean =>
  MENTIONS_IMAGE.test(text) && !["HelmRelease", "CustomResourceDefinition", "Secret"].includes(peekKind(text) ?? "");

/** Names the images in text that is not YAML, such as a template. */
export function listUnreadImages(file: string, { text, linesBefore }: Piece, reason: string): FileReading[] {
  return text.split("\n").flatMap((line, index) => {
    const written = /^[\s-]*(?:image|repository): *["']?([^\s"'#]+)/.exec(line)?.[1];
    if (!written || written.includes("://")) return [];
    const name = /^\w[\w./-]*/.exec(written)?.[0] ?? "image";
    const at = { file, line: linesBefore + index + 1, column: 1 };
    return { type: "image", name, at, users: [name], outcome: skipAs("unreadable", reason) };
  });
}

const isContainer = (path: KeyPath): boolean => /^(initC|c)ontainers$/.test(String(path.at(-3)));

function readDocument(typed: Typed, user: string | undefined): FileReading[] {
  const own = listImageFields(typed.value).flatMap((fields) => {
    // An entry that only renames an image holds no version.
    const reading =
      fields.replaces && fields.isWhole && dig(typed.value, ...fields.path) === fields.name
        ? undefined
        : readImage(typed, fields);
    const replacedAs = fields.replaces || isContainer(fields.path) ? fields.name : undefined;
    return reading ? { ...reading, users: [user ?? reading.name], replacedAs } : [];
  });
  return [
    ...own,
    ...listInnerPaths(typed.value)
      .flatMap((path) => readInnerDocuments(typed, path))
      .flatMap((inner) => readDocument(inner, user)),
  ];
}

export function readFileImages(file: string, pieces: Piece[]): FileReading[] {
  return pieces.flatMap((piece) => {
    const documents = orInputError(() => readPiece(file, piece));
    if (documents instanceof InputError)
      return listUnreadImages(file, piece, "the file is a template, or is not valid YAML");
    return documents.flatMap((typed) => readDocument(typed, textAt(typed.value, "metadata", "name")));
  });
}

export const listImagePieces = (text: string): Piece[] =>
  MENTIONS_IMAGE.test(text) ? cutPieces(text).filter(mayHoldImages) : [];

interface Replacement extends ImageFields {
  at: Position;
  /** Whether it applies to the objects of a file in the same batch. */
  reaches(file: string): boolean;
}

/** Says why a batch does not run an image as it is written, if kustomize's `images` replaces it there. */
export function createReplacementFinder(
  artifact: Artifact,
): (image: FileReading, inputs: BatchInputs) => Unmovable | undefined {
  const listEntries = (images: unknown): ImageFields[] =>
    listImageFields({ images }).filter(({ replaces }) => replaces);
  const readKustomization = memoize((file): Replacement[] => {
    const documents = artifact.text(file).includes("images") ? artifact.documents(file) : [];
    const [document] = documents instanceof InputError ? [] : documents;
    if (!document) return [];
    const inner = inputsOf(artifact, { folder: posix.dirname(file) }).files;
    // A component works on all that its parent builds.
    const reaches = (other: string): boolean =>
      other !== file && (inner.has(other) || textAt(document.value, "kind") === "Component");
    return listEntries(dig(document.value, "images")).map((entry) => ({
      ...entry,
      at: document.at(entry.path),
      reaches,
    }));
  });
  const byBatch = new WeakMap<BatchInputs, Replacement[]>();
  function listReplacements({ files, object }: BatchInputs): Replacement[] {
    const inFlux = object
      ? listEntries(dig(object.value, "spec", "images")).map((entry): Replacement => {
          return { ...entry, at: object.at(["spec", ...entry.path]), reaches: (file) => file !== object.file };
        })
      : [];
    return [...files.filter(isKustomizationFile).flatMap((file) => readKustomization(file)), ...inFlux];
  }

  return ({ replacedAs, at, outcome }, inputs) => {
    if (!replacedAs || isUnmovable(outcome)) return undefined;
    const replacements = byBatch.get(inputs) ?? listReplacements(inputs);
    byBatch.set(inputs, replacements);
    const found = replacements.find((one) => one.replaces === replacedAs && one.reaches(at.file));
    return found && skipAs("not-applied", `no cluster runs this image: ${found.at.file}:${found.at.line} replaces it`);
  };
}
