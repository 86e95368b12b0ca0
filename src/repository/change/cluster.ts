import { isDeepStrictEqual } from "node:util";
import type { Reader } from "../flux/build";
import { assembleCluster } from "../flux/cluster";
import type { FluxCluster, FluxObject, Kustomization, Problem, Reference, Release } from "../flux/model";
import { objectId } from "../flux/object";
import { failsCommand } from "../flux/problems";
import type { Root } from "../flux/roots";
import { substituteFrom } from "../flux/variables";
import { kustomizationId, type Walk } from "../flux/walk";
import { describePrivateChart, describeUnreadDefaults, renderRelease, type Rendering } from "../render";
import { readChartContent } from "../render/local";
import { located, type Located } from "../../base/located";
import { dig } from "../../base/data";
import { readAffected } from "./affected";
import type { Edits } from "./edits";
import { secretDataIn } from "./hide";
import type { ReleaseDiff, RepositoryDiff } from "./model";
import { RENDER_CODES } from "./omissions";
import { compareAppliedObjects, explainHeldRelease, explainStay } from "./held";
import { pairsOf, type Pair } from "./pairs";
import { compareRenderings, withAppliers } from "./release";
import type { Repository } from "../declared/repository";

export interface Comparison {
  reader: Reader;
  sides: [Repository, Repository];
  edits: Edits;
}

/** Not safe to print until `secrets` are taken out of it. */
export interface RawDiff extends RepositoryDiff {
  secrets: string[];
}

/** One cluster in both trees. */
export interface ClusterComparison {
  name: string;
  roots: Pair<Root>;
  /** These hold only the objects that the change can reach. */
  clusters: Pair<FluxCluster>;
  /** The renderings of each release that the change touches, by the id of its HelmRelease. */
  renderings: Map<string, Pair<Rendering>>;
  /** The ids of the Kustomizations whose own files or settings differ. */
  touched: Set<string>;
  diff: RawDiff;
}

const BEFORE = 0;
const AFTER = 1;

/** All of a release that decides what helm prints. */
function inputsOf({ chart, values, valuesFiles, releaseName, targetNamespace, object }: Release): unknown[] {
  const settings = ["postRenderers", "commonMetadata", "install", "upgrade", "test"];
  return [
    chart,
    values,
    valuesFiles,
    releaseName,
    targetNamespace,
    settings.map((key) => dig(object.value, "spec", key)),
  ];
}

async function needsRendering({ edits }: Comparison, [old, now]: Pair<Release>): Promise<boolean> {
  if (!old || !now || !isDeepStrictEqual(inputsOf(old), inputsOf(now))) return true;
  // Of a chart that we cannot resolve, any edit to the release or its source may be a new version.
  if (!now.chart)
    return !isDeepStrictEqual([old.object.value, old.source?.value], [now.object.value, now.source?.value]);
  const [was, is] = [old.chartFiles?.artifact, now.chartFiles?.artifact];
  if (!was || !is) return false;
  if (now.valuesFiles.some((path) => was.isFile(path) !== is.isFile(path) || !was.read(path).equals(is.read(path))))
    return true;
  if (!edits.charts && was.revision === undefined && is.revision === undefined) return false;
  // A chart that cannot be read is rendered, which reports why.
  const [before, after] = await Promise.all([old, now].map((one) => readChartContent(one).catch(() => undefined)));
  return !before || !isDeepStrictEqual(before, after);
}

/** What a Kustomization that could not be built holds is unknown, which is not the same as removed. */
function comparable(clusters: (FluxCluster | undefined)[]): (object: FluxObject) => boolean {
  const all = clusters.flatMap((cluster) => cluster?.kustomizations ?? []);
  const unread = new Set(all.filter(({ state }) => state === "failed" || state === "external").map(kustomizationId));
  const isRead = (owner: Kustomization | undefined): boolean =>
    !owner || (!unread.has(kustomizationId(owner)) && isRead(owner.parent));
  return (object) => isRead(object.owner);
}

/** The releases whose chart was not read, and whose source is now made of other commits. */
function listUnreadCharts(walks: (Walk | undefined)[], after: FluxCluster | undefined): Release[] {
  return (after?.releases ?? []).filter(({ unresolved, source }) => {
    const [was, is] = walks.map((walk) => source && walk?.known.opened.get(source.id)?.revision);
    return unresolved && was !== is;
  });
}

/** Of a Kustomization that was not read, nothing tells what its variables do. */
const listReferences = ({ sourceRef, state, object }: Kustomization): Reference[] => [
  sourceRef,
  ...(state === "external" ? substituteFrom(object) : []),
];

export async function compareCluster(
  comparison: Comparison,
  name: string,
  roots: Pair<Root>,
): Promise<ClusterComparison> {
  const { reader, sides, edits } = comparison;
  const diff: RawDiff = { releases: [], clusters: [], skipped: [], failed: false, secrets: [] };

  async function versionAt(side: 0 | 1): Promise<string | undefined> {
    const from = edits.versions || !roots[AFTER] ? side : AFTER;
    const root = roots[from];
    return root && (await sides[from].clusterAt(root).kubernetes())?.value;
  }

  const upgraded = edits.versions && (await versionAt(BEFORE)) !== (await versionAt(AFTER));
  const places = sides.map((side, index) => ({ side, root: roots[index] }));
  const { walks, touched } = await readAffected(reader, places, edits, upgraded);
  const clusters = walks.map((walk, side) => {
    const root = roots[side];
    return walk && root && assembleCluster({ ...root, name }, walk, undefined);
  });
  diff.secrets = clusters.flatMap((cluster) => (cluster ? [...cluster.secrets, ...secretDataIn(cluster.objects)] : []));

  function skip(
    side: number,
    id: string,
    code: string,
    { file, line, column, message }: Located,
    failed: boolean,
  ): void {
    const reason = `${file}:${line}:${column} ${message}`;
    const entry = { name: `${name}: ${id}`, reason: side === BEFORE ? `before the change, ${reason}` : reason, code };
    if (!diff.skipped.some((other) => other.name === entry.name && other.reason.endsWith(message)))
      diff.skipped.push(entry);
    diff.failed ||= failed;
  }

  const breaks = (side: number, problem: Problem): boolean =>
    side === AFTER && failsCommand(problem, reader.run.remotes.offline);

  async function render(side: 0 | 1, release: Release | undefined, forDisplay = true): Promise<Rendering | undefined> {
    const cluster = clusters[side];
    if (!release || !cluster) return undefined;
    // A value that is secret on one side of the change is secret on both.
    const target = { ...cluster, secrets: diff.secrets, kubernetesVersion: await versionAt(side) };
    return renderRelease(sides[side].run, target, release, forDisplay);
  }

  async function compareRelease(
    pair: Pair<Release>,
  ): Promise<{ id: string; renderings: Pair<Rendering>; changes?: ReleaseDiff }[]> {
    const release = pair[AFTER] ?? pair[BEFORE];
    if (release && !pair[AFTER] && explainStay(release.object, clusters[AFTER])) return [];
    if (!release || !(upgraded || (await needsRendering(comparison, pair)))) return [];
    if (reader.run.remotes.offline) return [];
    sides[AFTER].run.progress(`Rendering ${release.namespace}/${release.name} for ${name}`);
    const [before, after] = await Promise.all([render(BEFORE, pair[BEFORE]), render(AFTER, pair[AFTER])]);
    const result = { id: release.object.id, renderings: [before, after] satisfies Pair<Rendering> };
    if (before?.ok === false || after?.ok === false) return [result];
    const changes = await compareRenderings([before, after], release, () => render(AFTER, pair[AFTER], false));
    const at = changes.from === changes.to ? release.object.at(["spec", "values"]) : release.versionAt();
    const held = await explainHeldRelease(pair, clusters[AFTER]);
    return [{ ...result, changes: { ...changes, at, ...(held && { held }) } }];
  }

  function noteRendering(side: number, id: string, rendering: Rendering | undefined): void {
    if (rendering?.ok) {
      diff.secrets.push(...secretDataIn(rendering.objects));
      const { release, chart, withheld, warnings = [] } = rendering;
      const unread = describeUnreadDefaults(chart);
      // Under a name of its own, so that the release does not count as wholly compared.
      if (unread) skip(side, `${id}'s defaults`, RENDER_CODES.unread, located(release.versionAt(), unread, ""), false);
      if (withheld) skip(side, id, "withheld", located(release.object.at(), withheld, ""), false);
      for (const warning of side === AFTER ? warnings : [])
        skip(side, id, "chart-digest", located(release.versionAt(), warning, ""), false);
    } else if (rendering?.cause === "private") {
      skip(side, id, RENDER_CODES.private, { ...rendering, message: describePrivateChart(rendering) }, false);
    } else if (rendering && rendering.cause !== "unresolved") {
      const { cause, release } = rendering;
      const excused = side === BEFORE || cause === "unread" || (cause === "template" && release.partialValues);
      skip(side, id, RENDER_CODES[cause], rendering, cause === "download" || !excused);
    }
  }

  const isComparable = comparable(clusters);
  const [oldObjects = [], newObjects = []] = clusters.map((cluster) => cluster?.objects.filter(isComparable));
  const objects = compareAppliedObjects(oldObjects, newObjects, clusters[AFTER]);
  if (objects.length > 0) diff.clusters.push({ cluster: name, objects });

  const [old = [], now = []] = clusters.map((cluster) =>
    cluster?.releases.filter(({ object }) => isComparable(object)),
  );
  const results = (await Promise.all(pairsOf(old, now, ({ object }) => object.id).map(compareRelease))).flat();
  const changed = new Set(objects.map(({ id }) => id));
  const resourced = (clusters[AFTER]?.kustomizations ?? []).filter((one) =>
    listReferences(one).some((reference) => changed.has(objectId(reference))),
  );
  const concerned = new Set([
    ...touched,
    ...resourced.map(kustomizationId),
    ...listUnreadCharts(walks, clusters[AFTER]).map(({ object }) => object.id),
    ...[...results, ...objects].map(({ id }) => id),
  ]);
  for (const side of [AFTER, BEFORE]) {
    const failed = clusters[side]?.kustomizations.filter(({ state }) => state === "failed").map(kustomizationId) ?? [];
    for (const problem of clusters[side]?.problems ?? []) {
      const isConcerned = concerned.has(problem.name);
      if (isConcerned || failed.includes(problem.name))
        skip(side, problem.name, problem.kind, problem, isConcerned && breaks(side, problem));
    }
    for (const { id, renderings } of results) noteRendering(side, id, renderings[side]);
  }
  diff.releases = withAppliers(results.flatMap(({ changes }) => changes ?? [])).filter(
    ({ from, to, objects, crds, defaults }) => from !== to || objects.length + crds.length + defaults.length > 0,
  );
  const renderings = new Map(results.map((result) => [result.id, result.renderings]));
  return { name, roots, clusters: [clusters[BEFORE], clusters[AFTER]], renderings, touched, diff };
}
