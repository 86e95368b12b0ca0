// Reads the files that can hold a pin, or decide what one means, and keeps only those parts.
import { posix } from "node:path";
import { readText, type Tree } from "../../base/tree";
import { InputError, startOf, type Position } from "../../base/located";
import { dig, listAt, mapAt, textAt, textsAt } from "../../base/data";
import { checkSize, MANIFEST_LIMITS } from "../../base/yaml-limits";
import { KINDS, manifestsOf, patchDocuments, patchesOf, targetOf, type Manifest, type Patch } from "./manifest";
import { piecesOf, readersOf, type Piece, type Reader } from "./reader";

/** A kustomization.yaml. Paths are from the top of the repository. */
export interface Overlay {
  isComponent: boolean;
  resources: string[];
  components: string[];
  patches: Patch[];
  patchFiles: string[];
  namespace: string | undefined;
  namePrefix: string;
  nameSuffix: string;
  labels: Record<string, unknown>;
  annotations: Record<string, unknown>;
}

export interface Unread extends Position {
  name: string;
  reason: string;
}

export interface Scan {
  manifests: Map<string, Manifest[]>;
  /** By folder. */
  overlays: Map<string, Overlay>;
  /** What looks like a pin, in a file that is not a plain manifest. */
  unread: Unread[];
  /** Every such part of a file, pin or not: it may be the source that a release names. */
  unreadText: { file: string; text: string; reason: string }[];
}

const MANIFEST = /\.(ya?ml|json)$/i;
const TEMPLATE = /\.ya?ml\.(j2|jinja2?|tmpl|tpl|gotmpl|tftpl|ejs|template)$/;
const OVERLAY = /(^|\/)(kustomization\.ya?ml|Kustomization)$/;
const MENTIONS_KIND = /\b(HelmRe(lease|pository)|HelmChart|OCIRepository|EC2NodeClass)\b|kustomize\.toolkit\.fluxcd/;
const TOP_KIND = /^kind: *["']?(\w+)/m;
const PINNING_KIND = /^[ \t-]*"?kind"?: *["']?(HelmRelease|HelmChart|OCIRepository|EC2NodeClass)\b/m;
const PINNING_KEY = /\b(version|tag|semver|digest|alias|chart)"?:/;
const WRAPPERS = ["List", "ResourceSet"];
const PATCHES_FIELD = /chart|version|ref|url|path|namespace|patch|amiSelectorTerms/i;

export const isScanned = (path: string): boolean =>
  (MANIFEST.test(path) || TEMPLATE.test(path) || OVERLAY.test(path)) && !/^\.(gitops|github)\//.test(path);

export function* ancestors(path: string): Generator<string> {
  for (let here = path; here !== "." && here !== "/";) yield (here = posix.dirname(here));
}

export const joined = (folder: string, path: string): string => posix.join(folder, path, ".");

function unreadPin(file: string, piece: Piece, reason: string): Unread[] {
  const kind = PINNING_KIND.exec(piece.text);
  if (!kind || !PINNING_KEY.test(piece.text)) return [];
  const named =
    /\bchart"?: *["']?([\w.-]+)["']?\s/.exec(piece.text) ?? /oci:\/\/\S+\/([\w.-]+)["']?\s/.exec(piece.text);
  const line = piece.linesBefore + piece.text.slice(0, kind.index).split("\n").length;
  return [{ file, line, column: 1, name: named?.[1] ?? posix.basename(file).replace(/\..*/, ""), reason }];
}

function faultOf(error: unknown, piece: Piece): string {
  if (!(error instanceof InputError)) throw error;
  if (/\{\{|\{%|<%|^\s*%\{|: \{[A-Z_]+\}/m.test(piece.text)) return "the file is a template";
  const [fault] = error.errors;
  return `line ${(fault?.line ?? 1) + piece.linesBefore} cannot be read: ${fault?.message}`;
}

export function scanTree(tree: Tree, paths: string[]): Scan {
  const scan: Scan = { manifests: new Map(), overlays: new Map(), unread: [], unreadText: [] };
  const charts = new Set(paths.filter((path) => /(^|\/)Chart\.yaml$/.test(path)).map((path) => posix.dirname(path)));
  const inChart = (file: string): boolean =>
    [...ancestors(file)].some((up) => posix.basename(up) === "templates" && charts.has(posix.dirname(up)));

  function textOf(file: string): string {
    const size = tree.size(file) ?? 0;
    if (size <= MANIFEST_LIMITS.bytes) return readText(tree, file) ?? "";
    try {
      checkSize(file, size, MANIFEST_LIMITS);
    } catch (error) {
      const reason = (error as InputError).message;
      if (!file.endsWith(".json")) scan.unread.push({ ...startOf(file), name: posix.basename(file), reason });
    }
    return "";
  }

  function manifestsIn(file: string, piece: Piece): Manifest[] {
    const kind = TOP_KIND.exec(piece.text)?.[1];
    if ((kind && !KINDS.includes(kind) && !WRAPPERS.includes(kind)) || !MENTIONS_KIND.test(piece.text)) return [];
    const skip = (reason: string): Manifest[] => {
      scan.unread.push(...unreadPin(file, piece, reason));
      scan.unreadText.push({ file, text: piece.text, reason });
      return [];
    };
    if (TEMPLATE.test(file)) return skip("the file is a template");
    if (charts.size > 0 && inChart(file)) return skip("the file is a template in a Helm chart");
    if (kind === "ResourceSet") {
      const start = piece.text.search(/^ +resources(Template)?:/m);
      const linesBefore = piece.linesBefore + piece.text.slice(0, start).split("\n").length - 1;
      const templates = { ...piece, text: piece.text.slice(start), linesBefore };
      scan.unread.push(...unreadPin(file, templates, "it is a template in a ResourceSet"));
      return [];
    }
    try {
      return readersOf(file, piece).flatMap(manifestsOf);
    } catch (error) {
      return skip(faultOf(error, piece));
    }
  }

  const patchFiles = new Map<string, Reader[]>();
  function patchFile(file: string): Reader[] {
    const readers = patchFiles.get(file) ?? readableParts(file, PATCHES_FIELD);
    patchFiles.set(file, readers);
    return readers;
  }

  function readableParts(file: string, wanted: RegExp): Reader[] {
    return piecesOf(file.startsWith("../") ? "" : textOf(file)).flatMap((piece) => {
      try {
        return wanted.test(piece.text) ? readersOf(file, piece) : [];
      } catch (error) {
        const reason = faultOf(error, piece);
        if (OVERLAY.test(file)) scan.unread.push(...unreadPin(file, piece, reason));
        return [];
      }
    });
  }

  for (const file of paths) {
    if (OVERLAY.test(file)) {
      const reader = readableParts(file, /\S/).find(({ value }) => value !== null);
      // A Flux Kustomization is sometimes saved under this name too.
      if (reader && !textAt(reader.value, "apiVersion")?.includes("fluxcd")) {
        scan.overlays.set(posix.dirname(file), overlayOf(reader, posix.dirname(file), patchFile));
        continue;
      }
    }
    const text = textOf(file);
    const manifests = MENTIONS_KIND.test(text) ? piecesOf(text).flatMap((piece) => manifestsIn(file, piece)) : [];
    if (manifests.length > 0) scan.manifests.set(file, manifests);
  }
  return scan;
}

function overlayOf(reader: Reader, folder: string, patchFile: (file: string) => Reader[]): Overlay {
  const { value } = reader;
  const paths = (key: string): string[] => textsAt(value, key).map((path) => joined(folder, path));
  const patchFiles: string[] = [];
  const patches = ["patchesStrategicMerge", "patches", "patchesJson6902"].flatMap((key) =>
    listAt(value, key).flatMap((entry, index) => {
      const isText = typeof entry === "string";
      const path = isText ? (/[\n{]/.test(entry) ? undefined : entry) : textAt(entry, "path");
      const target = targetOf(entry);
      if (path) patchFiles.push(joined(folder, path));
      if (target?.kind && /^\w+$/.test(target.kind) && !KINDS.includes(target.kind)) return [];
      const documents = path
        ? patchFile(joined(folder, path))
        : patchDocuments(reader, isText ? [key, index] : [key, index, "patch"]);
      return documents.flatMap((document) => patchesOf(document, target));
    }),
  );
  const labels = [mapAt(value, "commonLabels"), ...listAt(value, "labels").map((entry) => mapAt(entry, "pairs"))];
  return {
    isComponent: dig(value, "kind") === "Component",
    resources: [...paths("resources"), ...paths("bases")],
    components: paths("components"),
    patches,
    patchFiles,
    namespace: reader.slot(["namespace"])?.text,
    namePrefix: textAt(value, "namePrefix") ?? "",
    nameSuffix: textAt(value, "nameSuffix") ?? "",
    labels: Object.fromEntries(labels.flatMap((map) => Object.entries(map))),
    annotations: mapAt(value, "commonAnnotations"),
  };
}
