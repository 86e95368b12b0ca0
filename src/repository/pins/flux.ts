// The pins in the manifests. A version is a pin only where an edit would change what is built.
import { groupBy, textAt, unique } from "../../base/data";
import { InputError, type Position } from "../../base/located";
import { typeWholeFile } from "../declared/kustomize/documents";
import { describeDoubt, findDoubt, listIdentities, type Manifest } from "../declared/kustomize/manifest";
import { findSlot, findTyped, type Slot } from "../declared/kustomize/typed";
import type { DeclaredCluster, Repository } from "../declared/repository";
import type { Artifact } from "../flux/artifact";
import { isKustomizationFile } from "../flux/inputs";
import { createReplacementFinder, type FileReading } from "./file-images";
import { listUsedApis, readFluxExport } from "./flux-itself";
import { MENTIONS_REF, readRemoteBases } from "./git";
import { listPatchedVersions } from "./idle-patches";
import { explainUnversioned, listPinningKinds, type PinningKind } from "./objects";
import { isUnmovable, skipAs, slotId, type Pin, type Skip } from "./pin";
import { placeManifests, type Batch, type Placement, type Placements } from "./placements";
import type { Reading } from "./reading";
import { createSourceFinder, identifyManifest, readSourceName, type FindSource } from "./references";
import { surveyFiles } from "./unread";

/** One reading of one place. Several clusters and overlays may each read the same place in their own way. */
interface Sighting extends Reading, Pick<Skip, "users" | "inert" | "isTemporary"> {
  batch?: Batch;
  isPatch?: boolean;
}

const showPlace = ({ file, line }: Position): string => `${file}:${line}`;
const identifyPlace = (at: Slot | Position): string => ("text" in at ? slotId(at) : `${showPlace(at)}:${at.column}`);

function listUsers(manifest: Manifest): string[] {
  const names = listIdentities(manifest).map(({ name }) => name);
  const releaseName = textAt(manifest.typed.value, "spec", "releaseName");
  return [
    ...names.filter((name) => name === manifest.name || !name.includes("${")),
    ...(releaseName ? [releaseName] : []),
  ];
}

/** Gives the releases that take their chart from each source object, and sightings of those that find none. */
function followChartRefs(placed: Placement[], findSource: FindSource): [Map<string, Set<string>>, Sighting[]] {
  const releases = new Map<string, Set<string>>();
  const lost = placed.flatMap((placement): Sighting[] => {
    const { manifest, batch, droppedBy } = placement;
    const chartRef = manifest.kind === "HelmRelease" ? findTyped(manifest.typed, "spec", "chartRef") : undefined;
    const at = findSlot(chartRef, "name");
    if (!at) return [];
    const named = readSourceName(manifest, chartRef);
    const found = named.kind === "ExternalArtifact" ? explainUnversioned(named) : findSource(placement, named);
    const inert = Boolean(droppedBy ?? batch.leftOut);
    if (isUnmovable(found))
      return [{ type: "chart", name: named.name, at, outcome: found, users: listUsers(manifest), batch, inert }];
    for (const id of found.map(identifyManifest)) {
      const users = releases.get(id) ?? new Set();
      for (const user of listUsers(manifest)) releases.set(id, users.add(user));
    }
    return [];
  });
  return [releases, lost];
}

/** What becomes of a reading in a batch that Flux leaves out, or that kustomize would refuse. */
function judgeInBatch(sighting: Sighting, batch: Batch): Sighting {
  const { leftOut, failure } = batch;
  if (leftOut && !failure) return { ...sighting, outcome: skipAs("not-applied", leftOut), inert: true };
  if (!failure || isUnmovable(sighting.outcome)) return sighting;
  const outcome = skipAs("unreadable", `kustomize cannot build it: ${failure.message} (${showPlace(failure)})`);
  return { ...sighting, outcome, isTemporary: true };
}

function sightObject(placement: Placement, kind: PinningKind, users: string[], findSource: FindSource): Sighting[] {
  const { manifest, batch, droppedBy } = placement;
  const states = [...manifest.unpatched.map(({ typed }) => typed), manifest.typed];
  const readings = states.map((typed) => kind.read({ placement, typed, findSource }));
  const places = readings.map((reading) => reading && identifyPlace(reading.at));
  return readings.flatMap((reading, index): Sighting | [] => {
    if (!reading || places[index] === places[index + 1]) return [];
    const sighting = { ...reading, type: kind.type, users, batch, isPatch: places[index] !== places[0] };
    const leaveIdle = (reason: string): Sighting => ({
      ...sighting,
      outcome: skipAs("not-applied", reason),
      inert: true,
    });
    const replacedBy = manifest.unpatched[index]?.by;
    if (replacedBy) {
      const holdsVersion = kind.versions.some((path) => findSlot(states[index], ...path));
      return holdsVersion
        ? leaveIdle(`no cluster runs this version: the patch at ${showPlace(replacedBy)} replaces it`)
        : [];
    }
    if (droppedBy && !batch.leftOut) return leaveIdle(`no cluster applies it: ${showPlace(droppedBy)} takes it out`);
    const judged = judgeInBatch(sighting, batch);
    const doubt = isUnmovable(judged.outcome) ? undefined : findDoubt(manifest, ...kind.decidedBy);
    return doubt ? { ...judged, outcome: skipAs("unsupported", describeDoubt(doubt)) } : judged;
  });
}

/** For what is read from a file, not from a built object. Each batch that is built from the file sees it. */
function sightFiles(readings: FileReading[], { inputs }: Placements, artifact: Artifact): Sighting[] {
  if (readings.length === 0) return [];
  const findReplacement = createReplacementFinder(artifact);
  const wanted = new Set(readings.map(({ at }) => at.file));
  const uses = [...inputs].flatMap(([batch, own]) =>
    own.files.flatMap((file) => (wanted.has(file) ? { batch, own, file } : [])),
  );
  const usesByFile = groupBy(uses, ({ file }) => file);
  return readings.flatMap(
    (reading) =>
      usesByFile.get(reading.at.file)?.map(({ batch, own }) => {
        const replaced = findReplacement(reading, own);
        return replaced
          ? { ...reading, batch, outcome: replaced, inert: true }
          : judgeInBatch({ ...reading, batch }, batch);
      }) ?? reading,
  );
}

function listRemoteBases(artifact: Artifact, files: string[]): Reading[] {
  return files
    .filter((file) => isKustomizationFile(file) && MENTIONS_REF.test(artifact.text(file)))
    .flatMap((file) => {
      const documents = artifact.documents(file);
      return documents instanceof InputError
        ? []
        : documents.flatMap((one) => readRemoteBases(typeWholeFile(one, artifact.text(file))));
    });
}

/** What a real cluster makes of a place counts first, and among equals a pin counts before a skip. */
function rankSighting({ batch, outcome, inert }: Sighting): number {
  const standing = !batch ? 3 : batch.leftOut ? 2 : batch.isProven ? 0 : 1;
  return standing * 3 + (inert ? 2 : Number(isUnmovable(outcome)));
}

function settlePlace(sightings: [Sighting, ...Sighting[]], repository: Repository): (Pin | Skip)[] {
  const best = sightings.reduce((a, b) => (rankSighting(b) < rankSighting(a) ? b : a));
  const live = sightings.filter(({ inert }) => !inert);
  const { file, line } = best.at;
  const place = { type: best.type, cluster: repository.ownerOf(file) ?? null, file, line };
  const listRoots = (some: Sighting[]): string[] => unique(some.flatMap(({ batch }) => batch?.root ?? []));
  if (isUnmovable(best.outcome)) {
    const { name, outcome, inert, isTemporary } = best;
    const users = unique(sightings.flatMap((one) => (one.batch || one === best ? one.users : [])));
    return [{ ...place, ...outcome, name, users, roots: inert ? [] : listRoots(live), inert, isTemporary }];
  }
  const clusters = unique(live.flatMap(({ batch }) => batch?.cluster ?? []));
  const pinned = live.flatMap(({ outcome, ...rest }) => (isUnmovable(outcome) ? [] : { ...rest, outcome }));
  const bySource = groupBy(
    pinned,
    ({ name, outcome }) => `${outcome.source.repository} ${name} ${outcome.digest && slotId(outcome.digest)}`,
  );
  return [...bySource.values()].map((same) => {
    const [{ name, outcome, isPatch }] = same;
    return {
      ...place,
      ...outcome,
      name,
      isPatch,
      clusters,
      users: unique(same.flatMap(({ users }) => users)),
      roots: listRoots(same),
    };
  });
}

/** Finds the pins that `clusters` run, and those in `paths` that no cluster reaches. */
export async function findFluxPins(
  repository: Repository,
  clusters: DeclaredCluster[],
  paths: string[],
): Promise<(Pin | Skip)[]> {
  const { files, unread, exports, images } = surveyFiles(repository, paths);
  const placements = await placeManifests(repository, clusters, files);
  const findSource = createSourceFinder(placements.placed, unread);
  const [releases, lost] = followChartRefs(placements.placed, findSource);
  const inObjects = placements.placed.flatMap((placement) => {
    const { manifest } = placement;
    const users = [...(releases.get(identifyManifest(manifest)) ?? listUsers(manifest))];
    return listPinningKinds(manifest).flatMap((kind) => sightObject(placement, kind, users, findSource));
  });
  // An image in a patch may have been read already, as part of the release that it changes.
  const built = new Set(images.length > 0 ? inObjects.map(({ at }) => identifyPlace(at)) : []);
  const artifact = repository.files();
  const inFiles = sightFiles(
    [
      ...exports.map((file) => ({ ...readFluxExport(artifact, file), users: ["flux-system"] })),
      ...listRemoteBases(artifact, files).map((reading) => ({ ...reading, users: [reading.name] })),
      ...images.filter(({ at }) => !built.has(identifyPlace(at))),
    ],
    placements,
    artifact,
  );
  const inPatches = listPatchedVersions(placements).map(({ type, name, slot, reason, isDoubted }): Sighting => {
    const outcome = skipAs(isDoubted ? "unsupported" : "not-applied", reason);
    return { type, name, at: slot, outcome, users: [name], inert: !isDoubted };
  });
  const inUnread = unread.flatMap(({ type, name, at, reason }): Sighting[] =>
    name ? [{ type, name, at, outcome: skipAs("unreadable", reason), users: [] }] : [],
  );
  const byPlace = groupBy([...lost, ...inObjects, ...inFiles, ...inPatches, ...inUnread], ({ at }) =>
    identifyPlace(at),
  );
  return [...byPlace.values()]
    .flatMap((sightings) => settlePlace(sightings, repository))
    .map((one) =>
      one.type === "flux" && "source" in one ? { ...one, usedApis: listUsedApis(placements.placed, one.roots) } : one,
    );
}
