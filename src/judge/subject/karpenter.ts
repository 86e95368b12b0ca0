import type { ChartVersion } from "../../model/cluster/node-set";
import { findKarpenterReleases, readChartVersion } from "../../repository/cluster/releases";
import type { Release } from "../../repository/flux/model";
import type { Subject } from "./rule";

export function releasesOf({ cluster }: Pick<Subject, "cluster">, chart: "karpenter" | "karpenter-crd"): Release[] {
  return findKarpenterReleases(cluster.releases, chart);
}

/** Undefined for a range that was not resolved. */
export function findChartVersion({ rendered }: Subject, release: Release): ChartVersion | undefined {
  return readChartVersion(release, rendered.find((one) => one.release === release)?.chart.version);
}

/** Karpenter's version, without the `v` that its early releases had. */
export function exactVersion(subject: Subject, release: Release): string | undefined {
  return findChartVersion(subject, release)?.version.replace(/^v/, "");
}
