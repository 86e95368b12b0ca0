// What a step between two states of a cluster's Flux objects uninstalls or terminates.
import { isDeepStrictEqual } from "node:util";
import { dig, listAt, mapAt, textAt, textsAt, unique } from "../../base/data";
import { holdsDrift } from "../../model/cluster/disruption";
import { KARPENTER } from "../../model/apps/catalog";
import { pairsOf, type Pair } from "../../repository/change/pairs";
import type { FluxCluster, FluxObject, Release } from "../../repository/flux/model";
import { groupOf } from "../../repository/flux/object";
import { kustomizationId } from "../../repository/flux/walk";
import { canBePruned } from "../subject/pruning";
import { removal, replacement, type GuardedFact, type Loss } from "./losses";

export const WITHOUT_KARPENTER =
  "without Karpenter nothing terminates its nodes, so remove the pools in a change of their own first";

export const staysBehind = (namespace: string): string =>
  `the HelmRelease in ${namespace} stays until you delete it, and its CRDs stay even then`;

const INSTALLED_AS: [GuardedFact, (release: Release) => string][] = [
  ["namespace", ({ namespace }) => namespace],
  ["namespace", ({ targetNamespace }) => targetNamespace],
  ["namespace", ({ object, namespace }) => textAt(object.value, "spec", "storageNamespace") ?? namespace],
  ["chart", ({ chartName }) => chartName],
  ["releaseName", ({ releaseName }) => releaseName],
];

/** A Kustomization that is deleted takes its objects with it, even those that another one has just applied. */
function prunesOnDeletion({ owner }: FluxObject, after: FluxCluster): boolean {
  const isKept = after.kustomizations.some((one) => kustomizationId(one) === kustomizationId(owner));
  return !isKept && textAt(owner.object?.value, "spec", "deletionPolicy") !== "Orphan";
}

function judgeRelease(old: Release, before: FluxCluster, after: FluxCluster | undefined): Loss[] {
  const isNew = ({ object }: Release): boolean => !before.releases.some((other) => other.object.id === object.id);
  const namesakes = after?.releases.filter(({ name }) => name === old.name) ?? [];
  const now = namesakes.find(({ namespace }) => namespace === old.namespace) ?? namesakes.find(isNew);
  const left = canBePruned(old.object) ? undefined : staysBehind(old.namespace);
  if (!now || !after) return [removal("apps", old.name, left)];
  for (const [fact, read] of INSTALLED_AS) {
    const [from, to] = [read(old), read(now)];
    if (from !== to)
      return [replacement("apps", old.name, { fact, from, to }, now.namespace === old.namespace ? undefined : left)];
  }
  if (left || !prunesOnDeletion(old.object, after)) return [];
  return [
    replacement("apps", old.name, { fact: "kustomization", from: old.object.owner.name, to: now.object.owner.name }),
  ];
}

const objectsOf = (cluster: FluxCluster | undefined, kind: string): FluxObject[] =>
  cluster?.objects.filter((object) => object.kind === kind && groupOf(object.apiVersion).startsWith("karpenter.")) ??
  [];

export function judgeFluxLosses([before, after]: Pair<FluxCluster>): Loss[] {
  if (!before) return [];
  const kept = new Set(objectsOf(after, "NodePool").map(({ name }) => name));
  const left = after?.releases.some(({ chartName }) => chartName === KARPENTER) ? undefined : WITHOUT_KARPENTER;
  return [
    ...before.releases.flatMap((release) => judgeRelease(release, before, after)),
    ...objectsOf(before, "NodePool").flatMap(({ name }) => (kept.has(name) ? [] : removal("nodePools", name, left))),
  ];
}

/** A pool whose running nodes no longer match it. */
export interface PoolDrift {
  pool: FluxObject;
  /** The fields of the NodePool and its EC2NodeClass that cause it. */
  fields: string[];
  /** The pool's budgets let Karpenter replace no drifted node. */
  held: boolean;
}

const changedKeys = (old: Record<string, unknown>, now: Record<string, unknown>): string[] =>
  unique([...Object.keys(old), ...Object.keys(now)]).filter((key) => !isDeepStrictEqual(old[key], now[key]));

/** A requirement drifts only the nodes that it rules out, so a longer list of allowed values drifts none. */
function narrowedRequirements(old: unknown, now: unknown): string[] {
  const isImplied = (wanted: unknown): boolean =>
    listAt(old, "requirements").some((had) => {
      const isList = textAt(had, "operator") === "In" && textAt(wanted, "operator") === "In";
      if (!isList || dig(had, "key") !== dig(wanted, "key")) return isDeepStrictEqual(had, wanted);
      return textsAt(had, "values").every((value) => textsAt(wanted, "values").includes(value));
    });
  return listAt(now, "requirements").flatMap((wanted) => (isImplied(wanted) ? [] : (textAt(wanted, "key") ?? [])));
}

export function findPoolDrift(clusters: Pair<FluxCluster>): PoolDrift[] {
  const [before = [], after = []] = clusters.map((cluster) => objectsOf(cluster, "NodePool"));
  return pairsOf(before, after, ({ name }) => name).flatMap(([old, now]): PoolDrift[] => {
    if (!old || !now) return [];
    const [was, is] = [old, now].map(({ value }, side) => {
      const template = mapAt(value, "spec", "template");
      const { requirements, ...spec } = mapAt(template, "spec");
      const name = textAt(spec, "nodeClassRef", "name");
      const nodeClass = objectsOf(clusters[side], "EC2NodeClass").find((one) => one.name === name);
      return {
        requirements,
        fields: { ...mapAt(template, "metadata"), ...spec },
        nodeClass: mapAt(nodeClass?.value, "spec"),
      };
    });
    if (!was || !is) return [];
    const fields = [
      ...narrowedRequirements(was, is),
      ...changedKeys(was.fields, is.fields),
      ...changedKeys(was.nodeClass, is.nodeClass),
    ];
    const held = holdsDrift(listAt(now.value, "spec", "disruption", "budgets"));
    return fields.length > 0 ? [{ pool: now, fields, held }] : [];
  });
}
