// How much of a cluster the rules need to see, to tell what a change brings.
import { isDeepStrictEqual } from "node:util";
import { dig, mapAt, textAt } from "../../base/data";
import type { ClusterComparison } from "../../repository/change/cluster";
import type { ObjectChange } from "../../repository/change/model";
import type { Release } from "../../repository/flux/model";
import { groupOf } from "../../repository/flux/object";
import { refusesOwnership } from "./failures";
import { containersOf, podSpecOf } from "./privileges";

/** The rules about nodes read these charts, whichever release has changed. */
export const concernsNodes = ({ chartName }: Release): boolean =>
  /karpenter|device-plugin|feature-discovery|gpu-operator|neuron/.test(chartName);

const CHART_SETTINGS = ["chart", "values", "valuesFrom", "ref", "version"];

function changesOnlyChart({ kind, before, after }: ObjectChange): boolean {
  const listRest = (object: unknown): unknown => [
    dig(object, "metadata"),
    dig(object, "spec", "chart", "spec", "sourceRef"),
    Object.entries(mapAt(object, "spec")).filter(([key]) => !CHART_SETTINGS.includes(key)),
  ];
  return /^(HelmRelease|HelmChart|OCIRepository)$/.test(kind) && isDeepStrictEqual(listRest(before), listRest(after));
}

/** No other release or node can be affected by a built-in object that stays, and whose pods go where they went. */
function keepsItsPlace({ before, after }: ObjectChange): boolean {
  const readScheduling = (object: unknown): unknown => {
    const pod = podSpecOf(object);
    const requests = containersOf(pod).map((container) => dig(container, "resources"));
    return [requests, ...["nodeSelector", "affinity", "tolerations"].map((key) => dig(pod, key))];
  };
  const isBuiltIn = /^([a-z]+\/|[\w.]+\.k8s\.io\/)?v\w+$/.test(String(dig(after, "apiVersion")));
  return before !== undefined && isBuiltIn && isDeepStrictEqual(readScheduling(before), readScheduling(after));
}

/** The change only retunes some releases, so that their own renderings tell all that it brings. */
export function isConfined({ diff, renderings }: ClusterComparison): boolean {
  const touched = [...renderings.values()].flat().flatMap((rendering) => rendering?.release ?? []);
  return (
    diff.clusters.every(({ objects }) => objects.every(changesOnlyChart)) &&
    diff.releases.every(({ objects, crds }) => crds.length === 0 && objects.every(keepsItsPlace)) &&
    !touched.some(concernsNodes) &&
    diff.releases.length + diff.clusters.length > 0
  );
}

/** Any release may hold what such a release cannot adopt. */
export function refusesAdoption({ renderings }: ClusterComparison): boolean {
  const touched = [...renderings.values()].flatMap(([, after]) => after?.release ?? []);
  return touched.some((release) => refusesOwnership(release, "install") || refusesOwnership(release, "upgrade"));
}

/** Tells the untouched releases that must be rendered too. `changesNodes` is for Terraform's node groups. */
export function chooseNeighbours(part: ClusterComparison, changesNodes: boolean): (release: Release) => boolean {
  const { diff, renderings } = part;
  if (refusesAdoption(part)) return () => true;
  const touched = [...renderings.values()].flatMap(([, after]) => after?.release ?? []);
  const objects = diff.clusters.flatMap((cluster) => cluster.objects);
  const movesPods = diff.releases.some((release) => !release.objects.every(keepsItsPlace));
  const changesPools = objects.some(({ kind }) => /^(NodePool|EC2NodeClass|NodeFeatureRule|DaemonSet)$/.test(kind));
  const needsNodes = changesNodes || changesPools || movesPods || touched.some(concernsNodes);
  // The chart that brings a custom resource's CRD mostly has the name of its group, as cert-manager and Kueue do.
  const groups = objects.flatMap(({ after }) => groupOf(textAt(after, "apiVersion") ?? "").split("."));
  return (release) =>
    (needsNodes && concernsNodes(release)) || groups.includes(release.chartName.replace(/-crds?$/, ""));
}
