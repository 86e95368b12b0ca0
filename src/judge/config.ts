// The config's clusters, resolved and judged. Whatever is written from a config comes through here.
import { dig, type KeyPath } from "../base/data";
import { byPosition, InputError, located, type Located, type Position } from "../base/located";
import { isBefore } from "../base/versions";
import { EFA_PLUGIN, KARPENTER } from "../model/apps/catalog";
import { describeFoundation } from "../model/cluster/config-foundation";
import type { Cluster, RunningVersions } from "../model/cluster/model";
import type { ChartVersion } from "../model/cluster/node-set";
import type { ClusterConfig, Config } from "../model/config/load";
import { isAwsKarpenter, KARPENTER_SINCE } from "../model/facts/karpenter";
import { resolveClusters } from "../model/resolve";
import { judgeEfaChart } from "./cluster/efa-chart";
import { judgeFoundation } from "./cluster/foundation";
import { judgeKarpenterVersion } from "./cluster/karpenter-version";
import { judgeKubernetesVersion } from "./cluster/kubernetes-version";
import { judgeNodeSets } from "./cluster/node-sets";
import { judgeUpdateStrategy } from "./cluster/set-capacity";
import { WEIGHTS, type Verdict } from "./cluster/verdict";

export interface RunningPlace extends Position {
  /** A patch there sets this version, whatever the config and our own files say. */
  patchedTo?: string;
}

/** Where a cluster's files hold a running version. `path` is `["kubernetesVersion"]` or `["apps", name, "version"]`. */
export type LocateRunning = (cluster: string, path: KeyPath) => RunningPlace | undefined;

/** A fault under `defaults` is met once for each cluster, and told once. */
function distinct(faults: Located[]): Located[] {
  const identify = ({ file, line, column, message }: Located): string => `${file}:${line}:${column} ${message}`;
  return [...new Map(faults.map((one) => [identify(one), one])).values()].sort(byPosition);
}

/** Our templates need more of Karpenter than a cluster does, and nothing else matters until they have it. */
function judgeKarpenterApp(cluster: Cluster, chart: ChartVersion): Verdict[] {
  if (!isBefore(chart.version, KARPENTER_SINCE.keptCrds)) return [...judgeKarpenterVersion(cluster, chart)];
  const message = `Karpenter ${chart.version} is too old: its CRD chart cannot protect the CRDs before ${KARPENTER_SINCE.keptCrds}`;
  const fix = "Upgrade it with Helm first; docs/adopting.md in gitops-init has the steps.";
  return [{ rule: "karpenter-crd-unprotected", severity: "convention", at: chart.at, message, fix }];
}

function judgeCluster(cluster: Cluster, written: ClusterConfig, locateRunning?: LocateRunning): Verdict[] {
  const locate = (path: KeyPath, version: string): Position =>
    (dig(written.settings, ...path) === version ? undefined : locateRunning?.(cluster.key, path)) ?? cluster.at(path);
  const { kubernetesVersion, terraform } = cluster;
  const charts = cluster.apps.filter((app) => app.kind === "chart");
  const ofApps = charts.flatMap(({ name, repository, version }) => {
    const placeChart = (): ChartVersion => {
      const path = ["apps", name, "version"];
      const running = locateRunning?.(cluster.key, path);
      return running?.patchedTo ? { version: running.patchedTo, at: running } : { version, at: locate(path, version) };
    };
    if (name === KARPENTER && isAwsKarpenter(name, repository)) return judgeKarpenterApp(cluster, placeChart());
    return name === EFA_PLUGIN ? [...judgeEfaChart(cluster, placeChart())] : [];
  });
  return [
    ...judgeKubernetesVersion({ kubernetesVersion, at: (path) => locate(path, kubernetesVersion) }),
    ...judgeFoundation(describeFoundation(cluster, written.settings), cluster),
    ...judgeNodeSets(cluster),
    ...(terraform ? cluster.nodeGroups.flatMap((group) => [...judgeUpdateStrategy(group, terraform.modules.eks)]) : []),
    ...ofApps,
  ];
}

/**
 * Throws an InputError that lists every fault. The clusters are in the order of `config.clusters`. A fault in a
 * version that the config does not hold is placed where `locateRunning` says.
 */
export function judgeConfig(
  config: Config,
  runningIn?: (key: string) => RunningVersions,
  locateRunning?: LocateRunning,
): { clusters: Cluster[]; warnings: Located[] } {
  const { clusters, faults } = resolveClusters(config, runningIn);
  for (const [index, written] of config.clusters.entries()) {
    for (const { severity, at, message, fix } of judgeCluster(clusters[index] as Cluster, written, locateRunning)) {
      faults[WEIGHTS[severity].config === "error" ? "errors" : "warnings"].push(located(at, message, fix));
    }
  }
  if (faults.errors.length > 0) throw new InputError(distinct(faults.errors));
  return { clusters, warnings: distinct(faults.warnings) };
}
