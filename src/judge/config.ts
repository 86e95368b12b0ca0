// The config's clusters, resolved and judged. Whatever is written from a config comes through here.
import { byPosition, InputError, type Located } from "../base/located";
import { EFA_PLUGIN, KARPENTER } from "../model/apps/catalog";
import type { Cluster, RunningVersions } from "../model/cluster/model";
import { locateIn } from "../model/cluster/config-location";
import type { Config } from "../model/config/load";
import { resolveClusters } from "../model/resolve";
import { judgeEfaChart } from "./cluster/efa-chart";
import { judgeKarpenterVersion } from "./cluster/karpenter-version";

/** A fault under `defaults` is met once for each cluster, and told once. */
function distinct(faults: Located[]): Located[] {
  return [...new Map(faults.map((one) => [`${one.line}:${one.column} ${one.message}`, one])).values()].sort(byPosition);
}

/** Throws an InputError that lists every fault. The clusters are in the order of `config.clusters`. */
export function judgeConfig(
  config: Config,
  runningIn?: (key: string) => RunningVersions,
): { clusters: Cluster[]; warnings: Located[] } {
  const { clusters, faults } = resolveClusters(config, runningIn);
  for (const [index, written] of config.clusters.entries()) {
    const cluster = clusters[index] as Cluster;
    for (const { name, version } of cluster.apps) {
      const scope = locateIn(written, faults).within(["apps", name], `app "${name}"`);
      if (name === KARPENTER) judgeKarpenterVersion(cluster, version, scope);
      if (name === EFA_PLUGIN) judgeEfaChart(cluster, version, scope);
    }
  }
  if (faults.errors.length > 0) throw new InputError(distinct(faults.errors));
  return { clusters, warnings: distinct(faults.warnings) };
}
