import type { Release } from "../../repository/flux/model";
import type { Subject } from "./rule";

/** A chart in the repository may only wrap upstream's, so neither its version nor its values tell anything. */
export function releasesOf({ cluster }: Pick<Subject, "cluster">, chart: "karpenter" | "karpenter-crd"): Release[] {
  return cluster.releases.filter((release) => release.chartName === chart && release.chart?.type !== "local");
}

/** Undefined for a range that was not resolved. */
export function exactVersion({ rendered }: Subject, release: Release): string | undefined {
  const version = rendered.find((one) => one.release === release)?.chart.version ?? release.chart?.version;
  return /^v?(\d+\.\d+\.\d+(?:-[\w.-]+)?)(?:[+_][\w.-]+)?$/.exec(version ?? "")?.[1];
}
