// The versions that a cluster really installs, which a patch or an override file may set in place of our files.
import type { LocateRunning, RunningPlace } from "../../judge/config";
import { isExactVersion } from "../../base/versions";
import { declareCluster } from "../../repository/declared/cluster";
import type { Repository } from "../../repository/declared/repository";
import { isOverrideFile } from "../../repository/terraform/folders";

export async function locateInstalled(repository: Repository, renames: Map<string, string>): Promise<LocateRunning> {
  const formerNames = new Map([...renames].map(([former, now]) => [now, former]));
  const isOurs = (file: string): boolean => (formerNames.get(file) ?? file).endsWith("/app/helmrelease.yaml");
  const places = new Map<string, () => RunningPlace | undefined>();
  for (const { key } of repository.run.config?.clusters ?? []) {
    const cluster = repository.clusterWithKey(key);
    const kubernetes = await cluster.runningKubernetes();
    const isOverridden = kubernetes !== undefined && isOverrideFile(kubernetes.at.file);
    places.set(`${key} kubernetesVersion`, () =>
      isOverridden ? { ...kubernetes.at, patchedTo: kubernetes.value } : kubernetes?.at,
    );
    if (!repository.files().entries(cluster.root.path)) continue;
    for (const release of (await declareCluster(repository, cluster)).releases) {
      const { name, chart } = release;
      places.set(`${key} apps ${name} version`, () => {
        const at = release.versionAt();
        const isPatched = chart !== undefined && isExactVersion(chart.version) && !isOurs(at.file);
        return isPatched ? { ...at, patchedTo: chart.version } : at;
      });
    }
  }
  return (key, path) => places.get([key, ...path].join(" "))?.();
}
