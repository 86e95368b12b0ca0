import { describe, expect, test } from "vitest";
import { configOf } from "../generate/generated-repo";
import { manifestsIn } from "../manifests/samples";
import { faultsIn, rendered, resolve } from "../support/config";

const APPS = "kubernetes/c/apps/kube-system";
const EFA = "vpc.amazonaws.com/efa";
const HPC = { instanceTypes: ["c5n.18xlarge"], efa: true, availabilityZones: ["us-west-2a"] };
const GPU = { instanceTypes: ["g6.xlarge"] };

function readPool(pool: object) {
  const files = rendered(configOf({ nodePools: { p: pool } }));
  const [nodePool, nodeClass, overlay] = manifestsIn(files[`${APPS}/karpenter/config/p.yaml`]);
  const readRelease = (name: string) => manifestsIn(files[`${APPS}/${name}/app/helmrelease.yaml`])[0].spec;
  return { pool: nodePool.spec, nodeClass: nodeClass.spec, overlay: overlay?.spec, readRelease };
}

describe("the order of pools", () => {
  test.each([
    ["an EFA pool", { hpc: HPC }, { general: 1 }, ["general"]],
    ["an EFA pool that was last already", { a: HPC }, { general: 1 }, []],
    ["a GPU pool without taints", { gpu: { ...GPU, taints: [] } }, { general: 1 }, []],
    ["a tainted EFA pool", { hpc: { ...HPC, taints: ["hpc:NoSchedule"] } }, {}, []],
    ["the user's weight", { hpc: HPC, general: { weight: 7 } }, { general: 7 }, []],
    ["both of the user's weights", { hpc: { ...HPC, weight: 9 }, general: { weight: 7 } }, { general: 7, hpc: 9 }, []],
    ["small types", { hpc: HPC, b: { instanceTypes: ["m6i.large"] } }, { b: 1, general: 1 }, ["general"]],
  ])("with %s", (_name, nodePools, weights, limited) => {
    const { cluster, warnings } = resolve(configOf({ nodePools }));
    expect(Object.fromEntries(cluster.nodePools.map(({ name, weight }) => [name, weight]))).toEqual(weights);
    expect(cluster.nodePools.filter(({ limits }) => limits[EFA] === "0").map(({ name }) => name)).toEqual(limited);
    expect(warnings).toEqual([]);
  });

  test.each([
    ["the user's weight on the EFA pool", { hpc: { ...HPC, weight: 5 } }, "general"],
    ["a weight of 1 that ours would pass", { hpc: HPC, b: { weight: 1 } }, "general"],
    ["listed types that would take the EFA jobs", { hpc: HPC, b: { instanceTypes: ["c6i.32xlarge"] } }, "b"],
  ])("stays, with a warning, for %s", (_name, nodePools, behind) => {
    const { cluster, warnings } = resolve(configOf({ nodePools }));
    expect(cluster.nodePools.find(({ name }) => name === behind)).toMatchObject({ weight: undefined });
    expect(warnings).toMatchObject([{ message: expect.stringContaining(`is tried before "${behind}"`) }]);
  });
});

describe("huge pages", () => {
  test("of an EFA pool are told to Karpenter, with the gate on", () => {
    const { overlay, readRelease } = readPool(HPC);
    expect(overlay).toMatchObject({
      requirements: [{ key: "karpenter.sh/nodepool", values: ["p"] }],
      capacity: { "hugepages-2Mi": `${5128 * 2}Mi` },
    });
    expect(readRelease("karpenter").values.settings.featureGates).toEqual({ nodeOverlay: true });
  });

  test.each([
    GPU,
    { ...HPC, amiFamily: "bottlerocket", amiVersion: "v1.61.0" },
    { ...HPC, preBootstrapCommands: ["sysctl vm.nr_hugepages=0"] },
  ])("are not claimed for %j", (pool) => {
    const { overlay, readRelease } = readPool(pool);
    expect([overlay, readRelease("karpenter").values.settings.featureGates]).toEqual([undefined, undefined]);
  });
});

test("a serving pool expires, consolidates and follows drift, and keeps its taint", () => {
  const { pool } = readPool({ ...GPU, profile: "serving" });
  expect(pool.template.spec).toMatchObject({ expireAfter: "720h", taints: [{ key: "nvidia.com/gpu" }] });
  expect(pool.disruption).toEqual({ consolidationPolicy: "WhenEmptyOrUnderutilized", consolidateAfter: "5m" });
});

test("training is the default with accelerators, and any pool can ask for it", () => {
  const { pool } = readPool(GPU);
  expect(readPool({ ...GPU, profile: "training" }).pool).toEqual(pool);
  expect(readPool({ profile: "training" }).pool.disruption).toEqual(pool.disruption);
});

test("a pool selects each of its capacity blocks, as reserved capacity, and gets no placement group", () => {
  const capacityReservation = ["cr-bbbb", "cr-aaaa"];
  const { pool, nodeClass } = readPool({ ...HPC, capacityReservation, capacityTypes: ["capacity-block", "reserved"] });
  expect(nodeClass.capacityReservationSelectorTerms).toEqual([{ id: "cr-aaaa" }, { id: "cr-bbbb" }]);
  expect(nodeClass.placementGroupSelector).toBeUndefined();
  expect(pool.template.spec.requirements).toContainEqual({
    key: "karpenter.sh/capacity-type",
    operator: "In",
    values: ["reserved"],
  });
});

test("Karpenter's own settings are passed on, and device plugins tolerate a startup taint", () => {
  const own = { terminationGracePeriod: "2h", startupTaints: [{ key: "warming", effect: "NoSchedule" }] };
  const { pool, nodeClass, readRelease } = readPool({ ...GPU, ...own, kubelet: { kubeReserved: { cpu: 1 } } });
  expect(pool.template.spec).toMatchObject(own);
  expect(nodeClass.kubelet).toEqual({ kubeReserved: { cpu: "1" } });
  expect(readRelease("nvidia-device-plugin").values.tolerations.map(({ key }) => key)).toContain("warming");
});

test("Helm waits for Karpenter, but not for a pod on every node", () => {
  const { readRelease } = readPool(GPU);
  const skipsWait = (name: string) =>
    ["install", "upgrade", "rollback"].map((action) => readRelease(name)[action]?.disableWait);
  for (const name of ["nvidia-device-plugin", "aws-efa-k8s-device-plugin", "node-feature-discovery"]) {
    expect(skipsWait(name), name).toEqual([true, true, true]);
  }
  expect(skipsWait("karpenter")).not.toContain(true);
});

test.each([
  [{ kubelet: { evictionSoft: { "memory.available": "5%" } } }, "not under evictionSoftGracePeriod"],
  [{ kubelet: { imageGCHighThresholdPercent: 70 } }, "must be above imageGCLowThresholdPercent (80)"],
  [{ kubelet: { systemReserved: { gpu: 1 } } }, "gpu"],
  [{ terminationGracePeriod: "Never" }, "not valid for terminationGracePeriod"],
  [{ ...GPU, startupTaints: ["nvidia.com/gpu:NoSchedule"] }, "has the taint nvidia.com/gpu:NoSchedule already"],
  [{ capacityTypes: ["capacity-block"] }, "only with both capacityReservation"],
  [{ capacityReservation: ["cr-aaaa", "block"] }, "not valid for an item of capacityReservation"],
])("a pool with %j is refused", (pool, message) => {
  expect(faultsIn(configOf({ nodePools: { p: pool } }))).toMatchObject([{ message: expect.stringContaining(message) }]);
});
