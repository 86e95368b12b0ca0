import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { parseDocument } from "yaml";
import { guideBlocks, KARPENTER_CHARTS, reader } from "../adoption/guide";
import { karpenterObjects } from "../adoption/running-cluster";
import { example, generateFrom, generateSample, gitopsInit, type Manifest } from "../manifests/samples";
import { eventually } from "../support/kube";
import { lacksRealCharts, realChart } from "../support/real-charts";
import type { Repo } from "../support/repo";
import { must } from "../support/run";
import { lacks, setting } from "../support/tools";
import { bootstrap, PATIENCE_MS, readiness, type Flux } from "./flux";
import { openKarpenterBump } from "./karpenter-bump";
import { groupNodes, placement, poolNodes } from "./nodes";
import { borrowCluster, KUBECONFIG_SETTING, type TestCluster } from "./test-cluster";

const skip =
  !setting(KUBECONFIG_SETTING, "a cluster that runs Flux") ||
  lacksRealCharts() ||
  lacks("kubectl", "helm", "kustomize");
const [OLD, NEW] = ["1.13.1", "1.14.1"];
const NEW_CRD = "capacitybuffers.autoscaling.x-k8s.io";
const LONG = { timeout: 10 * PATIENCE_MS };
const CONTROLLERS = {
  karpenter: ["system"],
  "node-feature-discovery-gc": ["system"],
  "node-feature-discovery-master": ["system"],
};

/** The example, with the nodes on which a device plugin is most easily misplaced. */
function trainingConfig() {
  const config = parseDocument(example("gpu-training.yaml"));
  const set = (path: string, value: unknown) => config.setIn(["clusters", "training", ...path.split(".")], value);
  const efa = { efa: true, availabilityZones: ["us-east-2b"], maxSize: 2 };
  set("nodeGroups.no-efa", { instanceTypes: ["g6.8xlarge"], maxSize: 2 });
  set("nodeGroups.bottlerocket", { instanceTypes: ["p4d.24xlarge"], amiFamily: "bottlerocket", ...efa });
  set("nodeGroups.trainium", { instanceTypes: ["trn1.32xlarge"], ...efa });
  set("apps.neuron-device-plugin", { version: "1.0.0" });
  set("apps.karpenter.version", OLD);
  config.set("updates", { rules: [{ match: "karpenter*", allowedVersions: `<=${NEW}` }] });
  return String(config);
}

/** From a cluster with only its managed groups to one with a node in each pool too. */
async function bringUp(cluster: TestCluster, repo: Repo) {
  const { standIn } = cluster;
  const groups = await groupNodes(repo);
  await standIn.addNodes(groups);
  const flux = await bootstrap(cluster, repo);
  const ready = await flux.settle();
  const pools = await poolNodes(standIn.api);
  await standIn.addNodes(pools);
  const places = () => placement(standIn.api, [...groups, ...pools]);
  return { flux, ready, places };
}

async function borrowForTest() {
  const cluster = await borrowCluster();
  onTestFinished(cluster.release, PATIENCE_MS);
  return cluster;
}

async function identities({ kube }: TestCluster) {
  const crds = (await kube.get("crd")).items.filter(({ spec }: Manifest) => spec.group.startsWith("karpenter"));
  const objects = (await kube.get("nodepools,ec2nodeclasses,nodeclaims")).items;
  const entries = [...crds, ...objects].map(({ kind, metadata }: Manifest) => {
    return [`${kind}/${metadata.name}`, metadata.deletionTimestamp ? "being deleted" : metadata.uid];
  });
  return Object.fromEntries(entries);
}

describe.skipIf(skip)("Flux, on the gpu preset", LONG, () => {
  test("brings everything up on tainted nodes, and each plugin runs on exactly its nodes", async () => {
    const { flux, places } = await bringUp(await borrowForTest(), await generateSample("gpu preset"));
    onTestFinished(flux.close);
    await expect.poll(places, { timeout: 60_000 }).toEqual({
      ...CONTROLLERS,
      "aws-efa-k8s-device-plugin": ["gpu", "gpu-efa"],
      "nvidia-device-plugin": ["gpu", "gpu-efa"],
      "node-feature-discovery-worker": ["general", "gpu", "gpu-efa", "system"],
    });
  });
});

describe.skipIf(skip)("Flux, through the life of a training cluster", LONG, () => {
  let cluster: TestCluster;
  let repo: Repo;
  let flux: Flux;
  let bump: string;
  beforeAll(async () => {
    repo = await generateFrom(trainingConfig());
    cluster = await borrowCluster();
  });
  afterAll(() => cluster?.release().finally(flux?.close), PATIENCE_MS);

  const controller = async () => {
    const { items } = await cluster.kube.get("deployments", "-A", "-l", "app.kubernetes.io/name=karpenter");
    return items[0]?.metadata.labels["app.kubernetes.io/version"];
  };
  const hasNewCrd = async () => (await cluster.kube.tryKubectl(["get", "crd", NEW_CRD])).code === 0;
  const mergeBump = () => {
    repo.git("merge", "--squash", bump);
    repo.commit("Merge the bump");
  };
  const revertBump = async () => {
    repo.git("revert", "--no-edit", "HEAD");
    await flux.settle();
    await cluster.kube.kubectl(["delete", "crd", NEW_CRD]);
  };
  const regenerate = async (...changes: [path: string, value: unknown][]) => {
    const config = parseDocument(repo.read("gitops.yaml"));
    for (const [path, value] of changes) config.setIn(["clusters", "training", ...path.split(".")], value);
    repo.write({ "gitops.yaml": String(config) });
    await gitopsInit(repo, "generate", "--allow-destroy");
    repo.commit();
    return flux.settle();
  };

  test("goes from empty to Ready, and each plugin runs on exactly its nodes", async () => {
    const up = await bringUp(cluster, repo);
    flux = up.flux;
    const withPlugin = ["burst", "inference", "no-efa", "p5", "p5en-block"];
    await expect.poll(up.places, { timeout: 60_000 }).toEqual({
      ...CONTROLLERS,
      "aws-efa-k8s-device-plugin": ["bottlerocket", "burst", "p5", "p5en-block", "trainium"],
      "nvidia-device-plugin": withPlugin,
      "neuron-device-plugin": ["trainium"],
      "node-feature-discovery-worker": [...withPlugin, "bottlerocket", "general", "system", "trainium"].sort(),
    });
    // NVIDIA's chart carries its own copy of NFD's CRDs, which must not replace these.
    const { metadata } = await cluster.kube.get("crd/nodefeaturerules.nfd.k8s-sigs.io");
    expect(metadata.labels["helm.toolkit.fluxcd.io/name"]).toBe("node-feature-discovery");
    console.log(`Ready: ${up.ready.join(", ")}`, await up.places());
  });

  test("finishes upgrading the CRDs before it starts on the controller, ten times out of ten", async () => {
    bump = await openKarpenterBump(repo);
    for (let round = 1; round <= 10; round++) {
      expect([await controller(), await hasNewCrd()]).toEqual([OLD, false]);
      // Helm writes a release's record before it touches any object, and again when it has finished.
      const steps = new Set<string>();
      const stop = await cluster.standIn.api.watch("/api/v1/secrets?labelSelector=owner=helm", (change) => {
        const { name, status } = change.object.metadata.labels;
        if (change.type !== "DELETED" && status !== "superseded") steps.add(`${name} ${status}`);
      });
      mergeBump();
      await flux.settle().finally(stop);
      console.log(`Round ${round}: ${[...steps].join(" → ")}`);
      expect([...steps]).toEqual([
        "karpenter-crd pending-upgrade",
        "karpenter-crd deployed",
        "karpenter pending-upgrade",
        "karpenter deployed",
      ]);
      expect([await controller(), await hasNewCrd()]).toEqual([NEW, true]);
      await revertBump();
    }
  });

  test("keeps the old controller while the CRD upgrade fails, and goes on once it succeeds", async () => {
    const before = await identities(cluster);
    await cluster.kube.applyCrds([clashingCrd()]);
    mergeBump();
    await flux.fetch();
    const failed = async () => readiness(await flux.release("karpenter-crd")).reason === "UpgradeFailed";
    await eventually("the CRD upgrade to fail", failed, PATIENCE_MS);

    const crds = await flux.reconcile(await flux.release("karpenter-crd"));
    const waiting = await flux.reconcile(await flux.kustomization("karpenter"));
    const release = await flux.reconcile(await flux.release("karpenter"));
    console.log(`${readiness(crds).message}\n${readiness(waiting).message}\nController: ${await controller()}`);
    expect(readiness(waiting).reason).toBe("DependencyNotReady");
    expect([release.spec.chart.spec.version, await controller()]).toEqual([OLD, OLD]);
    expect(await identities(cluster)).toEqual(before);

    await cluster.kube.kubectl(["delete", "crd", NEW_CRD]);
    await flux.settle();
    expect([await controller(), await hasNewCrd()]).toEqual([NEW, true]);
  });

  test("deletes a pool that is removed from git, and no other", async () => {
    const before = Object.keys(await identities(cluster));
    await regenerate(["nodePools.inference", false]);
    const after = await identities(cluster);
    expect(before.filter((id) => !after[id])).toEqual(["NodePool/inference", "EC2NodeClass/inference"]);
  });

  test("keeps the CRDs and NodePools when Karpenter is removed from git", async () => {
    const before = await identities(cluster);
    expect(before).toHaveProperty(["NodePool/burst"]);
    const left = await regenerate(["apps.karpenter", false], ["nodePools", { general: false }]);
    await eventually("the controller to go", async () => !(await controller()), PATIENCE_MS);
    expect(left.filter((id) => /^Kustomization.*karpenter/.test(id))).toEqual([]);
    expect(await identities(cluster)).toEqual(before);
    console.log(`Left in place: ${Object.keys(before).join(", ")}`);
  });

  test("keeps them even when the CRD release is uninstalled", async () => {
    const before = await identities(cluster);
    await cluster.kube.kubectl(["delete", "helmrelease", "karpenter-crd", "-n", "karpenter"]);
    expect((await cluster.kube.get("secrets", "-n", "karpenter", "-l", "owner=helm")).items).toEqual([]);
    expect(await identities(cluster)).toEqual(before);
  });
});

describe.skipIf(skip)("Flux, at the end of the adoption guide", LONG, () => {
  test("takes over the releases that Helm installed, and replaces no CRD or pool", async () => {
    const cluster = await borrowForTest();
    const { kube, standIn } = cluster;
    const helm = (...args: string[]) => must("helm", [...args, "-n", "kube-system"], { env: kube.env });
    await standIn.addNodes(
      ["a", "b"].map((zone) => {
        const labels = { "topology.kubernetes.io/zone": zone, "eks.amazonaws.com/nodegroup": "core" };
        return { name: `core.${zone}`, labels };
      }),
    );
    const efa = "aws-efa-k8s-device-plugin";
    const karpenter = await realChart(KARPENTER_CHARTS, "karpenter", "1.2.8");
    await helm("install", "karpenter", karpenter, "--set", "settings.clusterName=research,logLevel=debug");
    await helm("install", efa, await realChart("https://aws.github.io/eks-charts", efa, "v0.5.30"));
    await eventually("Karpenter's kinds", () => kube.apply(karpenterObjects("v1")));
    const before = await identities(cluster);

    const guide = reader(kube);
    await guide.follow("Save what runs");
    await guide.follow("Give the CRDs to karpenter-crd");
    const flux = await bootstrap(cluster, await generateFrom(guideBlocks("yaml").get("Describe the cluster")![0]!));
    onTestFinished(flux.close);
    await flux.settle();

    expect(await identities(cluster)).toEqual(before);
    for (const release of ["karpenter", efa]) {
      const history = JSON.parse(await helm("history", release, "-o", "json"));
      expect(history.map(({ status }: Manifest) => status)).toEqual(["superseded", "deployed"]);
    }
  });
});

/** The new CRD with another scope, which no update can change. */
function clashingCrd() {
  const version = { name: "v1", served: true, storage: true, schema: { openAPIV3Schema: { type: "object" } } };
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: NEW_CRD },
    spec: {
      group: "autoscaling.x-k8s.io",
      names: { kind: "CapacityBuffer", plural: "capacitybuffers" },
      scope: "Cluster",
      versions: [version],
    },
  };
}
