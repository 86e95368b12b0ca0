// A cluster that is promoted from another starts each of its parts on the version that the other runs.
import { NOTHING_RUNNING, type RunningVersions } from "../../model/cluster/model";
import type { Config } from "../../model/config/load";

export function seedFromPredecessors(
  config: Config,
  running: Map<string, RunningVersions>,
): (key: string) => RunningVersions {
  const predecessors = new Map(config.clusters.map(({ key, settings }) => [key, settings.promote?.from]));
  return (key) => {
    const chain = new Set([key]);
    for (const link of chain) chain.add(predecessors.get(link) ?? key);
    const first = (read: (versions: RunningVersions) => string | undefined): string | undefined =>
      [...chain].map((link) => read(running.get(link) ?? NOTHING_RUNNING)).find((version) => version !== undefined);
    return {
      places: running.get(key)?.places,
      kubernetes: () => first((versions) => versions.kubernetes()),
      module: (name) => first((versions) => versions.module(name)),
      app: (name) => first((versions) => versions.app(name)),
      gitTag: (app) => first((versions) => versions.gitTag(app)),
      ami: (pool, family) => first((versions) => versions.ami(pool, family)),
    };
  };
}
