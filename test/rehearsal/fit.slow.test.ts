import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { yaml } from "../flux/manifests";
import { generateFrom, type Manifest } from "../manifests/samples";
import { pod, POOL, tolerate, GPU, TYPE, ZONE } from "../placement/pods";
import { seedContainers } from "../placement/seeded";
import { eventually, startKube } from "../support/kube";
import { openApi } from "../support/kube-api";
import { realChartFlags } from "../support/real-charts";
import type { Repo } from "../support/repo";
import { listItems } from "./aws/client";
import { startEmulator, type Emulator } from "./aws/emulator";
import { readInstanceType } from "./aws/read";
import { seedAccount } from "./aws/seed";
import { createLogFolder, PATIENCE_MS, requireIsolation } from "./daemon";
import type { Defer, FluxCluster } from "./flux-cluster";
import { findRefusalsOfPass, NODE_CLAIMS, openKarpenter } from "./karpenter";
import { startKubelet } from "./kubelet";
import { listGroupMachines } from "./machines";
import { SMALL_POD } from "./pods";
import { createCleanUp } from "./rehearsal";
import { lacksRehearsal, SCENARIO_MS } from "./settings";

const [PODS, DECIDED] = [300, 200];
/** Karpenter cuts a pass short after a minute. */
const BATCH = 75;
const DISK = 100;
const PODS_PATH = "/api/v1/namespaces/default/pods";
const EFA_ZONE = { efa: true, availabilityZones: ["us-east-2b"] };

/** No pool has limits, which one pod would use up for the next. */
const POOLS = {
  general: false,
  small: { instanceTypes: ["t3.medium", "m6i.large", "c6i.2xlarge"] },
  arm: { instanceTypes: ["m7g.xlarge", "c7g.4xlarge"], availabilityZones: ["us-east-2a"] },
  tuned: { instanceTypes: ["r6i.2xlarge"], kubelet: { maxPods: 30, systemReserved: { cpu: "300m", memory: "1Gi" } } },
  rocket: { instanceTypes: ["m6i.4xlarge"], amiFamily: "bottlerocket", amiVersion: "v1.66.0" },
  inference: { instanceTypes: ["g6.xlarge", "g5.2xlarge"] },
  quad: { instanceTypes: ["g5.12xlarge"], ...EFA_ZONE },
  burst: { instanceTypes: ["p4d.24xlarge"], ...EFA_ZONE },
  hpc: { instanceTypes: ["c5n.18xlarge"], ...EFA_ZONE },
};

/** The cluster runs already, since no verdict depends on the Terraform. */
const CLUSTER = {
  region: "us-east-2",
  kubernetesVersion: "1.34",
  terraform: false,
  karpenter: { nodeRole: "nodes", interruptionQueue: "training", efaSecurityGroup: "sg-0123456789abcdef0" },
  nodeGroups: { core: { instanceTypes: ["m5.xlarge"], minSize: 2 } },
  nodePools: Object.fromEntries(
    Object.entries(POOLS).map(([name, pool]) => [name, pool && { ...pool, volumeSize: DISK }]),
  ),
};

/** Applies what `build` prints, since no verdict depends on Flux either. */
async function startCluster(repo: Repo, defer: Defer) {
  requireIsolation();
  const logs = createLogFolder("fit");
  const building = repo.cli(["build", "--json", ...realChartFlags()]);
  const aws = await startEmulator(CLUSTER.region, logs);
  defer(aws.stop);
  const kube = await startKube({ controllers: ["deployment", "replicaset", "daemonset"], scheduler: true });
  defer(kube.stop);
  await seedAccount(aws, { name: "training", ...CLUSTER });
  const api = await openApi(kube);
  defer(api.close);
  const kubelet = startKubelet(kube, api);
  defer(kubelet.stop);
  for (const machine of await listGroupMachines(aws)) await kubelet.register(machine);

  const objects: Manifest[] = (await building)
    .json()
    .objects.map(({ object }: Manifest) => object)
    .filter(
      ({ apiVersion, metadata }: Manifest) =>
        !apiVersion.includes("fluxcd") &&
        metadata.namespace !== "flux-system" &&
        !metadata.annotations?.["helm.sh/hook"],
    );
  const isCrd = ({ kind }: Manifest) => kind === "CustomResourceDefinition";
  await kube.applyCrds(objects.filter(isCrd));
  await kube.apply(objects.filter((object) => !isCrd(object)));
  const karpenter = openKarpenter({ kube, api, kubelet } as FluxCluster, aws, logs);
  defer(karpenter.stop);
  await karpenter.restart();
  await eventually("every class and pool to be Ready", karpenter.requireReady, PATIENCE_MS);
  return { aws, kube, api, logs };
}

/** The sizes are aimed with the emulator's facts and a rough share for the kubelet, and so fall on both sides. */
async function seedPool(aws: Emulator, pool: string, name: string) {
  const type = await readInstanceType(aws, name);
  const [cpus, memory] = [Number(type.vCpuInfo.defaultVCpus), Number(type.memoryInfo.sizeInMiB)];
  const { maximumNetworkInterfaces: interfaces } = listItems(type.networkInfo.networkCards)[0];
  const pods = Number(interfaces) * (Number(type.networkInfo.ipv4AddressesPerInterface) - 1);
  const limits = {
    cpu: cpus * 1000 - Math.floor(75 + cpus * 2.5),
    memory: Math.floor(memory * 0.925) - 11 * pods - 440,
    disk: DISK * 0.9 - 1,
    gpus: Number(listItems(type.gpuInfo?.gpus)[0]?.count ?? 0),
    efa: POOLS[pool].efa ? Number(type.networkInfo.efaInfo.maximumEfaInterfaces) : 0,
  };
  const selector = fc.oneof(
    { weight: 6, arbitrary: fc.constant({ [POOL]: pool, [TYPE]: name }) },
    { weight: 2, arbitrary: fc.constant({ [POOL]: pool }) },
    fc.constant({}),
    fc.constantFrom<object>(
      { [POOL]: pool, [ZONE]: "us-east-2a" },
      { [POOL]: pool, "kubernetes.io/arch": "arm64" },
      { [POOL]: pool, "karpenter.sh/capacity-type": "spot" },
      { "feature.node.kubernetes.io/pci-10de.present": "true" },
      { "karpenter.k8s.aws/instance-gpu-name": "a10g" },
    ),
  );
  return fc
    .tuple(seedContainers(limits, 150), selector)
    .map(([containers, nodeSelector]) => ({ ...containers, nodeSelector, ...tolerate(GPU, "vpc.amazonaws.com/efa") }));
}

describe.skipIf(lacksRehearsal())("fit on pools and the real Karpenter", () => {
  test(`agree on at least ${DECIDED} seeded pods`, { timeout: SCENARIO_MS }, async ({ onTestFinished }) => {
    const cleanUp = createCleanUp();
    onTestFinished(cleanUp.run, SCENARIO_MS);
    const repo = await generateFrom(yaml({ apiVersion: "gitops-init/v1", clusters: { training: CLUSTER } }));
    const { aws, kube, api, logs } = await startCluster(repo, cleanUp.defer);
    const seeds = Object.entries(POOLS).flatMap(([pool, settings]) =>
      settings ? settings.instanceTypes.map((name) => seedPool(aws, pool, name)) : [],
    );
    const specs = fc.sample(fc.oneof(...(await Promise.all(seeds))), { numRuns: PODS, unbiased: true });
    const pods = specs.map((spec, index) => pod(`p${index}`, {}, spec));

    repo.write({ "kubernetes/training/apps/pods.yaml": yaml(...pods) });
    repo.edit("kubernetes/training/apps/kustomization.yaml", "resources:\n", "resources:\n  - pods.yaml\n");
    const { placement } = (await repo.cli(["check", "--json", ...realChartFlags()])).json();

    await kube.kubectl(["taint", "nodes", "--all", "--overwrite", "node.kubernetes.io/unschedulable:NoSchedule"]);
    // Karpenter refuses any pod until it has read its overlays.
    await api.create(PODS_PATH, pod("first", SMALL_POD.limits));
    await eventually("a node for a first pod", async () => (await api.list(NODE_CLAIMS)).length > 0, PATIENCE_MS);
    const refusals = new Map<string, string>();
    for (let start = 0; start < PODS; start += BATCH) {
      // No node ever registers, so the earlier pods would stay pending.
      await api.remove(PODS_PATH);
      const batch = pods.slice(start, start + BATCH);
      await Promise.all(batch.map((one) => api.create(PODS_PATH, one)));
      const names = batch.map(({ metadata }) => metadata.name);
      const found = await eventually("a pass over a batch", () => findRefusalsOfPass(logs, names), PATIENCE_MS);
      for (const [name, reason] of found) refusals.set(name, reason);
    }

    const listPools = (sets: string[] = []) => sets.flatMap((set) => /^nodePool\/(.*)/.exec(set)?.[1] ?? []);
    const cases = pods.map(({ metadata: { name }, spec }) => {
      const { runsOn, undecided } = placement.find(({ workload }) => workload === `Pod/default/${name}`);
      return { spec, ours: listPools(runsOn), maybe: listPools(undecided), refusal: refusals.get(name) };
    });
    const decided = cases.filter(({ ours, maybe }) => ours.length > 0 || maybe.length === 0);
    const started = decided.filter(({ refusal }) => !refusal).length;
    console.log(
      `Of ${PODS} pods, check decides ${decided.length}, and Karpenter starts a node for ${started} of those.`,
    );
    expect(decided.filter(({ ours, refusal }) => (ours.length === 0) !== Boolean(refusal))).toEqual([]);
    expect(decided.length).toBeGreaterThanOrEqual(DECIDED);
    expect(Math.min(started, decided.length - started)).toBeGreaterThan(40);
  });
});
