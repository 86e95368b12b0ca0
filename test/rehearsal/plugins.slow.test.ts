import { join } from "node:path";
import { describe, test, type ExpectStatic } from "vitest";
import { parseDocument, stringify } from "yaml";
import { buildCluster, chartOf, generateFrom, gitopsInit, type Manifest } from "../manifests/samples";
import { readiness } from "../real-flux/flux";
import { groupNodes } from "../real-flux/nodes";
import { eventually } from "../support/kube";
import { realChart } from "../support/real-charts";
import { must, run } from "../support/run";
import { createLogFolder, PATIENCE_MS } from "./daemon";
import { startFluxCluster, type Defer } from "./flux-cluster";
import { createCleanUp } from "./rehearsal";
import { lacksFlux, SCENARIO_MS } from "./settings";

const PLUGIN = "nvidia-device-plugin";
const [OLD, NEW] = ["0.19.3", "0.20.0"];
const GPU_NODES = 4;
/** Stands for the release's own timeout, since no length would help a pod that never becomes ready. */
const TIMEOUT = "45s";

function writeConfig(version: string) {
  const gpu = { instanceTypes: ["g6.xlarge"], maxSize: 2 };
  const apps = { karpenter: false, [PLUGIN]: { version } };
  const cluster = { region: "us-west-2", nodeGroups: { first: gpu, second: gpu }, apps };
  return stringify({ apiVersion: "gitops-init/v1", clusters: { research: cluster } });
}

/** Has Flux install the old plugin, then generates the new one, whose pod on the `stuck`th node never becomes ready. */
async function prepareUpgrade(title: string, stuck: number, defer: Defer) {
  const repo = await generateFrom(writeConfig(OLD));
  const { kube, api, kubelet, follow } = await startFluxCluster(createLogFolder(title), defer);
  const capacity = { cpu: "16", memory: "64Gi", pods: "110" };
  for (const node of await groupNodes(repo)) await kubelet.register({ ...node, capacity });
  const flux = await follow(repo, "research");
  await eventually("Flux to report everything Ready", flux.requireReady, PATIENCE_MS);

  const readVersion = (pod: Manifest) => pod.spec.containers[0].image.split(":v")[1];
  const listVersions = async () => {
    const pods = await api.list(`/api/v1/pods?labelSelector=app.kubernetes.io/name=${PLUGIN}`);
    return pods.map(readVersion).sort();
  };
  await eventually("the old plugin on every GPU node", async () => (await listVersions()).length === GPU_NODES);
  const upgraded = new Set<string>();
  kubelet.becomesReady = (pod) => {
    if (readVersion(pod) !== NEW) return true;
    return [...upgraded.add(pod.spec.nodeName)].indexOf(pod.spec.nodeName) + 1 !== stuck;
  };

  repo.write({ "gitops.yaml": writeConfig(NEW) });
  await gitopsInit(repo, "generate");
  const { namespace } = (await flux.release(PLUGIN)).metadata;
  const helmFlags = ["--namespace", namespace, "--kubeconfig", kube.kubeconfig];

  async function listRollbacks() {
    const history: Manifest[] = JSON.parse(await must("helm", ["history", PLUGIN, "-o", "json", ...helmFlags]));
    return history.map(({ description }) => description).filter((step) => /^Rollback/.test(step));
  }

  async function expectNoRollback(expect: ExpectStatic) {
    // A release that does not wait ends before its pods have been replaced.
    const hasHalted = async () => {
      const [{ status }] = await api.list(
        `/apis/apps/v1/namespaces/${namespace}/daemonsets?fieldSelector=metadata.name=${PLUGIN}`,
      );
      const isRolledBack = (await listRollbacks()).length > 0;
      return isRolledBack || (upgraded.size >= stuck && status.updatedNumberScheduled >= stuck);
    };
    await eventually("the rollout to halt", hasHalted, PATIENCE_MS);
    expect(upgraded.size, "the nodes that the new plugin reached").toBe(stuck);
    expect(await listRollbacks()).toEqual([]);
    expect(await listVersions()).toEqual([...Array(GPU_NODES - stuck).fill(OLD), ...Array(stuck).fill(NEW)]);
  }
  return { repo, flux, namespace, helmFlags, expectNoRollback };
}

/** The flags with which Helm 4 does what the helm-controller of Flux 2.8 does for a release. */
function translateUpgrade({ spec: { upgrade = {}, waitStrategy } }: Manifest) {
  // Helm's command line turns waiting back on for --rollback-on-failure, which the controller does not.
  if (upgrade.disableWait) return ["--wait=hookOnly"];
  const wait = waitStrategy?.name === "legacy" ? "legacy" : "watcher";
  const { retries = 0, remediateLastFailure = false } = upgrade.remediation ?? {};
  const remediates = upgrade.strategy?.name !== "RetryOnFailure" && (retries !== 0 || remediateLastFailure);
  return [`--wait=${wait}`, ...(remediates ? ["--rollback-on-failure"] : [])];
}

describe.skipIf(lacksFlux())("one pod that never becomes ready rolls no plugin back", { timeout: SCENARIO_MS }, () => {
  // Helm 3's way of waiting forgives one pod, but not the halt of the rollout that a pod before the last one causes.
  test.concurrent("under the real Flux, halfway through the nodes", async ({ expect, onTestFinished }) => {
    const cleanUp = createCleanUp();
    onTestFinished(cleanUp.run);
    const { repo, flux, namespace, expectNoRollback } = await prepareUpgrade("plugins flux", 2, cleanUp.defer);
    const path = `kubernetes/research/apps/${namespace}/${PLUGIN}/app/helmrelease.yaml`;
    const release = parseDocument(repo.read(path));
    release.setIn(["spec", "upgrade", "timeout"], TIMEOUT);
    repo.write({ [path]: String(release) });
    repo.commit();
    await flux.fetch();

    // A rollback follows a failure at once, so Flux has chosen when it has ended the pass without one, or has begun one.
    const hasChosen = async () => {
      const { status } = await flux.release(PLUGIN);
      const ended = status.history[0].chartVersion === NEW && readiness({ status }).status !== "Unknown";
      const retrying = status.conditions.some(({ reason }: Manifest) => reason === "Progressing");
      return (ended && !retrying) || status.history[0].version > 2;
    };
    await eventually("Flux to end its first try", hasChosen, PATIENCE_MS);
    await expectNoRollback(expect);
  });

  test.concurrent("under Helm 4's way of waiting, on the last node", async ({ expect, onTestFinished }) => {
    const cleanUp = createCleanUp();
    onTestFinished(cleanUp.run);
    const { repo, helmFlags, expectNoRollback } = await prepareUpgrade("plugins helm", GPU_NODES, cleanUp.defer);
    const objects = await buildCluster(await generateFrom(writeConfig(NEW)), "research");
    const release = objects.find(({ kind, metadata }) => kind === "HelmRelease" && metadata.name === PLUGIN);
    repo.write({ "values.json": JSON.stringify(release.spec.values) });
    const chart = await realChart(...chartOf(release, objects));
    const flags = ["--values", join(repo.dir, "values.json"), "--timeout", TIMEOUT, ...translateUpgrade(release)];
    const { code, stderr } = await run("helm", ["upgrade", PLUGIN, chart, ...flags, ...helmFlags]);
    if (code !== 0) expect(stderr).toMatch(/deadline exceeded/);
    await expectNoRollback(expect);
  });
});
