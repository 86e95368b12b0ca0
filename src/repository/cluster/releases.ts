// The releases whose versions are judged against a cluster's nodes.
import { EFA_PLUGIN } from "../../model/apps/catalog";
import type { ChartVersion } from "../../model/cluster/node-set";
import { isAwsKarpenter } from "../../model/facts/karpenter";
import type { Release } from "../flux/model";

export type ChartRelease = Pick<Release, "chartName" | "chart" | "versionAt">;

/** A chart in the repository may only wrap upstream's, so neither its version nor its values tell anything. */
const isPublished = ({ chart }: ChartRelease): boolean => chart?.type !== "local";

export function findKarpenterReleases<T extends ChartRelease>(releases: T[], name: "karpenter" | "karpenter-crd"): T[] {
  const readUrl = ({ chart }: T): string | undefined => (chart && "url" in chart ? chart.url : undefined);
  return releases.filter((one) => one.chartName === name && isPublished(one) && isAwsKarpenter(name, readUrl(one)));
}

export function findEfaReleases<T extends ChartRelease>(releases: T[]): T[] {
  return releases.filter((release) => release.chartName === EFA_PLUGIN && isPublished(release));
}

/** Undefined for a range, unless `resolved` gives the version that it stands for. */
export function readChartVersion(release: ChartRelease, resolved?: string): ChartVersion | undefined {
  const written = resolved ?? release.chart?.version ?? "";
  const version = /^(v?\d+\.\d+\.\d+(?:-[\w.-]+)?)(?:[+_][\w.-]+)?$/.exec(written)?.[1];
  return version === undefined ? undefined : { version, at: release.versionAt() };
}
