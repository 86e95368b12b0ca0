// An API server with the real scheduler, workload controllers and Flux, which follows one cluster of a repository.
import { buildCluster, chartOf, idOf, manifestsIn, type Manifest } from "../manifests/samples";
import { bootstrap, readiness } from "../real-flux/flux";
import type { TestCluster } from "../real-flux/test-cluster";
import { freePorts, startKube, type Kube } from "../support/kube";
import { openApi } from "../support/kube-api";
import { mirrorLacks, PRIVATE_REGISTRY } from "../support/real-charts";
import { tempDir, type Repo } from "../support/repo";
import { must } from "../support/run";
import { locateController, requireIsolation, startDaemon } from "./daemon";
import { startKubelet } from "./kubelet";

/** Takes a step to run when the scenario ends. */
export type Defer = (cleanUp: () => unknown) => void;

// The node lifecycle controller stays off, so that nodes need no heartbeat.
const CONTROLLERS =
  "deployment replicaset daemonset statefulset job namespace garbagecollector clusterrole-aggregation persistentvolume-binder";

export function isReady(object: Manifest) {
  const { status, observedGeneration } = readiness(object);
  return status === "True" && observedGeneration === object.metadata.generation;
}

async function startFluxController(name: string, kube: Kube, logs: string) {
  const [health, storage] = (await freePorts(2)).map((port) => `127.0.0.1:${port}`);
  const storageFlags = [`--storage-path=${tempDir("artifacts")}`, `--storage-addr=${storage}`];
  const own = name === "source" ? [...storageFlags, `--storage-adv-addr=${storage}`] : ["--concurrent=10"];
  return startDaemon(locateController(`${name}-controller`), {
    args: [`--health-addr=${health}`, "--metrics-addr=0", "--requeue-dependency=2s", ...own],
    env: { KUBECONFIG: kube.kubeconfig, RUNTIME_NAMESPACE: "flux-system", TMPDIR: tempDir(name) },
    probe: `http://${health}/readyz`,
    logs,
  });
}

/** The ids of the releases whose charts the mirrors lack, and of the Kustomizations that wait for them. */
async function listUnreachable(repo: Repo, cluster: string) {
  const objects = await buildCluster(repo, cluster);
  const unreachable = new Set<string>();
  const blocked = new Set<string>();
  for (const release of objects.filter(({ kind, spec }) => kind === "HelmRelease" && spec.chart)) {
    const chart = chartOf(release, objects);
    if (chart[0].includes(PRIVATE_REGISTRY)) console.warn(`Skipping ${chart[1]}: it is in a private registry`);
    else if (!(await mirrorLacks(...chart))) continue;
    unreachable.add(idOf(release));
    blocked.add(release.metadata.name);
  }
  const kustomizations = objects.filter(({ kind }) => kind === "Kustomization");
  for (const name of blocked) {
    for (const one of kustomizations) {
      if (one.spec.dependsOn?.some((needed: Manifest) => needed.name === name)) blocked.add(one.metadata.name);
      if (blocked.has(one.metadata.name)) unreachable.add(idOf(one));
    }
  }
  return unreachable;
}

export async function startFluxCluster(logs: string, defer: Defer) {
  requireIsolation();
  const kube = await startKube({ controllers: CONTROLLERS.split(" "), scheduler: true, withoutWebhooks: true });
  defer(kube.stop);
  const api = await openApi(kube);
  defer(api.close);
  const components = manifestsIn(await must("flux", ["install", "--export"]));
  await kube.applyCrds(components.filter(({ kind }) => ["Namespace", "CustomResourceDefinition"].includes(kind)));
  for (const name of ["source", "kustomize", "helm"]) defer((await startFluxController(name, kube, logs)).stop);
  const kubelet = startKubelet(kube, api);
  defer(kubelet.stop);

  async function follow(repo: Repo, cluster: string) {
    // This comes first, because a bootstrapped path leads back to itself.
    const unreachable = await listUnreachable(repo, cluster);
    // `bootstrap` takes a repository's first cluster, so it is shown only this one.
    const view = { ...repo, has: (path: string) => path.startsWith(`kubernetes/${cluster}/`) };
    // What cannot be had is suspended, or Flux would look for AWS credentials to open a private registry.
    const flux = await bootstrap({ kube, standIn: { api } } as TestCluster, view, [...unreachable]);
    defer(flux.close);
    return {
      ...flux,
      /** Throws, with Flux's reasons, unless everything that can be had is Ready at the newest commit. */
      async requireReady() {
        const head = repo.git("rev-parse", "main");
        const objects: Manifest[] = [
          ...(await api.list("/apis/kustomize.toolkit.fluxcd.io/v1/kustomizations")),
          ...(await api.list("/apis/helm.toolkit.fluxcd.io/v2/helmreleases")),
        ];
        const waiting = objects.filter((object) => {
          const followsUs = object.kind === "Kustomization" && object.spec.sourceRef.name === "flux-system";
          const current = !followsUs || object.status?.lastAppliedRevision?.endsWith(head);
          return !(current && isReady(object)) && !unreachable.has(idOf(object));
        });
        if (waiting.length === 0) return true;
        throw new Error(waiting.map((object) => `${idOf(object)}: ${readiness(object).message}`).join("\n"));
      },
    };
  }
  return { kube, api, kubelet, follow };
}

export type FluxCluster = Awaited<ReturnType<typeof startFluxCluster>>;
