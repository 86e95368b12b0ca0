// What a reviewer must see first, worked out from `diff` and `check`. All of it is plain text with `code spans`.
import { isDeepStrictEqual } from "node:util";
import type { Position } from "../../base/located";
import type { Severity } from "../findings/catalog";
import type { CheckResult, Finding, PlacementRow } from "../findings/findings";
import type { StepRuleId } from "../findings/step-rules";
import { summarizeCrd } from "../../repository/change/crds";
import { NOT_APPLIED } from "../../repository/change/release";
import type { CrdChange, ObjectChange, ReleaseDiff, RepositoryDiff } from "../../repository/change/model";
import { verbOf } from "../../repository/change/objects";
import { dig, listAt, textAt, unique } from "../../base/data";
import { newPrivileges, podSpecOf } from "./privileges";

export interface Risks {
  placement: string[];
  privileges: string[];
  breakingCrds: string[];
  immutable: string[];
  crds: string[];
  removedValues: string[];
}

/** Fields that the API server refuses to change. */
const IMMUTABLE: Record<string, string[]> = {
  ClusterRoleBinding: ["roleRef"],
  CSIDriver: ["spec.attachRequired", "spec.volumeLifecycleModes"],
  DaemonSet: ["spec.selector"],
  Deployment: ["spec.selector"],
  IngressClass: ["spec.controller"],
  Job: ["spec.selector", "spec.template", "spec.completionMode"],
  PersistentVolumeClaim: ["spec.accessModes", "spec.storageClassName", "spec.volumeMode"],
  PriorityClass: ["value", "preemptionPolicy"],
  RoleBinding: ["roleRef"],
  RuntimeClass: ["handler"],
  Secret: ["type"],
  Service: ["spec.clusterIP"],
  StatefulSet: ["spec.selector", "spec.serviceName", "spec.podManagementPolicy", "spec.volumeClaimTemplates"],
  StorageClass: ["provisioner", "parameters", "reclaimPolicy", "volumeBindingMode"],
};

/** Writing out one of these is no change. */
const SERVER_DEFAULTS: Record<string, string> = {
  "spec.completionMode": "NonIndexed",
  "spec.podManagementPolicy": "OrderedReady",
  "spec.volumeMode": "Filesystem",
  preemptionPolicy: "PreemptLowerPriority",
  reclaimPolicy: "Delete",
  type: "Opaque",
  volumeBindingMode: "Immediate",
};

function immutableChanges({ id, kind, before, after, isForced }: ObjectChange): string[] {
  // Helm makes a hook anew at each upgrade.
  if (!before || !after || isForced || dig(after, "metadata", "annotations", "helm.sh/hook")) return [];
  const fields = before.immutable === true ? ["data", "binaryData"] : Object.hasOwn(IMMUTABLE, kind) && IMMUTABLE[kind];
  const valueOf = (object: unknown, field: string): unknown =>
    dig(object, ...field.split(".")) || SERVER_DEFAULTS[field];
  return (fields || [])
    .filter((field) => !isDeepStrictEqual(valueOf(before, field), valueOf(after, field)))
    .map(
      (field) => `\`${id}\` changes \`${field}\`, which is immutable: the upgrade fails until the object is deleted`,
    );
}

function droppedTolerations({ id, before, after }: ObjectChange): string[] {
  if (!after) return [];
  const [old = [], kept = []] = [before, after].map((object) =>
    listAt(podSpecOf(object), "tolerations").map((toleration) => ({
      key: textAt(toleration, "key") ?? "",
      effect: textAt(toleration, "effect") ?? "",
    })),
  );
  return old
    .filter((was) => !kept.some(({ key, effect }) => [was.key, ""].includes(key) && [was.effect, ""].includes(effect)))
    .map(
      ({ key, effect }) =>
        `\`${id}\` no longer tolerates ${key ? `\`${key}\`` : "every taint"}${effect && ` (${effect})`}`,
    );
}

function removedOverrides({ name, defaults }: ReleaseDiff): string[] {
  const nested = (a: string, b: string): boolean => a.startsWith(`${b}.`) || b.startsWith(`${a}.`);
  const added = defaults.filter(({ before }) => before === undefined);
  // An empty map that gains keys, or a map that is emptied, is still there.
  return defaults
    .filter(
      ({ key, after, overridden }) => overridden && after === undefined && !added.some((now) => nested(now.key, key)),
    )
    .map(({ key }) => `\`${name}\` sets \`${key}\`, which the chart's values no longer have`);
}

export interface Placements {
  before: PlacementRow[];
  after: PlacementRow[];
  /** The node sets of each cluster after the step. */
  columns?: CheckResult["nodeSets"] | undefined;
}

/** One thing that a reviewer must weigh. */
export interface Risk {
  rule: StepRuleId;
  cluster: string;
  /** Undefined when no one line causes it. */
  at: Position | undefined;
  message: string;
  /** Default: the rule's usual fix. */
  fix?: string;
  /** Default: the rule's usual severity. */
  severity?: Severity;
}

interface LocatedChange<T = ObjectChange> extends Pick<Risk, "cluster" | "at"> {
  change: T;
}

export function listObjectChanges({ releases, clusters }: RepositoryDiff): LocatedChange[] {
  return [
    ...releases.flatMap(({ cluster, at, objects }) => objects.map((change) => ({ cluster, at, change }))),
    ...clusters.flatMap(({ cluster, objects }) => objects.map((change) => ({ cluster, at: change.at, change }))),
  ];
}

function listCrdChanges(diff: RepositoryDiff): LocatedChange<CrdChange>[] {
  const plain = listObjectChanges(diff).filter(
    ({ change }) => change.kind === "CustomResourceDefinition" && !change.held,
  );
  return [
    ...diff.releases.flatMap(({ cluster, at, crds }) => crds.map((change) => ({ cluster, at, change }))),
    ...plain.map((one) => ({
      ...one,
      change: { ...one.change, ...summarizeCrd(one.change.before, one.change.after) },
    })),
  ];
}

function findInObjects<T>(objects: LocatedChange<T>[], rule: StepRuleId, find: (change: T) => string[]): Risk[] {
  return objects.flatMap(({ cluster, at, change }) => find(change).map((message) => ({ rule, cluster, at, message })));
}

function findLostPlacement({ before, after, columns }: Placements, objects: LocatedChange[]): Risk[] {
  const nodeSets = (name: string): string[] | undefined => columns?.find(({ cluster }) => cluster === name)?.names;
  const lost = before.flatMap(({ cluster, workload, runsOn }): Risk[] => {
    const now = after.find((row) => row.cluster === cluster && row.workload === workload);
    const changed = objects.find((one) => one.cluster === cluster && one.change.id === workload.split(" (")[0]);
    // A row is also missing when its release did not render, which says nothing of where it runs.
    if (!now && (!changed || changed.change.after || changed.change.held)) return [];
    // Neither does a node set that is gone, or one of which the repository no longer tells.
    const isLeft = (nodes: string): boolean =>
      !now?.runsOn.includes(nodes) && !now?.undecided?.includes(nodes) && (nodeSets(cluster)?.includes(nodes) ?? true);
    const left = runsOn.filter(isLeft).map((nodes) => `\`${nodes}\``);
    const message = `\`${workload}\` ${now ? "no longer runs" : "is removed; it ran"} on ${left.join(", ")}`;
    return left.length > 0 ? [{ rule: "placement-lost", cluster, at: changed?.at, message }] : [];
  });
  // Where the repository does not describe its nodes, a dropped toleration is the only sign.
  const unplaced = objects.filter(({ change }) => !before.some(({ workload }) => workload === change.id));
  return [...lost, ...findInObjects(unplaced, "placement-lost", droppedTolerations)];
}

/**
 * Where two releases ship one CRD, as Karpenter's charts do, it is described once: by the release that applies it,
 * whose summary has no caveat.
 */
export function withEachCrdOnce<T extends RepositoryDiff>(diff: T): T {
  const all = diff.releases.flatMap(({ cluster, crds }) => crds.map((crd) => ({ cluster, crd })));
  all.sort((a, b) => a.crd.summary.length - b.crd.summary.length);
  const releases = diff.releases.map((release) => {
    const alike = (crd: CrdChange): CrdChange | undefined =>
      all.find(({ cluster, crd: other }) => {
        const same = cluster === release.cluster && other.id === crd.id && verbOf(other) === verbOf(crd);
        return same && (other.breaking || !crd.breaking) && other.summary.every((line) => crd.summary.includes(line));
      })?.crd;
    return { ...release, crds: release.crds.filter((crd) => alike(crd) === crd) };
  });
  return { ...diff, releases };
}

function describeCrd({ id, before, after, summary }: CrdChange): string {
  if (!before || !after) return `\`${id}\` ${before ? "is no longer shipped" : "is new"}`;
  return `\`${id}\`: ${summary.join("; ")}`;
}

/** The API server refuses a CRD that lacks a version in its `status.storedVersions`. */
function findDroppedStorage({ id, before, after, summary }: CrdChange): string[] {
  const storage = listAt(before, "spec", "versions").find((version) => dig(version, "storage") === true);
  const stored = textAt(storage, "name");
  const kept = listAt(after, "spec", "versions").map((version) => textAt(version, "name"));
  if (!after || !stored || kept.includes(stored) || summary.some((line) => line.startsWith(NOT_APPLIED))) return [];
  return [`\`${id}\` drops \`${stored}\`, the version that its objects are stored in, so the API server refuses it`];
}

/** The risks that show in the changed objects themselves. */
export function findObjectRisks(diff: RepositoryDiff, placements: Placements): Risk[] {
  const [objects, crds] = [listObjectChanges(diff), listCrdChanges(withEachCrdOnce(diff))];
  const releases = diff.releases.map((change) => ({ cluster: change.cluster, at: change.at, change }));
  return [
    ...findLostPlacement(placements, objects),
    ...findInObjects(objects, "privilege-new", newPrivileges),
    ...findInObjects(objects, "immutable-field", immutableChanges),
    ...findInObjects(crds, "crd-version-dropped", findDroppedStorage),
    ...findInObjects(crds, "crd-breaking", (crd) => (crd.breaking ? [describeCrd(crd)] : [])),
    ...findInObjects(releases, "values-removed", removedOverrides),
  ];
}

/** The risks in the lists of a pull request's body. */
export function groupRisks(risks: Pick<Finding, "rule" | "message">[], diff: RepositoryDiff | undefined): Risks {
  const listRule = (wanted: StepRuleId): string[] =>
    unique(risks.filter(({ rule }) => rule === wanted).map(({ message }) => message));
  const harmless = (diff?.releases ?? []).flatMap(({ crds }) => crds.filter(({ breaking }) => !breaking));
  return {
    placement: listRule("placement-lost"),
    privileges: listRule("privilege-new"),
    breakingCrds: listRule("crd-breaking"),
    immutable: listRule("immutable-field"),
    crds: unique(harmless.map(describeCrd)),
    removedValues: listRule("values-removed"),
  };
}
