import { describe, expect, test } from "vitest";
import { reviewChange, UNJUDGED } from "../../src/judge/review";
import { treeOf } from "../flux/manifests";
import { manifestsIn, type Manifest } from "../manifests/samples";
import { faultsIn, rendered, resolve } from "../support/config";
import { runOver } from "../support/runs";
import { lacks } from "../support/tools";
import { configOf } from "./generated-repo";

const [GPU, EFA] = ["nvidia.com/gpu", "vpc.amazonaws.com/efa"];
const efaNodes = (type: string, more = {}) => ({
  instanceTypes: [type],
  efa: true,
  availabilityZones: ["us-west-2b"],
  ...more,
});
const NODES = {
  nodeGroups: { Big_One: efaNodes("p5.48xlarge", { maxSize: 3, taints: ["team=ml:NoExecute"] }) },
  nodePools: { train: efaNodes("p5en.48xlarge", { limits: { [GPU]: 36 } }) },
};
const queueOver = (...nodes: string[]) => ({ namespaces: ["ml"], nodes });

function readFolder(cluster: object, folder: string): Manifest[] {
  const files = Object.entries(rendered(configOf(cluster)));
  return files.flatMap(([path, text]) => (path.startsWith(`kubernetes/c/${folder}/`) ? manifestsIn(text) : []));
}

function readQuotas(cluster: object) {
  const queues = readFolder(cluster, "queues").filter(({ kind }) => kind === "ClusterQueue");
  return queues.map(({ spec }) => ({
    cohort: spec.cohortName,
    flavors: spec.resourceGroups[0].flavors.map(({ resources }) =>
      Object.fromEntries(resources.map(({ name, nominalQuota }) => [name, nominalQuota])),
    ),
  }));
}

describe("queues", () => {
  test("get the quota of whole nodes, for each resource that a training job asks for", () => {
    const [{ flavors, cohort }] = readQuotas({ ...NODES, queues: { q: queueOver("train", "Big_One", "general") } });
    expect(cohort).toBeUndefined();
    expect(flavors).toMatchObject([
      { [GPU]: "32", [EFA]: "64", "hugepages-2Mi": `${4 * 10256}Mi` },
      { [GPU]: "24", [EFA]: "96" },
      { [GPU]: "0", [EFA]: "0", "hugepages-2Mi": "0" },
    ]);
    expect(Object.keys(flavors[0])).toEqual(["cpu", "memory", "ephemeral-storage", "hugepages-2Mi", GPU, EFA]);
    expect(parseInt(flavors[0].cpu) / 1000).toBeCloseTo(4 * 191.45, 0);
  });

  test("divide the nodes that they share, and borrow from each other", () => {
    const queues = { a: queueOver("train"), b: queueOver("train"), c: queueOver("train"), d: queueOver("Big_One") };
    const shares = readQuotas({ ...NODES, queues }).map(({ cohort, flavors }) => [cohort, flavors[0][GPU]]);
    expect(shares).toEqual([...["11", "11", "10"].map((gpus) => ["shared-nodes", gpus]), [undefined, "24"]]);
  });

  test("select a group by a label that its nodes get, and tolerate its taints", () => {
    const cluster = { ...NODES, queues: { q: queueOver("Big_One") } };
    const { metadata, spec } = readFolder(cluster, "queues").find(({ kind }) => kind === "ResourceFlavor");
    const { nodeGroups, apps } = resolve(configOf(cluster)).cluster;
    expect(metadata.name).toMatch(/^group-big-one-[a-z\d]+$/);
    expect(spec.nodeLabels).toMatchObject({ "gitops-init.dev/node-group": "Big_One", ...nodeGroups[0].labels });
    expect(nodeGroups[0].labels).toHaveProperty(["gitops-init.dev/node-group"], "Big_One");
    expect(spec.tolerations).toEqual([{ key: "team", operator: "Equal", value: "ml", effect: "NoExecute" }]);
    expect(apps.map(({ name }) => name)).toContain("kueue");
  });

  test("warn of a pool that nothing bounds, and hold no job back there", () => {
    const cluster = { nodePools: { open: { instanceTypes: ["g5.xlarge"] } }, queues: { q: queueOver("open") } };
    expect(resolve(configOf(cluster)).warnings).toMatchObject([{ message: expect.stringContaining("has no limit") }]);
    expect(readQuotas(cluster)[0].flavors).toMatchObject([{ [GPU]: "1M", memory: "1Pi" }]);
  });

  test("select a group that exists by EKS's label, and ask for its size", () => {
    const nodeGroups = { core: { instanceTypes: ["m5.xlarge"] } };
    const cluster = { terraform: false, apps: { karpenter: false }, nodeGroups, queues: { q: queueOver("core") } };
    const { cluster: resolved, warnings } = resolve(configOf(cluster));
    expect(resolved.queues[0].flavors[0].flavor.labels).toHaveProperty(["eks.amazonaws.com/nodegroup"], "core");
    expect(warnings.map(({ message }) => message)).toContainEqual(expect.stringContaining("has no maxSize"));
  });

  test.each([
    [{ queues: { q: queueOver("genral") } }, "no node group or pool"],
    [{ queues: { q: queueOver() } }, 'needs "nodes"'],
    [{ queues: { q: { nodes: "general" } } }, 'needs "namespaces"'],
    [{ queues: { q: queueOver("general") }, apps: { kueue: { version: "0.13.0" } } }, "need Kueue 0.15.0"],
    [{ queues: { q: queueOver("p") }, nodePools: { p: efaNodes("p5.48xlarge", { limits: { [GPU]: 4 } }) } }, "no room"],
  ])("refuse %j", (cluster, message) => {
    expect(faultsIn(configOf(cluster))).toMatchObject([{ message: expect.stringContaining(message) }]);
  });
});

describe("the NCCL test", () => {
  test("takes every GPU and EFA interface of each set's type, and only sets with both get one", () => {
    const nodePools = {
      ...NODES.nodePools,
      rocket: efaNodes("g6e.12xlarge", { amiFamily: "bottlerocket", amiVersion: "v1.66.0" }),
      hpc: efaNodes("c5n.18xlarge"),
      serve: { instanceTypes: ["g6.xlarge"] },
    };
    const tests = readFolder({ ...NODES, nodePools }, "tests").map(({ spec }) => {
      const { Launcher, Worker } = spec.mpiReplicaSpecs;
      const { limits } = Worker.template.spec.containers[0].resources;
      const ranks = /-np \d+ -N \d+/.exec(Launcher.template.spec.containers[0].args[0])?.[0];
      return [Worker.replicas, limits[GPU], limits[EFA], limits["hugepages-2Mi"], ranks];
    });
    expect(tests).toEqual([
      [2, 8, 32, "5Gi", "-np 16 -N 8"],
      [2, 4, 1, undefined, "-np 8 -N 4"],
      [2, 8, 16, "5Gi", "-np 16 -N 8"],
    ]);
  });

  test.skipIf(lacks("kustomize"))("is named by diff when it changes, which leaves nothing unread", async () => {
    const files = rendered(configOf({ nodePools: NODES.nodePools }));
    const name = "kubernetes/c/tests/nccl-pool-train.yaml";
    const runWith = (text: string) => runOver(treeOf({ ...files, [name]: text }), { offline: true });
    const review = (text: string) => reviewChange(runWith(files[name]), runWith(text), { judged: UNJUDGED });
    const edited = files[name].replace("32Gi", "64Gi");
    expect(await review(edited)).toMatchObject({ complete: true, skipped: [{ name, code: "applied-by-hand" }] });
    expect(await review(edited.replace("applied-by-hand", "other"))).toMatchObject({ complete: false });
  });

  test("is in the runbook with what it still needs, and a type that we lack is named", () => {
    const nodeGroups = { one: efaNodes("p5.48xlarge"), next: efaNodes("p9.48xlarge") };
    const runbook = rendered(configOf({ nodeGroups }))["kubernetes/c/README.md"];
    expect(runbook).toContain("kubectl apply -f kubernetes/c/tests/nccl-group-one.yaml");
    expect(runbook).toMatch(/first add `mpi-operator: \{\}`[^]*Raise `maxSize` to 2/);
    expect(runbook).toContain('There is no NCCL test for node group "next"');
  });
});
