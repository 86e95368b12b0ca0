// The changes in git that Flux does not carry to the cluster.
import { isDeepStrictEqual } from "node:util";
import { dig, textAt } from "../../base/data";
import type { FluxCluster, FluxObject, Kustomization, Release } from "../flux/model";
import { readOperatorAnnotation, readSwitch, spellSwitch } from "../flux/object";
import { kustomizationId } from "../flux/walk";
import { readChartContent } from "../render/local";
import type { ObjectChange } from "./model";
import { objectChanges, objectKey } from "./objects";
import { pairsOf, type Pair } from "./pairs";

const readSetting = ({ object }: Kustomization, name: string): unknown => dig(object?.value, "spec", name);

function explainSuspension(owner: Kustomization): string | undefined {
  const { object } = owner;
  const isSuspended =
    object?.kind === "ResourceSet"
      ? readOperatorAnnotation(object, "reconcile") === "disabled"
      : readSetting(owner, "suspend") === true;
  return isSuspended ? `${kustomizationId(owner)} is suspended` : undefined;
}

/** Why an object that the files no longer hold stays on the cluster. Undefined when Flux deletes it. */
export function explainStay(object: FluxObject, after: FluxCluster | undefined): string | undefined {
  if (readSwitch(object, "prune") === "disabled") return `it is marked \`${spellSwitch(object, "prune")}: disabled\``;
  const id = kustomizationId(object.owner);
  const kept = after?.kustomizations.find((one) => kustomizationId(one) === id);
  const owner = kept ?? object.owner;
  const policy = kept ? undefined : textAt(owner.object?.value, "spec", "deletionPolicy");
  const isDeleted = policy === "Delete" || policy === "WaitForTermination";
  if (policy === "Orphan") return `${id} has \`deletionPolicy: Orphan\``;
  if (readSetting(owner, "prune") === false && !isDeleted) return `${id} has \`prune: false\``;
  // A Kustomization that stays itself deletes nothing.
  const isOrphan = !kept && owner.object && owner.parent;
  return explainSuspension(owner) ?? (isOrphan && owner.object ? explainStay(owner.object, after) : undefined);
}

export function compareAppliedObjects(
  before: FluxObject[],
  after: FluxObject[],
  cluster: FluxCluster | undefined,
): ObjectChange[] {
  return pairsOf(before, after, objectKey).flatMap(([old, now]) =>
    objectChanges(old ? [old] : [], now ? [now] : []).map((change) => {
      const object = (now ?? old) as FluxObject;
      const held = now ? explainSuspension(now.owner) : explainStay(object, cluster);
      const isForced = readSetting(object.owner, "force") === true || readSwitch(object, "force") === "enabled";
      return { ...change, at: object.at(), ...(held && { held }), ...(isForced && { isForced }) };
    }),
  );
}

export const NOT_REBUILT =
  "its chart in git changes without a new version, and under the default `reconcileStrategy` Flux does not rebuild it";

function isBuiltByVersion({ object, namespace }: Release, cluster: FluxCluster | undefined): boolean {
  const reference = dig(object.value, "spec", "chartRef");
  const id = `${textAt(reference, "kind")}/${textAt(reference, "namespace") ?? namespace}/${textAt(reference, "name")}`;
  const helmChart = cluster?.objects.find((one) => one.kind === "HelmChart" && one.id === id);
  const spec = reference ? helmChart?.value.spec : dig(object.value, "spec", "chart", "spec");
  return spec !== undefined && textAt(spec, "reconcileStrategy") !== "Revision";
}

/** Why Flux leaves a release, or its chart, as it is. */
export async function explainHeldRelease(
  [old, now]: Pair<Release>,
  cluster: FluxCluster | undefined,
): Promise<string | undefined> {
  if (!now) return undefined;
  if (dig(now.object.value, "spec", "suspend") === true) return "the release is suspended";
  if (!old || !isDeepStrictEqual(old.object.value, now.object.value)) {
    const suspension = explainSuspension(now.object.owner);
    if (suspension) return suspension;
  }
  const { chart } = now;
  // A change to the HelmChart's own settings makes Flux build it anew.
  const readChart = (release: Release | undefined): unknown => [
    release?.chart,
    dig(release?.object.value, "spec", "chart"),
  ];
  if (chart?.type !== "local" || !isDeepStrictEqual(readChart(old), readChart(now))) return undefined;
  if (!isBuiltByVersion(now, cluster)) return undefined;
  const [before, after] = await Promise.all([old && readChartContent(old), readChartContent(now)]);
  return isDeepStrictEqual(before, after) ? undefined : NOT_REBUILT;
}
