import { stringify } from "yaml";
import { clustersOf, idOf, kustomize, type Manifest } from "../manifests/samples";
import { eventually } from "../support/kube";
import { PRIVATE_REGISTRY, realRepository } from "../support/real-charts";
import type { Repo } from "../support/repo";
import { serveGit } from "../support/git-server";
import type { TestCluster } from "./test-cluster";

const SOURCE = "/apis/source.toolkit.fluxcd.io/v1/namespaces/flux-system/gitrepositories/flux-system";
const KUSTOMIZATIONS = "/apis/kustomize.toolkit.fluxcd.io/v1/kustomizations";
const RELEASES = "/apis/helm.toolkit.fluxcd.io/v2/helmreleases";
// With its default flags, Flux takes 30 seconds for each link in a chain of dependencies.
export const PATIENCE_MS = 400_000;

export function readiness(object: Manifest) {
  return object.status?.conditions?.find(({ type }: Manifest) => type === "Ready") ?? {};
}

/** What `flux bootstrap` commits, with patches that send Flux to the chart mirrors. The generated files stay as they are. */
async function syncObjects(repo: Repo, path: string, url: string, suspended: string[]) {
  const objects = await kustomize(repo, path);
  const patches = objects
    .filter(({ kind, spec }) => /^(Helm|Git)Repository$/.test(kind) && !spec.url.includes(PRIVATE_REGISTRY))
    .map(({ apiVersion, kind, metadata, spec }) => {
      const { url, plainHttp } = realRepository(spec.url);
      const patch = stringify({
        apiVersion,
        kind,
        metadata,
        spec: { url, ...(kind === "HelmRepository" && { insecure: plainHttp }) },
      });
      // Without a target, the patch would fail the build once its source is removed.
      return { target: { kind, name: metadata.name }, patch };
    });
  for (const { apiVersion, kind, metadata } of objects.filter((object) => suspended.includes(idOf(object)))) {
    const patch = stringify({ apiVersion, kind, metadata, spec: { suspend: true } });
    patches.push({ target: { kind, name: metadata.name }, patch });
  }
  const metadata = { name: "flux-system", namespace: "flux-system" };
  const sourceRef = { kind: "GitRepository", name: metadata.name };
  return [
    {
      apiVersion: "source.toolkit.fluxcd.io/v1",
      kind: "GitRepository",
      metadata,
      spec: { interval: "1m", ref: { branch: "main" }, url },
    },
    {
      apiVersion: "kustomize.toolkit.fluxcd.io/v1",
      kind: "Kustomization",
      metadata,
      spec: { interval: "10m", path, prune: true, sourceRef, patches },
    },
  ];
}

/** Has the cluster's Flux follow `main` of a repository that holds one cluster. `suspended` are ids of Kustomizations. */
export async function bootstrap({ kube, standIn: { api } }: TestCluster, repo: Repo, suspended: string[] = []) {
  const git = await serveGit(repo.dir, process.env.GITOPS_TEST_HOST ?? "127.0.0.1");
  const path = `./kubernetes/${clustersOf(repo)[0]}/flux`;
  const sync = await syncObjects(repo, path, git.url, suspended);
  repo.write({ [`${path}/flux-system/gotk-sync.yaml`]: sync.map((object) => stringify(object)).join("---\n") });
  repo.commit("Bootstrap Flux");
  await kube.apply(sync);

  const named = (collection: string) => async (name: string) =>
    (await api.list(collection)).find(({ metadata }: Manifest) => metadata.name === name);
  /** Does not wait for the object's interval. Returns the request, which Flux repeats once it has handled it. */
  const nudge = async (path: string) => {
    const request = new Date().toISOString();
    await api.patch(path, { metadata: { annotations: { "reconcile.fluxcd.io/requestedAt": request } } });
    return request;
  };
  const allReady = async () => {
    const head = repo.git("rev-parse", "main");
    const objects: Manifest[] = [...(await api.list(KUSTOMIZATIONS)), ...(await api.list(RELEASES))];
    const waiting = objects.filter((object) => {
      const { kind, metadata, status } = object;
      const current = kind === "HelmRelease" || status?.lastAppliedRevision?.endsWith(head);
      const seen = status?.observedGeneration === metadata.generation && !metadata.deletionTimestamp;
      return !(current && seen && readiness(object).status === "True");
    });
    if (waiting.length === 0) return objects.map(idOf).sort();
    throw new Error(waiting.map((object) => `${idOf(object)}: ${readiness(object).message}`).join("\n"));
  };

  return {
    close: git.close,
    release: named(RELEASES),
    kustomization: named(KUSTOMIZATIONS),
    fetch: () => nudge(SOURCE),
    /** Makes Flux try a Kustomization or a HelmRelease again now, and returns it after that try. */
    async reconcile({ apiVersion, kind, metadata }: Manifest) {
      const path = `/apis/${apiVersion}/namespaces/${metadata.namespace}/${kind.toLowerCase()}s/${metadata.name}`;
      const request = await nudge(path);
      const handled = async () => (await api.get(path)).status.lastHandledReconcileAt === request;
      await eventually(`Flux to try ${metadata.name}`, handled, PATIENCE_MS);
      return api.get(path);
    },
    /** Waits until everything is Ready at the newest commit, and lists it. */
    async settle() {
      await nudge(SOURCE);
      return eventually("every Kustomization and HelmRelease to be Ready", allReady, PATIENCE_MS);
    },
  };
}

export type Flux = Awaited<ReturnType<typeof bootstrap>>;
