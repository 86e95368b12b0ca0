// A cluster's storage and queues, once its nodes and apps are known.
import { unique } from "../../base/data";
import { isBefore } from "../../base/versions";
import type { App } from "../cluster/app";
import type { ConfigLocation } from "../cluster/config-location";
import type { Cluster, Infrastructure } from "../cluster/model";
import type { PoolCluster } from "../cluster/node-pools";
import { KUEUE } from "./needs";
import { QUEUES_KUSTOMIZATION, resolveQueues } from "./queues";
import { nameStorageKustomization, resolveStorage } from "./storage";

/** This is the first release that serves `kueue.x-k8s.io/v1beta2`. */
const OLDEST_KUEUE = "0.15.0";

type Training = Pick<Cluster, "storage" | "queues" | "jobNamespaces">;

function checkAgainstApps(scope: ConfigLocation, { storage, queues }: Training, apps: App[]): void {
  const taken = [...storage.map(nameStorageKustomization), ...(queues.length > 0 ? [QUEUES_KUSTOMIZATION] : [])];
  for (const app of apps) {
    const { name } = app;
    if (taken.includes(name)) {
      scope.error(["apps", name], `a Flux Kustomization is already named ${name}`, "Rename this app.");
    }
    if (
      queues.length > 0 &&
      name === KUEUE &&
      app.kind === "chart" &&
      app.chart === KUEUE &&
      isBefore(app.version, OLDEST_KUEUE)
    ) {
      const message = `queues need Kueue ${OLDEST_KUEUE} or later, and ${scope.subject} runs ${app.version}`;
      scope.error(["queues"], message, "Upgrade Kueue first, and add the queues in a later change.");
    }
  }
}

export function resolveTraining(
  scope: ConfigLocation,
  given: PoolCluster,
  cluster: Infrastructure,
  apps: App[],
): Training {
  const storage = resolveStorage(scope, given.settings, given);
  const queues = resolveQueues(scope, given.settings, cluster);
  const namespaces = [...storage, ...queues].flatMap((entry) => ("namespaces" in entry ? entry.namespaces : []));
  const training = { storage, queues, jobNamespaces: unique(namespaces).sort() };
  checkAgainstApps(scope, training, apps);
  return training;
}
