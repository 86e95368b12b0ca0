import { isDeepStrictEqual } from "node:util";
import { substituteFrom } from "../flux/applied";
import { isYaml } from "../flux/artifact";
import type { Reader } from "../flux/build";
import type { Inputs } from "../flux/inputs";
import type { FluxObject, Kustomization, Reference } from "../flux/model";
import { groupOf, isFlux, objectId, referenceIn, referenceTo } from "../flux/object";
import type { Root } from "../flux/roots";
import { kustomizationId, walkCluster, type Walk } from "../flux/walk";
import { dig, listAt, unique } from "../text/data";
import type { Edits, Side } from "./edits";
import { pairsOf } from "./pairs";

/** A cluster in both trees, with only what a change can reach built. */
export interface Affected {
  walks: (Walk | undefined)[];
  /** The ids of the Kustomizations whose own files or settings differ. */
  touched: Set<string>;
}

/** A Kustomization that is not built yet, and all the text that it would be built from. */
interface Candidate {
  kustomization: Kustomization;
  text: string;
}

function textOf({ object }: Kustomization, { artifact, files }: Inputs): string {
  const texts = [...files].filter((path) => isYaml(path) || path.endsWith(".json")).map((path) => artifact.text(path));
  return [...texts, JSON.stringify(dig(object?.value, "spec", "patches") ?? "")].join("\n");
}

const SOURCE_API = /source\.\w+\.fluxcd\.io/;
const holdsKustomizations = (text: string): boolean => /kustomize\.toolkit\.fluxcd\.io\/v|ArtifactGenerator/.test(text);
const holdsReleases = ({ text }: Candidate): boolean => /HelmRelease|HelmChart/.test(text);
/** A name that is put together while building cannot be found in the text. */
const hasComputedNames = (text: string): boolean => /name["']?\s*:[^\n]*\$\{|\breplacements["']?\s*:/.test(text);

function mayDeclare({ text }: Candidate, { kind }: Reference): boolean {
  if (kind === "ConfigMap") return /ConfigMap|configMapGenerator/.test(text);
  return kind === "Secret" ? /Secret|secretGenerator/.test(text) : SOURCE_API.test(text) && text.includes(kind);
}

function mayReferTo(candidate: Candidate, object: FluxObject): boolean {
  const { kustomization, text } = candidate;
  const own = [kustomization.sourceRef, ...substituteFrom(kustomization.object)].map(objectId);
  if (own.includes(objectId(referenceTo(object)))) return true;
  const settings = JSON.stringify(kustomization.object?.value ?? "");
  return holdsReleases(candidate) && (`${text}${settings}`.includes(object.name) || hasComputedNames(text));
}

function referencesOf(object: FluxObject): Reference[] {
  const spec = dig(object.value, "spec");
  const one = (kind: string, ...path: string[]): Reference[] =>
    dig(spec, ...path) ? [referenceIn(object, dig(spec, ...path), kind)] : [];
  return [
    ...one("OCIRepository", "chartRef"),
    ...one("HelmRepository", "chart", "spec", "sourceRef"),
    ...one("HelmRepository", "sourceRef"),
    ...listAt(spec, "valuesFrom").map((entry) => referenceIn(object, entry, "ConfigMap")),
  ];
}

/** What the objects built so far refer to, and nothing built declares. */
function lacking({ known, kustomizations }: Walk): Reference[] {
  const references = [
    ...known.objects
      .filter((object) => isFlux(object, "HelmRelease") || isFlux(object, "HelmChart"))
      .flatMap(referencesOf),
    ...kustomizations.flatMap(({ state, object }) => (state === "built" ? substituteFrom(object) : [])),
    ...kustomizations.map(({ sourceRef }) => sourceRef),
  ];
  const absent = references.filter((one) => !known.find(one) && objectId(one) !== objectId(known.bootstrap));
  return [...new Map(absent.map((reference) => [objectId(reference), reference])).values()];
}

const isReferable = ({ kind, apiVersion }: FluxObject): boolean =>
  kind === "ConfigMap" || kind === "Secret" || SOURCE_API.test(groupOf(apiVersion));

function changedReferables([before, after]: (Walk | undefined)[]): FluxObject[] {
  const referables = (walk: Walk | undefined): FluxObject[] => walk?.known.objects.filter(isReferable) ?? [];
  return pairsOf(referables(before), referables(after), (object) => object.id)
    .filter(([old, now]) => !isDeepStrictEqual(old?.value, now?.value))
    .flatMap(([old, now]) => now ?? old ?? []);
}

function touchedIn(walks: (Walk | undefined)[], edits: Edits): Set<string> {
  const [before = [], after = []] = walks.map((walk) => walk?.kustomizations);
  const differs = ([old, now]: [Kustomization | undefined, Kustomization | undefined]): boolean =>
    !old ||
    !now ||
    (old.state === "external") !== (now.state === "external") ||
    !isDeepStrictEqual(old.object?.value, now.object?.value) ||
    !isDeepStrictEqual(old.files, now.files) ||
    now.files.some(edits.has);
  const pairs = pairsOf(before, after, kustomizationId).filter(differs);
  return new Set(pairs.flatMap(([old, now]) => now ?? old ?? []).map(kustomizationId));
}

/** The Kustomizations that the ones built so far show to be needed too. */
function stillNeeded(walks: (Walk | undefined)[], touched: Set<string>, edits: Edits, everyRelease: boolean): string[] {
  const present = walks.filter((walk) => walk !== undefined);
  const all = present.flatMap((walk) => walk.kustomizations);
  const candidates = present.flatMap(({ inputs }) =>
    [...inputs]
      .filter(([kustomization]) => kustomization.state === "unaffected")
      .map(([kustomization, read]): Candidate => ({ kustomization, text: textOf(kustomization, read) })),
  );
  const built = new Set(all.filter(({ state }) => state === "built" || state === "failed").map(kustomizationId));
  const changed = changedReferables(walks);
  const reached = candidates.filter((candidate) => {
    const id = kustomizationId(candidate.kustomization);
    if (touched.has(id) || built.has(id) || changed.some((object) => mayReferTo(candidate, object))) return true;
    const hasValuesFiles = edits.yaml.length > 0 && candidate.text.includes("valuesFile");
    return holdsReleases(candidate) && (everyRelease || edits.charts || hasValuesFiles);
  });
  const declaring = present.flatMap(lacking).flatMap((reference) => {
    const possible = candidates.filter((candidate) => mayDeclare(candidate, reference));
    const named = possible.filter(({ text }) => text.includes(reference.name));
    return named.length > 0 ? named : possible;
  });
  return unique([...reached, ...declaring].map(({ kustomization }) => kustomizationId(kustomization)));
}

/**
 * Builds the Kustomizations whose files changed and those that lead to them, then whatever they refer to and whatever
 * refers to what changed, until nothing more is needed. No build is run twice, since the reader keeps the results.
 */
export async function readAffected(
  reader: Reader,
  sides: { side: Side; root: Root | undefined }[],
  edits: Edits,
  everyRelease: boolean,
): Promise<Affected> {
  const wanted = new Set<string>();
  const inScope = (kustomization: Kustomization, inputs: Inputs): boolean =>
    wanted.has(kustomizationId(kustomization)) ||
    kustomization.files.some(edits.has) ||
    holdsKustomizations(textOf(kustomization, inputs));
  for (;;) {
    const walks = await Promise.all(
      sides.map(async ({ side, root }) => root && (await walkCluster(reader, side.repository, root, inScope))),
    );
    const touched = touchedIn(walks, edits);
    const more = stillNeeded(walks, touched, edits, everyRelease).filter((id) => !wanted.has(id));
    if (more.length === 0) return { walks, touched };
    for (const id of more) wanted.add(id);
  }
}
