// From the config to clusters in which everything is decided.
import { requestFluxRole } from "./apps/private-ecr";
import { resolveApps } from "./apps/resolve";
import { requestAppRoles, warnOfMissingRoles } from "./apps/roles";
import { listWantedApps } from "./apps/wanted";
import { enabled } from "./config/layers";
import type { ClusterConfig, Config } from "./config/load";
import type { KeyPath } from "../base/data";
import { checkCiRepository } from "./cluster/ci";
import { resolveControllers } from "./cluster/controllers";
import { resolveKarpenter } from "./cluster/karpenter";
import {
  NOTHING_RUNNING,
  type Cluster,
  type Infrastructure,
  type NodePool,
  type RunningVersions,
} from "./cluster/model";
import { resolveNodeGroup } from "./cluster/node-groups";
import { resolveNodePool, type PoolCluster } from "./cluster/node-pools";
import { orderPools } from "./cluster/pool-order";
import { locateIn, type Faults, type ConfigLocation } from "./cluster/config-location";
import { CLUSTER_TAG, resolveTags } from "./cluster/tags";
import { resolveTerraform, warnOfUnusedSettings } from "./cluster/terraform";
import { LONGEST_NAMES } from "./facts/aws-names";
import { DEFAULT_KUBERNETES } from "./facts/kubernetes";
import { resolveLocation } from "./cluster/zones";
import { resolveTraining } from "./training/resolve";
import { addNeededSettings } from "./training/needs";

function resolveNodePools(scope: ConfigLocation, cluster: PoolCluster): NodePool[] {
  const pools = enabled(cluster.settings.nodePools);
  if (cluster.settings.apps?.karpenter) {
    const resolved = pools.map(([name, pool]) => resolveNodePool(scope, name, pool, cluster));
    return orderPools(scope, resolved);
  }
  for (const [name] of pools) {
    if (!scope.isWritten(["nodePools", name])) continue;
    const fix = `Turn karpenter on, or write \`${name}: false\`.`;
    scope.error(["nodePools", name], `node pool "${name}" needs Karpenter, which is off`, fix);
  }
  return [];
}

function resolveCluster(scope: ConfigLocation, written: ClusterConfig, running: RunningVersions): Cluster {
  const { key } = written;
  const settings = addNeededSettings(scope, written.settings);
  const name = settings.name ?? key;
  const builds = settings.terraform !== false;
  if (name !== key && key.length > LONGEST_NAMES.cluster) {
    scope.error([], "the cluster's key is too long", `Use at most ${LONGEST_NAMES.cluster} characters.`);
  }
  const location = resolveLocation(scope, settings);
  const kubernetesVersion = settings.kubernetesVersion ?? running.kubernetes() ?? DEFAULT_KUBERNETES;
  const tags = resolveTags(builds ? { [CLUSTER_TAG]: name } : {}, settings.tags);
  const surroundings = { ...location, name, kubernetesVersion, tags, builds, settings, running };
  warnOfUnusedSettings(scope, settings);

  const nodeGroups = enabled(settings.nodeGroups).map(([group, own]) =>
    resolveNodeGroup(scope, group, own, surroundings),
  );
  const nodePools = resolveNodePools(scope, surroundings);
  const controllers = resolveControllers(scope, nodeGroups, builds);
  const wanted = listWantedApps(scope, settings, { nodeGroups, nodePools });
  const appRoles = [...requestAppRoles(scope, wanted, surroundings), ...requestFluxRole(scope, wanted, surroundings)];
  const terraform = builds ? resolveTerraform(scope, key, surroundings, controllers, appRoles) : undefined;
  const karpenter = resolveKarpenter(scope, surroundings, nodePools, appRoles);
  const { region, zones } = location;
  const cluster: Infrastructure = {
    key,
    name,
    region,
    kubernetesVersion,
    zones,
    tags,
    terraform,
    karpenter,
    controllers,
    nodeGroups,
    nodePools,
    at: scope.at,
  };
  if (!terraform) warnOfMissingRoles(scope, appRoles);
  const apps = resolveApps(scope, wanted, cluster, running);
  return { ...cluster, apps, ...resolveTraining(scope, surroundings, cluster, apps) };
}

function checkApart(clusters: [ConfigLocation, Cluster][]): void {
  const owners = new Map<string, string>();
  for (const [scope, { key, name, terraform }] of clusters) {
    const claim = (thing: string, severity: "error" | "warn", path: KeyPath, why: string, fix: string): void => {
      const owner = owners.get(thing);
      if (owner) scope[severity](path, `clusters "${owner}" and "${key}" ${why}`, fix);
      else owners.set(thing, key);
    };
    claim(`key ${key.toLowerCase()}`, "error", [], "would share folders on macOS and Windows", "Rename one.");
    if (!terraform) continue;
    const fix = "Unless they are in different AWS accounts, give each its own name.";
    claim(`name ${name.toLowerCase()}`, "warn", ["name"], "have the same name, and so the same IAM role names", fix);
    if (!terraform.backend) continue;
    const state = `state ${terraform.backend.bucket}/${terraform.backend.key}`;
    claim(state, "error", ["terraform", "backend", "key"], "would share one Terraform state", "Give each its own key.");
  }
}

/** Goes on after a fault, to find them all. The clusters are in the order of `config.clusters`. */
export function resolveClusters(
  config: Config,
  runningIn: (key: string) => RunningVersions = () => NOTHING_RUNNING,
): { clusters: Cluster[]; faults: Faults } {
  const faults: Faults = { errors: [], warnings: [] };
  const clusters = config.clusters.map((written): [ConfigLocation, Cluster] => {
    const scope = locateIn(written, faults);
    const cluster = resolveCluster(scope, written, runningIn(written.key));
    if (cluster.terraform?.ci) checkCiRepository(scope, config.settings.github?.repository);
    return [scope, cluster];
  });
  checkApart(clusters);
  return { clusters: clusters.map(([, cluster]) => cluster), faults };
}
