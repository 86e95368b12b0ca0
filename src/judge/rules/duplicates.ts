import { isDeepStrictEqual } from "node:util";
import type { FluxObject, Release } from "../../repository/flux/model";
import { groupOf, readSwitch } from "../../repository/flux/object";
import { brief } from "../placement/explain";
import { dig, textAt } from "../../base/data";
import { canBePruned } from "../subject/pruning";
import type { Report, Rules, Subject } from "../subject/rule";
import { isRelease, unitId } from "../subject/waits";

/** Each item that shares a key with an earlier one, paired with that one. */
function repeats<T>(items: T[], keyOf: (item: T) => unknown[]): [T, T][] {
  const first = new Map<string, T>();
  return items.flatMap((item): [T, T][] => {
    const key = JSON.stringify(keyOf(item));
    const earlier = first.get(key);
    if (!earlier) first.set(key, item);
    return earlier ? [[item, earlier]] : [];
  });
}

/** With `kubeConfig`, Flux applies to another cluster. */
const destination = (object: FluxObject | undefined): unknown => dig(object?.value, "spec", "kubeConfig");

function duplicateObjects(objects: FluxObject[], report: Report): void {
  const enforced = objects.filter((object) => !["ifnotpresent", "ignore"].includes(readSwitch(object, "ssa") ?? ""));
  const keyOf = ({ apiVersion, id, owner }: FluxObject): unknown[] => [
    groupOf(apiVersion),
    id,
    destination(owner.object),
  ];
  for (const [object, earlier] of repeats(enforced, keyOf)) {
    const same = isDeepStrictEqual(object.value, earlier.value);
    if (same && !canBePruned(object) && !canBePruned(earlier)) continue;
    const both = `both ${unitId(earlier.owner)} and ${unitId(object.owner)} apply ${object.id}`;
    const effect = same ? "removing it from one can delete it for both" : "they differ, so each undoes the other";
    const fix = `Keep it in one of them${object.file === earlier.file ? "" : `. The other copy is in ${earlier.file}`}.`;
    report.find(
      "duplicate-object",
      object.at(["metadata", "name"]),
      `${both}; ${effect}`,
      fix,
      same ? "warning" : "error",
    );
  }
}

/** helm-controller takes over an object that exists, so no install fails and the two go on undoing each other. */
function duplicatesInCharts({ cluster, rendered }: Subject, report: Report): void {
  const copies = [
    ...cluster.objects.map((object) => ({ object, from: object.owner, holders: [object.owner.object] })),
    ...rendered.flatMap(({ release, objects }) =>
      objects
        .filter(({ hook, kind }) => !hook && kind !== "Namespace" && !release.partialValues)
        .map((object) => ({ object, from: release, holders: [release.object, release.object.owner.object] })),
    ),
  ];
  const pairs = repeats(copies, ({ object, holders }) => [
    groupOf(object.apiVersion),
    object.id,
    holders.map(destination).filter(Boolean),
  ]);
  const reported = new Set<string>();
  for (const [{ object, from }, { from: other }] of pairs) {
    const both = `both ${unitId(other)} and ${unitId(from)}`;
    // Two that share a release name are reported as that.
    if (!isRelease(from) || (isRelease(other) && other.releaseName === from.releaseName) || reported.has(both))
      continue;
    reported.add(both);
    const ids = pairs.flatMap(([one, earlier]) => (one.from === from && earlier.from === other ? one.object.id : []));
    report.find(
      "duplicate-object",
      from.object.at(["spec", "values"]),
      `${both} apply ${brief(ids, "object")}; removing either can delete what the other needs`,
      `Rename ${object.id} or turn it off in the values, or keep only the chart's copy.`,
      "warning",
    );
  }
}

function duplicateReleases(releases: Release[], report: Report): void {
  const storage = ({ object, namespace }: Release): string =>
    textAt(object.value, "spec", "storageNamespace") ?? namespace;
  const within = (namespaceOf: (release: Release) => string): [Release, Release][] =>
    repeats(releases, (release) => [
      release.releaseName,
      namespaceOf(release),
      destination(release.object),
      destination(release.object.owner.object),
    ]);
  // In one storage namespace they share Helm's history; in one target namespace, its claim on objects.
  for (const [release, earlier] of new Map([...within(storage), ...within((one) => one.targetNamespace)])) {
    if (release.object.id === earlier.object.id) continue;
    const named = textAt(release.object.value, "spec", "releaseName") !== undefined;
    report.find(
      "duplicate-release",
      release.object.at(named ? ["spec", "releaseName"] : ["metadata", "name"]),
      `both ${earlier.object.id} and ${release.object.id} manage the Helm release "${release.releaseName}"`,
      "Give the newer one its own releaseName. Renaming a release that is running uninstalls it.",
    );
  }
}

export const duplicateRules: Rules = (subject, report) => {
  duplicateObjects(subject.cluster.objects, report);
  if (subject.rendered.length > 0) duplicatesInCharts(subject, report);
  duplicateReleases(subject.cluster.releases, report);
};
