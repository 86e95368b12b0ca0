// What a reviewer must see first, worked out from `diff` and `check`. All of it is plain text with `code spans`.
import { isDeepStrictEqual } from "node:util";
import type { PlacementRow } from "../findings/findings";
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

function immutableChanges({ id, kind, before, after }: ObjectChange): string[] {
  // Helm makes a hook anew at each upgrade.
  if (!before || !after || dig(after, "metadata", "annotations", "helm.sh/hook")) return [];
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
}

function lostPlacement({ before, after }: Placements, objects: ObjectChange[]): string[] {
  const lost = before.flatMap(({ cluster, workload, runsOn }) => {
    const now = after.find((row) => row.cluster === cluster && row.workload === workload);
    // A row is also missing when its release did not render, which says nothing of where it runs.
    if (!now && !objects.some((change) => change.id === workload && !change.after)) return [];
    const left = runsOn.filter((nodes) => !now?.runsOn.includes(nodes)).map((nodes) => `\`${nodes}\``);
    return left.length > 0
      ? [`\`${workload}\` ${now ? "no longer runs" : "is removed; it ran"} on ${left.join(", ")}`]
      : [];
  });
  // Where the repository does not describe its nodes, a dropped toleration is the only sign.
  const unplaced = objects.filter(({ id }) => !before.some(({ workload }) => workload === id));
  return [...lost, ...unplaced.flatMap(droppedTolerations)];
}

/**
 * Where two releases ship one CRD, as Karpenter's charts do, it is described once: by the release that applies it,
 * whose summary has no caveat.
 */
export function withEachCrdOnce(diff: RepositoryDiff): RepositoryDiff {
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

export function risksOf(diff: RepositoryDiff | undefined, placements: Placements): Risks {
  const releases = diff?.releases ?? [];
  const objects = [...releases, ...(diff?.clusters ?? [])].flatMap((part) => part.objects);
  const crds = (breaking: boolean): string[] =>
    releases
      .flatMap((release) => release.crds.filter((crd) => crd.breaking === breaking))
      .map(({ id, before, after, summary }) => {
        if (!before || !after) return `\`${id}\` ${before ? "is no longer shipped" : "is new"}`;
        return `\`${id}\`: ${summary.join("; ")}`;
      });
  return {
    placement: unique(lostPlacement(placements, objects)),
    privileges: unique(objects.flatMap(newPrivileges)),
    breakingCrds: unique(crds(true)),
    immutable: unique(objects.flatMap(immutableChanges)),
    crds: unique(crds(false)),
    removedValues: unique(releases.flatMap(removedOverrides)),
  };
}
