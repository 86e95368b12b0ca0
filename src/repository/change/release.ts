import type { KubeObject, Release } from "../flux/model";
import type { Chart, RenderedCrd, RenderedRelease, Rendering } from "../render/model";
import { textAt, type DataMap } from "../../base/data";
import { summarizeCrd } from "./crds";
import { chartDefaultChanges } from "./defaults";
import type { CrdChange, ObjectChange, ReleaseDiff } from "./model";
import { objectChanges, objectKey, withoutNoise, withoutRandom, type Tidy } from "./objects";
import type { Pair } from "./pairs";

const RANDOM = /\b(?:rand[A-Z]\w+|gen(?:CA|PrivateKey|S\w+Cert)\w*|uuidv4|htpasswd|bcrypt|encryptAES)\b|[{(-]\s*now\b/;

function mayBeRandom({ files, subcharts }: Chart): boolean {
  const own = [...files].some(([path, content]) => path.startsWith("templates/") && RANDOM.test(content.toString()));
  return own || Object.values(subcharts).some(mayBeRandom);
}

export const NOT_APPLIED = "this release does not apply it: ";

/** The policy under which Flux would leave a change to `crds/` unapplied, if there is one. */
function withheldBy({ object }: Release, isNew: boolean, change: ObjectChange): string | undefined {
  const step = isNew ? "install" : "upgrade";
  const policy = textAt(object.value, "spec", step, "crds") ?? (isNew ? "Create" : "Skip");
  return policy === "CreateReplace" || (policy === "Create" && !change.before)
    ? undefined
    : `${step}.crds is ${policy}`;
}

function crdChange(change: ObjectChange, [old, now]: Pair<RenderedCrd>, release: Release, isNew: boolean): CrdChange {
  const crd = now ?? old;
  // A field that is hidden must not be taken for one that is gone.
  const real: Pair<DataMap> = [old?.value ?? change.before, now?.value ?? change.after];
  const { summary, breaking } = summarizeCrd(...real);
  if (!change.after) {
    const kept =
      crd?.fromCrdsFolder || textAt(real[0], "metadata", "annotations", "helm.sh/resource-policy") === "keep";
    if (kept)
      return { ...change, summary: ["the chart no longer has it, and Helm leaves it on the cluster"], breaking: false };
  }
  const policy = crd?.fromCrdsFolder && withheldBy(release, isNew, change);
  return { ...change, breaking, summary: policy ? [...summary, NOT_APPLIED + policy] : summary };
}

/** A CRD that one release skips is no worry when another, such as a chart of CRDs alone, applies it. */
export function withAppliers(releases: ReleaseDiff[]): ReleaseDiff[] {
  const isSkip = (line: string): boolean => line.startsWith(NOT_APPLIED);
  const applied = releases.flatMap(({ name, crds }) =>
    crds.filter(({ after, summary }) => after && !summary.some(isSkip)).map(({ id }) => [id, name] as const),
  );
  const appliers = new Map(applied);
  const told = (crd: CrdChange): CrdChange => {
    const applier = appliers.get(crd.id);
    return {
      ...crd,
      summary: crd.summary.map((line) => (applier && isSkip(line) ? `the release ${applier} applies it` : line)),
    };
  };
  return releases.map((release) => ({ ...release, crds: release.crds.map(told) }));
}

/** `again` renders the later side once more, to tell a chart's random values from real changes. */
export async function compareRenderings(
  [before, after]: Pair<RenderedRelease>,
  release: Release,
  again: () => Promise<Rendering | undefined>,
): Promise<ReleaseDiff> {
  let steady = (_object: KubeObject, value: DataMap): DataMap => value;
  if (before && after && mayBeRandom(after.chart)) {
    const second = await again();
    const [first, other] = [after, second?.ok ? second : after].map(
      ({ objects, crds }) => new Map([...objects, ...crds].map((object) => [objectKey(object), object])),
    );
    steady = (object, value) =>
      withoutRandom(value, first?.get(objectKey(object))?.value, other?.get(objectKey(object))?.value) as DataMap;
  }
  const tidy =
    (side: RenderedRelease | undefined): Tidy =>
    (object) =>
      withoutNoise(steady(object, object.value), `${side?.chart.name}-${side?.chart.version.replace("+", "_")}`);
  const changesIn = (part: "objects" | "crds"): ObjectChange[] =>
    objectChanges(before?.[part] ?? [], after?.[part] ?? [], [tidy(before), tidy(after)]);
  const shipped = (wanted: string): Pair<RenderedCrd> => [
    before?.crds.findLast(({ id }) => id === wanted),
    after?.crds.findLast(({ id }) => id === wanted),
  ];
  return {
    cluster: release.cluster,
    namespace: release.namespace,
    name: release.name,
    chart: (after ?? before)?.chart.name ?? release.chartName,
    from: before?.chart.version ?? null,
    to: after?.chart.version ?? null,
    objects: changesIn("objects"),
    crds: changesIn("crds").map((change) => crdChange(change, shipped(change.id), release, !before)),
    defaults: before && after ? chartDefaultChanges(before.chart, after.chart, release.values) : [],
  };
}
