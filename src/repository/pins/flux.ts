// The pins in Flux's objects and in EC2NodeClasses. A version is a pin only where an edit would change what is built.
import { groupBy, textAt, unique } from "../../base/data";
import type { Position } from "../../base/located";
import { describeDoubt, findDoubt, listIdentities, type Manifest } from "../declared/kustomize/manifest";
import { findSlot, findTyped, type Slot } from "../declared/kustomize/typed";
import type { DeclaredCluster, Repository } from "../declared/repository";
import { listPatchedVersions } from "./idle-patches";
import { slotId, type FoundPins, type Pin, type Skip } from "./pin";
import { placeManifests, type Batch, type Placement } from "./placements";
import { explainUnversioned, PINNING_KINDS, type Reading } from "./readings";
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
    if (typeof found === "string")
      return [{ name: named.name, at, outcome: found, users: listUsers(manifest), batch, inert }];
    for (const id of found.map(identifyManifest)) {
      const users = releases.get(id) ?? new Set();
      for (const user of listUsers(manifest)) releases.set(id, users.add(user));
    }
    return [];
  });
  return [releases, lost];
}

function sightObject(placement: Placement, users: string[], findSource: FindSource): Sighting[] {
  const { manifest, batch, droppedBy } = placement;
  const kind = PINNING_KINDS.get(manifest.kind);
  if (!kind) return [];
  const states = [...manifest.unpatched.map(({ typed }) => typed), manifest.typed];
  const readings = states.map((typed) => kind.read({ placement, typed, findSource }));
  const places = readings.map((reading) => reading && identifyPlace(reading.at));
  const doubt = findDoubt(manifest, ...kind.decidedBy);
  const idle = batch.leftOut ?? (droppedBy && `no cluster applies it: ${showPlace(droppedBy)} takes it out`);
  return readings.flatMap((reading, index): Sighting[] => {
    if (!reading || places[index] === places[index + 1]) return [];
    const sighting = { ...reading, users, batch, isPatch: places[index] !== places[0] };
    const replacedBy = manifest.unpatched[index]?.by;
    if (replacedBy) {
      const holdsVersion = kind.versions.some((path) => findSlot(states[index], ...path));
      const outcome = `no cluster runs this version: the patch at ${showPlace(replacedBy)} replaces it`;
      return holdsVersion ? [{ ...sighting, outcome, inert: true }] : [];
    }
    if (idle && !(batch.leftOut && batch.failure)) return [{ ...sighting, outcome: idle, inert: true }];
    if (typeof reading.outcome === "string") return [sighting];
    if (!batch.failure) return [doubt ? { ...sighting, outcome: describeDoubt(doubt) } : sighting];
    const outcome = `kustomize cannot build it: ${batch.failure.message} (${showPlace(batch.failure)})`;
    return [{ ...sighting, outcome, isTemporary: true }];
  });
}

/** What a real cluster makes of a place counts first, and among equals a pin counts before a skip. */
function rankSighting({ batch, outcome, inert }: Sighting): number {
  const standing = !batch ? 3 : batch.leftOut ? 2 : batch.isProven ? 0 : 1;
  return standing * 3 + (inert ? 2 : Number(typeof outcome === "string"));
}

function settlePlace(sightings: [Sighting, ...Sighting[]], repository: Repository): (Pin | Skip)[] {
  const best = sightings.reduce((a, b) => (rankSighting(b) < rankSighting(a) ? b : a));
  const live = sightings.filter(({ inert }) => !inert);
  const { file, line } = best.at;
  const place = { cluster: repository.ownerOf(file) ?? null, file, line };
  const listRoots = (some: Sighting[]): string[] => unique(some.flatMap(({ batch }) => batch?.root ?? []));
  if (typeof best.outcome === "string") {
    const { name, outcome: reason, inert, isTemporary } = best;
    const users = unique(sightings.flatMap((one) => (one.batch || one === best ? one.users : [])));
    return [{ ...place, name, users, roots: inert ? [] : listRoots(live), reason, inert, isTemporary }];
  }
  const clusters = unique(live.flatMap(({ batch }) => batch?.cluster ?? []));
  const pinned = live.flatMap(({ outcome, ...rest }) => (typeof outcome === "string" ? [] : { ...rest, outcome }));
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
): Promise<FoundPins> {
  const { files, unread } = surveyFiles(repository, paths);
  const placements = await placeManifests(repository, clusters, files);
  const findSource = createSourceFinder(placements.placed, unread);
  const [releases, lost] = followChartRefs(placements.placed, findSource);
  const inObjects = placements.placed.flatMap((placement) => {
    const { manifest } = placement;
    return sightObject(placement, [...(releases.get(identifyManifest(manifest)) ?? listUsers(manifest))], findSource);
  });
  const inPatches = listPatchedVersions(placements).map(({ name, slot, reason, isDoubted }): Sighting => {
    return { name, at: slot, outcome: reason, users: [name], inert: !isDoubted };
  });
  const inUnread = unread.flatMap(({ name, at, reason }): Sighting[] =>
    name ? [{ name, at, outcome: reason, users: [] }] : [],
  );
  const byPlace = groupBy([...lost, ...inObjects, ...inPatches, ...inUnread], ({ at }) => identifyPlace(at));
  const found = [...byPlace.values()].flatMap((sightings) => settlePlace(sightings, repository));
  return { pins: found.filter((one) => "source" in one), skipped: found.filter((one) => "reason" in one) };
}
