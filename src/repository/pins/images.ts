// The container images in a document: in workloads, in Helm values and in kustomize's `images`.
import { dig, isRecord, textAt, type KeyPath } from "../../base/data";
import { InputError, orInputError } from "../../base/located";
import { parseVersion, type Version } from "../../base/versions";
import { ociChart } from "../../remote/registry";
import { findSlot, findTyped, type Slot, type Typed } from "../declared/kustomize/typed";
import { isUnmovable, skipAs, sliceSlot, type PinSource } from "./pin";
import type { Reading } from "./reading";
import { explainUneditable, explainUnresolved, readExactVersion } from "./slots";

/** The fields that make up one image. */
export interface ImageFields {
  /** Undefined where only the chart knows it. */
  name: string | undefined;
  /** The tag, or with `isWhole` a reference such as `nginx:1.27`. */
  path: KeyPath;
  isWhole: boolean;
  digest?: KeyPath;
  /** For an entry of kustomize's `images`: the name that it replaces. */
  replaces?: string;
}

export const MENTIONS_IMAGE = /image(s|name)?"?:|\/image\b/i;

const REFERENCE = /^(?:[\w.-]+:\d+\/)?[\w.-]+(?:\/[\w.-]+)*(?::\w[\w.-]*)?(?:@sha256:\w+)?$/;
const IMAGE_KEY = /image(name)?$/i;

/** A URL or a sentence under `image` is something else. */
const mayBeImage = (text: string): boolean => REFERENCE.test(text) || (/[{}]/.test(text) && !text.includes("://"));
const cutTag = (reference: string): string => reference.replace(/(:\w[\w.-]*|:\$\{[^}]*\})?(@[^@/]*)?$/, "");
const isScalar = (value: unknown): boolean => (typeof value === "string" && value !== "") || typeof value === "number";

/** Reads a map that names one image in several fields. */
function findSplitImage(map: Record<string, unknown>, path: KeyPath): ImageFields | undefined {
  const findKey = (...keys: string[]): string | undefined => keys.find((key) => isScalar(map[key]));
  const findText = (...keys: string[]): string | undefined => textAt(map, findKey(...keys) ?? "");
  const digestKey = findKey("digest", "sha");
  const digest = digestKey === undefined ? undefined : [...path, digestKey];
  if (path.at(-2) === "images" && findKey("name") && !findKey("repository", "tag")) {
    const key = findKey("newTag", "digest", "newName");
    const fields = { name: cutTag(findText("newName", "name") ?? ""), replaces: findText("name") };
    return key
      ? { ...fields, path: [...path, key], isWhole: key === "newName", digest: key === "newTag" ? digest : undefined }
      : undefined;
  }
  const isImageMap = path.slice(-2).some((key) => /image/i.test(String(key))) || "pullPolicy" in map;
  const isNamedImage = /image$/i.test(String(path.at(-1)));
  const repository =
    findText("image") ?? (isImageMap ? findText("repository", "repo", ...(isNamedImage ? ["name"] : [])) : undefined);
  if (repository === undefined ? !isNamedImage : !mayBeImage(repository)) return undefined;
  const registry = findText("registry");
  const name = repository && (registry ? `${registry}/` : "") + cutTag(repository);
  // An empty tag leaves the choice to the chart.
  if (repository && (cutTag(repository) !== repository || (map.tag === "" && !digest))) {
    const key = findKey("image", "repository", "repo", "name") ?? "";
    return { name, path: [...path, key], isWhole: true };
  }
  const tag = findKey("tag", "imageTag", ...(isImageMap ? ["version"] : [])) ?? (name && digestKey);
  return tag
    ? { name, path: [...path, tag], isWhole: false, digest: tag === digestKey ? undefined : digest }
    : undefined;
}

export function listImageFields(value: unknown, path: KeyPath = []): ImageFields[] {
  if (Array.isArray(value)) return value.flatMap((item, index) => listImageFields(item, [...path, index]));
  if (!isRecord(value)) return [];
  const split = findSplitImage(value, path);
  const found = split ? [split] : [];
  for (const [key, item] of Object.entries(value)) {
    if (typeof item === "object") found.push(...listImageFields(item, [...path, key]));
    if (typeof item !== "string" || (split && key === "image")) continue;
    // A JSON patch names the field in its `path`, and an image volume has a `reference`.
    const field = key === "value" ? textAt(value, "path") : key === "reference" ? String(path.at(-1)) : key;
    if (field && IMAGE_KEY.test(field) && mayBeImage(item))
      found.push({ name: cutTag(item), path: [...path, key], isWhole: true });
  }
  return found;
}

/** The strings that hold YAML with an image in it: patches, and files such as a ConfigMap's `values.yaml`. */
export function listInnerPaths(value: unknown, path: KeyPath = []): KeyPath[] {
  if (typeof value === "string")
    return /^patch$|\.ya?ml$/.test(String(path.at(-1))) && MENTIONS_IMAGE.test(value) ? [path] : [];
  const entries = Array.isArray(value) ? [...value.entries()] : isRecord(value) ? Object.entries(value) : [];
  return entries.flatMap(([key, item]) => listInnerPaths(item, [...path, key]));
}

export function readInnerDocuments(typed: Typed, path: KeyPath): Typed[] {
  const found = findTyped(typed, ...path);
  const text = found?.value;
  const documents = typeof text === "string" ? orInputError(() => found?.places?.inner(found.path, text)) : [];
  return documents instanceof InputError ? [] : (documents ?? []);
}

function locateImage(name: string): Pick<PinSource, "repository" | "name"> {
  const hasHost = /^([^/]*[.:][^/]*|localhost)\//.test(name);
  const { repository, name: last } = ociChart(`oci://${hasHost ? "" : "docker.io/"}${name}`);
  return { repository, name: last };
}

/** Stands for the version of a tag such as `latest`, of which only the digest can move. */
const floatVersion = (text: string): Version => ({ ...(parseVersion("0.0.0") as Version), text });

function readTag(name: string | undefined, tag: Slot, digest: Slot | undefined): Reading["outcome"] {
  const unresolved = explainUnresolved("image's name", name ?? "") ?? explainUnresolved("digest", digest?.text ?? "");
  if (unresolved) return unresolved;
  if (/^(sha256:)?[\da-f]{64}$/.test(tag.text) || (digest && !tag.text))
    return skipAs("not-a-version", "it is pinned by digest alone");
  if (!tag.text) return skipAs("unpinned", "it names no tag");
  if (!name) return skipAs("no-source", "only the chart knows which image this tag is of");
  const exact = readExactVersion(tag, "tag");
  const isFloating = digest !== undefined && isUnmovable(exact) && exact.code === "not-a-version";
  const read = isFloating ? (explainUneditable("tag", tag) ?? { version: floatVersion(tag.text), slot: tag }) : exact;
  if (isUnmovable(read)) return read;
  const source: PinSource = { type: "image", ...locateImage(name), scheme: "tag", shape: read.version.shape };
  return (digest && explainUneditable("digest", digest)) ?? { ...read, source, digest };
}

export function readImage(typed: Typed, { name, path, isWhole, digest: digestPath }: ImageFields): Reading | undefined {
  const at = findSlot(typed, ...path);
  if (!at) return undefined;
  const end = at.text.includes("@") ? at.text.lastIndexOf("@") : at.text.length;
  const tag = sliceSlot(at, isWhole ? Math.min(cutTag(at.text).length + 1, end) : 0, end);
  const digest = end < at.text.length ? sliceSlot(at, end + 1) : digestPath && findSlot(typed, ...digestPath);
  const isSubstituted = isWhole && !tag.text && dig(typed.value, ...path) !== at.text;
  const outcome = (isSubstituted ? explainUnresolved("image", at.text) : undefined) ?? readTag(name, tag, digest);
  return { type: "image", name: name && REFERENCE.test(name) ? name : "image", at, outcome };
}
