import { isDeepStrictEqual } from "node:util";
import { isYaml, type Artifact } from "../flux/artifact";
import type { Reader } from "../flux/build";
import type { FluxObject, Kustomization, Reference } from "../flux/model";
import { groupOf, isFlux, objectId, referenceIn, referenceTo } from "../flux/object";
import { createBuiltDepth } from "../flux/kustomize-step";
import type { Part } from "../flux/parts";
import { findCopied } from "../flux/resource-set";
import { listUsedSources } from "../flux/sources";
import { KUSTOMIZATION, type Root } from "../flux/roots";
import { substituteFrom } from "../flux/variables";
import { kustomizationId, walkCluster, type BuildFilter, type Walk } from "../flux/walk";
import { dig, listAt } from "../../base/data";
import type { Edits } from "./edits";
import { pairsOf } from "./pairs";
import type { Repository } from "../declared/repository";

/** A cluster in both trees, with only what a change can reach built. */
export interface Affected {
  walks: (Walk | undefined)[];
  /** The ids of the Kustomizations whose own files or settings differ. */
  touched: Set<string>;
}

/** A part of a Kustomization in one tree, and all the text that it would be built from. */
interface Candidate {
  key: string;
  kustomization: Kustomization;
  text: string;
  built: boolean;
}

function fingerprintPart({ object }: Kustomization, artifact: Artifact, { own, above }: Part): string {
  // A bare list says nothing about the objects in it.
  const patching = above.filter((path) => artifact.text(path).includes("patches") || !/kustomization/i.test(path));
  const files = [...own, ...patching].filter((path) => isYaml(path) || path.endsWith(".json"));
  return [
    ...files.map((path) => artifact.text(path)),
    JSON.stringify(dig(object?.value, "spec", "patches") ?? ""),
  ].join("\n");
}

const SOURCE_API = /source\.\w+\.fluxcd\.io/;
/** These lead to other files, and what they make of them may change while they stay the same. */
const leadsOn = (text: string): boolean =>
  KUSTOMIZATION.test(text) ||
  /kind["']?\s*:\s*["']?(?:ArtifactGenerator|ResourceSet|FluxInstance)/.test(text) ||
  (text.includes("GitRepository") && /\b(?:include|recurseSubmodules)["']?\s*:/.test(text));
const holdsReleases = ({ text }: Candidate): boolean => /HelmRelease|HelmChart/.test(text);
/** A name that is put together while building cannot be found in the text. */
const hasComputedNames = (text: string): boolean => /name["']?\s*:[^\n]*\$\{|\breplacements["']?\s*:/.test(text);
const namesIn = (text: string): string[] =>
  [...text.matchAll(/\bname["']?\s*:\s*["']?([\w.-]+)/g)].map(([, name = ""]) => name);

function mayDeclare({ text }: Candidate, { kind }: Reference): boolean {
  if (kind === "ConfigMap") return /ConfigMap|configMapGenerator/.test(text);
  return kind === "Secret" ? /Secret|secretGenerator/.test(text) : SOURCE_API.test(text) && text.includes(kind);
}

function mayReferTo(candidate: Candidate, object: FluxObject): boolean {
  const { kustomization, text } = candidate;
  const own = [kustomization.sourceRef, ...substituteFrom(kustomization.object)].map(objectId);
  if (own.includes(objectId(referenceTo(object)))) return true;
  return holdsReleases(candidate) && (text.includes(object.name) || hasComputedNames(text));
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
    ...known.objects.flatMap((object) => findCopied(object) ?? listUsedSources(object)),
  ];
  const absent = references.filter((one) => !known.find(one) && objectId(one) !== objectId(known.bootstrap));
  return [...new Map(absent.map((reference) => [objectId(reference), reference])).values()];
}

const isReferable = ({ kind, apiVersion }: FluxObject): boolean =>
  kind === "ConfigMap" || kind === "Secret" || SOURCE_API.test(groupOf(apiVersion));

/** What an object stands for: a copy has its original's data, and a source has the files of those that it includes. */
function describeReferable(
  known: Walk["known"] | undefined,
  object: FluxObject | undefined,
  above: string[] = [],
): unknown {
  if (!known || !object || above.includes(object.id)) return undefined;
  const used = [findCopied(object) ?? listUsedSources(object)].flat();
  const submodules = dig(object.value, "spec", "recurseSubmodules") === true && known.repository.submodules;
  return [
    object.value,
    submodules,
    used.map((one) => describeReferable(known, known.find(one), [...above, object.id])),
  ];
}

function changedReferables([before, after]: (Walk | undefined)[]): FluxObject[] {
  const referables = (walk: Walk | undefined): FluxObject[] => walk?.known.objects.filter(isReferable) ?? [];
  return pairsOf(referables(before), referables(after), (object) => object.id)
    .filter(
      ([old, now]) => !isDeepStrictEqual(describeReferable(before?.known, old), describeReferable(after?.known, now)),
    )
    .flatMap(([old, now]) => now ?? old ?? []);
}

/** The ids of the Kustomizations that are new, gone, set up differently, or given other files by their source. */
function respecified(walks: (Walk | undefined)[]): Set<string> {
  const [before = [], after = []] = walks.map((walk) => walk?.kustomizations);
  const specOf = (one: Kustomization | undefined, walk: Walk | undefined): unknown =>
    one && [
      one.state === "external",
      one.object?.value,
      (walk?.inputs.get(one)?.artifact ?? walk?.known.opened.get(objectId(one.sourceRef)))?.revision,
    ];
  const pairs = pairsOf(before, after, kustomizationId).filter(
    ([old, now]) => !isDeepStrictEqual(specOf(old, walks[0]), specOf(now, walks[1])),
  );
  return new Set(pairs.flatMap(([old, now]) => now ?? old ?? []).map(kustomizationId));
}

/** The parts that those built so far show to be needed too. */
function stillNeeded(
  walks: (Walk | undefined)[],
  seen: Candidate[][],
  edits: Edits,
  everyRelease: boolean,
): Candidate[] {
  const [before = [], after = []] = seen;
  const uneven = pairsOf(before, after, ({ key }) => key).filter(([old, now]) => old?.built !== now?.built);
  const candidates = seen.flat().filter(({ built }) => !built);
  const [changed, reset] = [changedReferables(walks), respecified(walks)];
  const reached = candidates.filter((candidate) => {
    if (reset.has(kustomizationId(candidate.kustomization))) return true;
    if (changed.some((object) => mayReferTo(candidate, object))) return true;
    const hasValuesFiles = edits.yaml.length > 0 && candidate.text.includes("valuesFile");
    return holdsReleases(candidate) && (everyRelease || edits.charts || hasValuesFiles);
  });
  const declaring = walks
    .flatMap((walk) => (walk ? lacking(walk) : []))
    .flatMap((reference) => {
      const possible = candidates.filter((candidate) => mayDeclare(candidate, reference));
      const named = possible.filter(({ text }) => namesIn(text).includes(reference.name));
      return named.length > 0 ? named : possible;
    });
  return [...uneven.flat().filter((one): one is Candidate => one?.built === false), ...reached, ...declaring];
}

/**
 * Builds what changed and the Kustomizations that lead to it, then whatever that refers to and whatever refers to what
 * changed, until nothing more is needed. No build is run twice, since the reader keeps the results.
 */
export async function readAffected(
  reader: Reader,
  sides: { side: Repository; root: Root | undefined }[],
  edits: Edits,
  everyRelease: boolean,
): Promise<Affected> {
  const wanted = new Set<string>();
  // A guess at the sources that will be needed, which saves a round.
  const likely = new Set(sides.flatMap(({ side }) => edits.yaml.flatMap((path) => namesIn(side.files().text(path)))));

  async function read({ side, root }: (typeof sides)[number]): Promise<{ walk?: Walk; candidates: Candidate[] }> {
    const candidates = new Map<Kustomization, Candidate[]>();
    const scope: BuildFilter = (kustomization, artifact, parts) => {
      const own = parts.map((part): Candidate => {
        const [key, text] = [
          `${kustomizationId(kustomization)} ${part.path}`,
          fingerprintPart(kustomization, artifact, part),
        ];
        const isEdited = [...part.own, ...part.above].some((path) => edits.has(artifact.origin(path)));
        const isLikely = part.own.length === 1 && SOURCE_API.test(text) && likely.has(namesIn(text)[0] ?? "");
        return {
          key,
          kustomization,
          text,
          built: wanted.has(key) || isEdited || isLikely || leadsOn(text),
        };
      });
      candidates.set(kustomization, own);
      return parts.filter((_, index) => own[index]?.built);
    };
    const walk = root && (await walkCluster(createBuiltDepth(reader), side.files(), root, scope));
    return { walk, candidates: [...candidates.values()].flat() };
  }

  for (;;) {
    const results = await Promise.all(sides.map(read));
    const walks = results.map(({ walk }) => walk);
    const more = stillNeeded(
      walks,
      results.map(({ candidates }) => candidates),
      edits,
      everyRelease,
    );
    for (const { key } of more) wanted.add(key);
    if (more.length > 0) continue;
    const edited = walks.flatMap((walk) => walk?.kustomizations ?? []).filter(({ files }) => files.some(edits.has));
    return { walks, touched: new Set([...respecified(walks), ...edited.map(kustomizationId)]) };
  }
}
