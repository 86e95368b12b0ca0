// The files that look as if they held a pin or a source, and that cannot be read as manifests.
import { posix } from "node:path";
import { InputError, orInputError, startOf, type Position } from "../../base/located";
import { checkSize, MANIFEST_LIMITS } from "../../base/yaml-limits";
import { cutPieces, type Piece } from "../declared/kustomize/documents";
import { peekKind } from "../declared/kustomize/files";
import type { Repository } from "../declared/repository";
import { listFoldersAbove } from "../flux/artifact";
import { isKustomizationFile, looksLikeManifest } from "../flux/inputs";
import { listImagePieces, listUnreadImages, readFileImages, type FileReading } from "./file-images";
import { isFluxExport } from "./flux-itself";
import type { PinType } from "./pin";

export interface UnreadPart {
  text: string;
  reason: string;
  at: Position;
  /** What it seems to pin; undefined when it seems to pin nothing. */
  name: string | undefined;
  type: PinType;
}

export interface Survey {
  /** The kustomizations, and the manifests that mention a kind which bears on a pin. */
  files: string[];
  unread: UnreadPart[];
  /** The files that `flux install --export` wrote. */
  exports: string[];
  /** The images outside HelmReleases, and those in templates. */
  images: FileReading[];
}

const MANIFEST = /\.(ya?ml|json)$/i;
const TEMPLATE = /\.ya?ml\.(j2|jinja2?|tmpl|tpl|gotmpl|tftpl|ejs|template)$/;
const MENTIONS_KIND =
  /\b(HelmRe(lease|pository)|HelmChart|(OCI|Git)Repository|EC2NodeClass|FluxInstance)\b|kustomize\.toolkit\.fluxcd/;
const PINNING_KIND = /^[ \t-]*"?kind"?: *["']?(HelmRelease|HelmChart|OCIRepository|EC2NodeClass)\b/m;
const PINNING_KEY = /\b(version|tag|semver|digest|alias|chart)"?:/;

const isSurveyed = (path: string): boolean =>
  (MANIFEST.test(path) || TEMPLATE.test(path) || isKustomizationFile(path)) && !/^\.(gitops|github)\//.test(path);

function describePart(file: string, { text, linesBefore }: Piece, reason: string): UnreadPart {
  // A CRD or a role also mentions these kinds, below a kind of its own.
  const isOtherKind = !/^(?:List|HelmRelease|HelmChart|OCIRepository|EC2NodeClass|Kustomization|Component)$/.test(
    peekKind(text) ?? "List",
  );
  const kind = !isOtherKind && PINNING_KEY.test(text) ? PINNING_KIND.exec(text) : null;
  const named = /\bchart"?: *["']?([\w.-]+)["']?\s/.exec(text) ?? /oci:\/\/\S+\/([\w.-]+)["']?\s/.exec(text);
  const line = linesBefore + text.slice(0, kind?.index ?? 0).split("\n").length;
  const name = kind ? (named?.[1] ?? posix.basename(file).replace(/\..*/, "")) : undefined;
  return { text, reason, at: { file, line, column: 1 }, name, type: kind?.[1] === "EC2NodeClass" ? "ami" : "chart" };
}

function explainFault({ errors: [fault] }: InputError, piece: Piece): string {
  if (/\{\{|\{%|<%|^\s*%\{|: \{[A-Z_]+\}/m.test(piece.text)) return "the file is a template";
  return `line ${(fault?.line ?? 1) + piece.linesBefore} cannot be read: ${fault?.message}`;
}

function findResourceSets(file: string, text: string): UnreadPart[] {
  const pieces = text.includes("ResourceSet") ? cutPieces(text) : [];
  return pieces
    .filter((piece) => peekKind(piece.text) === "ResourceSet")
    .map((piece) => {
      const start = piece.text.search(/^ +resources(Template)?:/m);
      const linesBefore = piece.linesBefore + piece.text.slice(0, start).split("\n").length - 1;
      const templates = { ...piece, text: piece.text.slice(start), linesBefore };
      return describePart(file, templates, "it is a template in a ResourceSet");
    });
}

export function surveyFiles({ run, files, manifestFiles }: Repository, paths: string[]): Survey {
  const artifact = files();
  const survey: Survey = { files: [], unread: [], exports: [], images: [] };
  const charts = new Set(paths.filter((path) => /(^|\/)Chart\.yaml$/.test(path)).map((path) => posix.dirname(path)));
  const isInChart = (file: string): boolean =>
    listFoldersAbove(file).some((up) => posix.basename(up) === "templates" && charts.has(posix.dirname(up)));

  for (const file of paths.filter(isSurveyed)) {
    if (file.endsWith(".json") && (run.tree.size(file) ?? 0) > MANIFEST_LIMITS.bytes) continue;
    const tooLarge = orInputError(() => checkSize(file, artifact.read(file).length, MANIFEST_LIMITS));
    if (tooLarge)
      survey.unread.push({
        text: "",
        reason: tooLarge.message,
        at: startOf(file),
        name: posix.basename(file),
        type: "chart",
      });
    const text = artifact.text(file);
    const isExport = isFluxExport(file, text);
    if (isExport) survey.exports.push(file);
    const mayBeValues = /values[^/]*$/.test(file);
    const withImages = isExport
      ? []
      : listImagePieces(text).filter(
          (piece) => mayBeValues || isKustomizationFile(file) || looksLikeManifest(piece.text),
        );
    if (!isKustomizationFile(file) && withImages.length === 0 && !MENTIONS_KIND.test(text)) continue;
    if (TEMPLATE.test(file) || (charts.size > 0 && isInChart(file))) {
      const reason = TEMPLATE.test(file) ? "the file is a template" : "the file is a template in a Helm chart";
      survey.images.push(...cutPieces(text).flatMap((piece) => listUnreadImages(file, piece, reason)));
      survey.unread.push(...cutPieces(text).map((piece) => describePart(file, piece, reason)));
      continue;
    }
    survey.images.push(...readFileImages(file, withImages));
    // No kustomization needs to lead to a chart's own values.
    if (!isKustomizationFile(file) && !looksLikeManifest(text) && !MENTIONS_KIND.test(text)) continue;
    survey.files.push(file);
    survey.unread.push(...findResourceSets(file, text));
    for (const { piece, error } of manifestFiles.readManifests(artifact, file).broken) {
      if (peekKind(piece.text) === "HelmRelease")
        survey.images.push(...listUnreadImages(file, piece, explainFault(error, piece)));
      if (peekKind(piece.text) !== "ResourceSet")
        survey.unread.push(describePart(file, piece, explainFault(error, piece)));
    }
    const overlay = isKustomizationFile(file) ? artifact.documents(file) : undefined;
    const whole = { text, offset: 0, linesBefore: 0 };
    if (overlay instanceof InputError) survey.unread.push(describePart(file, whole, explainFault(overlay, whole)));
  }
  return survey;
}
