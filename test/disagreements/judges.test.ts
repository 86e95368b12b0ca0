import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { parse, parseAllDocuments, stringify } from "yaml";
import { parseYaml } from "../../src/base/yaml";
import { check } from "../../src/commands/check";
import { judgeNodeSets } from "../../src/judge/cluster/node-sets";
import { WEIGHTS } from "../../src/judge/cluster/verdict";
import { judgeConfig } from "../../src/judge/config";
import { NOTHING_RUNNING } from "../../src/model/cluster/model";
import { parseConfig } from "../../src/model/config/load";
import { isAwsKarpenter } from "../../src/model/facts/karpenter";
import { readCluster } from "../../src/repository/cluster/cluster";
import {
  checkOffline,
  eksModule,
  found,
  lineOf,
  nodeClass,
  nodePool,
  prod,
  release,
  TODAY,
  workload,
} from "../check/cluster";
import { chartSpec, helmRepository, treeOf } from "../flux/manifests";
import { faultsIn, refusalsOf, rendered, resolve } from "../support/config";
import type { Files } from "../support/repo";
import { PROJECT } from "../support/run";
import { repositoryOver, runOver } from "../support/runs";
import { lacks } from "../support/tools";

const TYPE = "node.kubernetes.io/instance-type";
const AWS = "karpenter.k8s.aws/instance-";
const ZONE = "us-west-2a";

// Drift is another matter, and needs the state that only a real run of `generate` keeps.
const ONLY_JUDGES = { check: { ignore: ["config-drift", "admins-unset", "endpoint-open"] } };

const writeConfig = (settings: object) =>
  stringify(
    { apiVersion: "gitops-init/v1", ...ONLY_JUDGES, clusters: { c: { region: "us-west-2", ...settings } } },
    { aliasDuplicateObjects: false },
  );
const generateFiles = (config: string): Record<string, string> => ({ ...rendered(config), "gitops.yaml": config });
const checkFiles = (files: Files) => check(runOver(treeOf(files), { offline: true, now: TODAY }));
const requireIn = (key: string, ...values: string[]) => ({ key, operator: "In", values });

/** The judges' findings in the files as they are written, which takes no kustomize. */
async function judgeFiles(files: Record<string, string>) {
  const repository = repositoryOver(treeOf(files));
  const objects = Object.keys(files)
    .filter((path) => path.includes("/karpenter/config/"))
    .flatMap((path) => parseYaml(path, files[path]))
    .map((document) => ({ value: document.value as never, at: (path = []) => document.at(path) }));
  const cluster = await readCluster(repository, repository.clusterWithKey("c"), objects);
  expect(cluster.nodePools.map(({ name }) => name)).toContain("p");
  return judgeNodeSets(cluster).map(({ at, severity, ...rest }) => ({
    ...at,
    ...rest,
    severity: WEIGHTS[severity].generated,
  }));
}

function editFile(files: Record<string, string>, file: string, from: string | RegExp, to: string) {
  const text = files[file].replace(from, to);
  expect(text).not.toBe(files[file]);
  return { ...files, [file]: text };
}

describe.skipIf(lacks("kustomize"))("versions", () => {
  const example = readFileSync(join(PROJECT, "examples/gpu-training.yaml"), "utf8");

  it("finds a Karpenter that was edited down at the edited file", async () => {
    let files = generateFiles(stringify({ ...parse(example), ...ONLY_JUDGES }));
    const [controller, crds] = ["karpenter", "karpenter-crd"].map((name) =>
      Object.keys(files).find((path) => path.endsWith(`/${name}/app/helmrelease.yaml`)),
    );
    for (const file of [controller, crds]) files = editFile(files, file, /version: 1\.\d+\.\d+/, "version: 1.8.6");
    const { findings } = await checkFiles(files);
    expect(findings.map((one) => [one.severity, one.rule, one.file, lineOf(files, one)])).toEqual([
      ["error", "karpenter-feature", controller, "version: 1.8.6"],
      ["error", "karpenter-kubernetes", controller, "version: 1.8.6"],
    ]);
  });

  it("places the fault of a running version where the caller says, and that of a written one in the config", () => {
    const running = () => ({ ...NOTHING_RUNNING, app: (name: string) => (/^karp/.test(name) ? "1.8.6" : undefined) });
    const locate = (cluster: string, path: readonly unknown[]) => ({
      file: [cluster, ...path].join("/"),
      line: 1,
      column: 1,
    });
    const listFiles = (settings: object) =>
      refusalsOf(() => judgeConfig(parseConfig("gitops.yaml", writeConfig(settings)), running, locate)).map(
        ({ file }) => file,
      );
    expect(listFiles({})).toEqual(["c/apps/karpenter/version"]);
    expect(listFiles({ apps: { karpenter: { version: "1.8.5" } } })).toEqual(["gitops.yaml"]);
  });

  it("warns in both commands of a Kubernetes that is newer than our tables", async () => {
    const config = writeConfig({ kubernetesVersion: "1.37" });
    const result = await checkFiles(generateFiles(config));
    expect(found(result)).toEqual(["warning kubernetes-unknown"]);
    expect(result.findings).toMatchObject(resolve(config).warnings);
  });

  it.each([
    ["oci://mcr.microsoft.com/aks/karpenter", []],
    ["oci://public.ecr.aws/karpenter", ["error karpenter-crd-missing", "error karpenter-bad-release"]],
    ["oci://mirror.example.com/charts", ["error karpenter-crd-missing", "error karpenter-bad-release"]],
  ])("asks one question of a chart named karpenter from %s", async (url, expected) => {
    const sourceRef = { kind: "HelmRepository", name: "own", namespace: "flux-system" };
    const chart = release("karpenter", chartSpec("karpenter", "1.8.4", { sourceRef }));
    expect(found(await checkOffline(prod([helmRepository(url, "own"), chart])))).toEqual(expected);
    expect(isAwsKarpenter("karpenter", url)).toBe(expected.length > 0);
  });
});

describe("a pool whose size and vCPUs leave only GPU types", () => {
  const family = requireIn(`${AWS}family`, "p4d", "trn1");
  const requirements = [family, requireIn(`${AWS}size`, "24xlarge"), requireIn(`${AWS}cpu`, "96")];
  const config = writeConfig({ nodePools: { p: { requirements } } });

  it("gets NVIDIA's plugin, and no warning", () => {
    const { cluster, warnings } = resolve(config);
    expect(cluster.apps.map(({ name }) => name).filter((name) => /^(nvidia|neuron)/.test(name))).toEqual([
      "nvidia-device-plugin",
    ]);
    expect(warnings).toEqual([]);
  });

  it.skipIf(lacks("kustomize"))("is reached by that plugin where its image labels no GPU", async () => {
    const older = writeConfig({ kubernetesVersion: "1.34", nodePools: { p: { requirements } } });
    const { affinity } = resolve(older).cluster.apps.find(({ name }) => name === "nvidia-device-plugin").values;
    const files = generateFiles(older);
    const index = "kubernetes/c/apps/kube-system/nvidia-device-plugin/app/kustomization.yaml";
    files[index] += "  - plugin.yaml\n";
    files[index.replace("kustomization", "plugin")] = stringify(workload("DaemonSet", "plugin", { affinity }));
    const { placement } = await checkFiles(files);
    expect(placement.find((row) => row.workload.endsWith("/plugin"))).toEqual({
      cluster: "c",
      workload: "DaemonSet/default/plugin",
      runsOn: ["nodePool/p"],
    });
  });

  it("adds to the Neuron plugin's list of types when its own are of that kind", () => {
    const nodePools = { p: { requirements: [family, requireIn(`${AWS}size`, "32xlarge")] } };
    const { cluster } = resolve(writeConfig({ nodeGroups: { g: { instanceTypes: ["inf2.xlarge"] } }, nodePools }));
    const { values } = cluster.apps.find(({ name }) => name === "neuron-device-plugin");
    expect(values.neuronInstances).toEqual(["inf2.xlarge", "trn1.32xlarge"]);
  });

  it("gets no label, taint, volume or expiry that would replace its nodes", () => {
    const text = Object.entries(rendered(config)).find(([path]) => path.endsWith("/p.yaml"))[1];
    const [pool, own] = parseAllDocuments(text).map((document) => document.toJS().spec);
    expect(pool.template.metadata).toBeUndefined();
    expect(pool.template.spec.taints).toBeUndefined();
    expect(pool.template.spec.expireAfter).toBe("720h");
    expect(own.blockDeviceMappings[0].ebs.volumeSize).toBe("50Gi");
  });
});

describe.skipIf(lacks("kustomize"))("a trap that is edited into the generated files", () => {
  const group = {
    instanceTypes: ["c5n.18xlarge"],
    efa: true,
    availabilityZones: [ZONE],
    maxSize: 7,
    volumeSize: 77,
    amiVersion: "1.36.4-20260917",
    labels: { team: "ml" },
    taints: ["a=1:NoSchedule", "b=1:NoSchedule"],
  };
  const pool = {
    instanceTypes: ["m6i.large", "m6a.large"],
    volumeSize: 77,
    labels: { team: "ml" },
    taints: group.taints,
    requirements: [requireIn("tier", "a")],
  };
  const configure = (inGroup: object, inPool: object) =>
    writeConfig({ nodeGroups: { g: { ...group, ...inGroup } }, nodePools: { p: { ...pool, ...inPool } } });

  async function expectSameMessage(config: string, ending: string, from: RegExp, to: string, expected: string) {
    const sound = generateFiles(configure({}, {}));
    const file = Object.keys(sound).find((path) => path.endsWith(ending));
    const files = editFile(sound, file, from, to);
    // One trap of each source goes through the whole of `check`.
    const findings = expected === "error node-volume" ? (await checkFiles(files)).findings : await judgeFiles(files);
    expect(findings.map(({ severity, rule }) => `${severity} ${rule}`)).toEqual([expected]);
    expect(findings).toMatchObject(faultsIn(config).map(({ message, fix }) => ({ message, fix, file })));
    expect(lineOf(files, findings[0])).toContain(to);
  }

  it.each([
    ["error node-efa", { instanceTypes: ["c5n.large"] }, /c5n.18xlarge/, "c5n.large"],
    [
      "warning node-efa",
      { availabilityZones: [ZONE, "us-west-2b", "us-west-2c"] },
      /\[local.private_subnets\["us-west-2a"\]\]/,
      "values(local.private_subnets)",
    ],
    [
      "error node-hardware",
      { instanceTypes: ["c5n.18xlarge", "c7gn.16xlarge"] },
      /"c5n.18xlarge"/,
      '"c5n.18xlarge", "c7gn.16xlarge"',
    ],
    ["error node-label", { labels: { "k8s.io/team": "ml" } }, /"?team"? += "ml"/, '"k8s.io/team" = "ml"'],
    ["error node-size", { minSize: 8 }, /min_size += 0/, "min_size = 8"],
    ["error node-volume", { volumeSize: 10 }, /volume_size += 77/, "volume_size = 10"],
    ["error node-ami", { amiVersion: "1.34.2-20260724" }, /1.36.4-20260917/, "1.34.2-20260724"],
    ["error node-capacity", { capacityType: "capacity-block" }, /ON_DEMAND/, "CAPACITY_BLOCK"],
  ])("is %s in the Terraform, with the message that generate has for %j", async (expected, keys, from, to) => {
    await expectSameMessage(configure(keys, {}), "/eks.tf", from, to, expected);
  });

  it.each([
    ["warning node-hardware", { instanceTypes: ["m6i.large", "m7g.large"] }, /m6a.large/, "m7g.large"],
    ["error node-label", { labels: { "karpenter.sh/nodepool": "ml" } }, /team: ml/, "karpenter.sh/nodepool: ml"],
    ["error node-taint", { taints: ["a=1:NoSchedule", "a=1:NoSchedule"] }, /key: b/, "key: a"],
    ["error node-volume", { volumeSize: 10 }, /77Gi/, "10Gi"],
    [
      "error pool-requirement",
      { requirements: [requireIn("kubernetes.io/hostname", "a")] },
      /key: tier/,
      "key: kubernetes.io/hostname",
    ],
  ])("is %s in a NodePool, with the message that generate has for %j", async (expected, keys, from, to) => {
    await expectSameMessage(configure({}, keys), "/p.yaml", from, to, expected);
  });
});

it.skipIf(lacks("kustomize"))(
  "check finds an AMI that is too old, and leaves a group's first size to generate",
  async () => {
    const config = writeConfig({ nodeGroups: { g: { instanceTypes: ["g6.xlarge"], minSize: 1 } } });
    expect(resolve(config).warnings).toMatchObject([{ message: expect.stringContaining("starts with 1 node;") }]);
    const files = generateFiles(config);
    const file = Object.keys(files).find((path) => path.endsWith("/general.yaml"));
    const { findings } = await checkFiles(editFile(files, file, /@v\d+/, "@v20260114"));
    expect(findings).toMatchObject([{ severity: "error", rule: "node-ami", file }]);
  },
);

describe.skipIf(lacks("kustomize"))("someone's own nodes", () => {
  it("raise nothing where Karpenter copes, or where only a plan or the cluster can tell", async () => {
    const automatic = nodePool("auto", { [TYPE]: ["mac2.metal"] });
    Object.assign(automatic.spec.template.spec.nodeClassRef, { group: "eks.amazonaws.com", kind: "NodeClass" });
    const variable = nodePool("variable", { "topology.kubernetes.io/zone": "${ZONES}" as never });
    const mixed = nodePool(
      "mixed",
      {
        [TYPE]: ["m6i.large", "m7g.large", "g6.xlarge", "z99.large"],
        "karpenter.sh/capacity-type": ["reserved", "spot"],
      },
      { labels: { "eks.amazonaws.com/capacityType": "SPOT" } },
    );
    const groups = {
      unknown: { min_size: "${data.a.b.c}", max_size: 1, instance_types: "${data.a.b.d}", enable_efa_support: true },
      behind: {
        kubernetes_version: "1.34",
        ami_release_version: "1.34.2-20260724",
        use_latest_ami_release_version: false,
      },
      block: {
        capacity_type: "CAPACITY_BLOCK",
        instance_market_options: { market_type: "capacity-block" },
        capacity_reservation_specification: "${data.a.b.e}",
      },
      second: { block_device_mappings: { b: { device_name: "/dev/xvdb", ebs: { volume_size: 5 } } } },
    };
    const objects = [automatic, variable, nodeClass("variable"), mixed, nodeClass("mixed")];
    const result = await checkOffline(prod(objects, { "terraform/eks.tf": eksModule(groups) }));
    expect(found(result)).toEqual([]);
    expect(result.nodeSets[0].names).toHaveLength(7);
    expect(result.skipped).toContainEqual({
      name: "node-hardware",
      reason: expect.stringContaining("z99.large"),
      code: "undecided",
    });
  });

  it("get one finding for a requirement that Karpenter's CRD refuses too", async () => {
    const nest = (keys: string[], leaf: object): object =>
      keys.reduceRight(
        (inner, key) => ({
          type: "object",
          "x-kubernetes-preserve-unknown-fields": true,
          properties: { [key]: inner },
        }),
        leaf,
      );
    const items = nest(["key"], { type: "string", enum: ["tier"] });
    const schema = { openAPIV3Schema: nest(["spec", "template", "spec", "requirements"], { type: "array", items }) };
    const crd = {
      apiVersion: "apiextensions.k8s.io/v1",
      kind: "CustomResourceDefinition",
      metadata: { name: "nodepools.karpenter.sh" },
      spec: { group: "karpenter.sh", names: { kind: "NodePool" }, versions: [{ name: "v1", schema }] },
    };
    const pools = [nodePool("a", { "kubernetes.io/hostname": ["a"] }), nodePool("b", { other: ["a"] })];
    const result = await checkOffline(prod([crd, ...pools]));
    expect(found(result)).toEqual(["error pool-requirement", "error resource-invalid"]);
    expect(result.findings[1].message).toContain("NodePool/b");
  });

  it("get no error for what AWS accepts", async () => {
    const groups = {
      mixed: { instance_types: ["m6i.large", "g6.xlarge"] },
      stale: { min_size: 2, desired_size: 1, max_size: 3 },
      latest: { ami_release_version: "1.34.2-20260724" },
    };
    const result = await checkOffline(prod([], { "terraform/eks.tf": eksModule(groups) }));
    expect(found(result).sort()).toEqual([
      "warning node-ami",
      "warning node-hardware",
      "warning node-size",
      "warning terraform-input",
    ]);
  });
});

describe.skipIf(lacks("kustomize"))("whatever generate writes without complaint", () => {
  const pick = <T>(...values: T[]) => fc.constantFrom(...values);
  const someOf = (keys: Record<string, fc.Arbitrary<unknown>>) => fc.record(keys, { requiredKeys: [] });
  const merge = (...parts: fc.Arbitrary<object>[]) => fc.tuple(...parts).map((all) => Object.assign({}, ...all));
  const withEfa = (...instanceTypes: string[]) => ({ instanceTypes, efa: true, availabilityZones: [ZONE] });
  const hardware = pick<object>(
    { instanceTypes: ["m6i.large", "c6a.xlarge"] },
    { instanceTypes: ["m7g.large"], availabilityZones: [ZONE, "us-west-2b"] },
    { instanceTypes: ["g6.xlarge"], capacityReservation: "cr-0123abcd", availabilityZones: [ZONE] },
    { instanceTypes: ["inf2.xlarge"], placementGroup: "own" },
    withEfa("p5.48xlarge"),
    withEfa("p6-b300.48xlarge"),
    withEfa("c5n.18xlarge", "c5n.9xlarge"),
  );
  const shared = someOf({
    labels: pick({ team: "ml" }, { "node.kubernetes.io/role": "a" }),
    taints: pick([], ["a=1:NoSchedule", "a:NoExecute"]),
    volumeSize: pick(20, 500),
    volumeType: pick("gp3", "gp3", "io2"),
    volumeIops: pick(3000, 10000),
    localStorage: pick("raid0"),
  });
  const image = pick<object>({}, {}, { amiFamily: "bottlerocket" });
  const sizes = someOf({ minSize: pick(0, 1), maxSize: pick(1, 9), capacityType: pick("on-demand", "spot") });
  const requirements = fc.subarray(
    [
      requireIn(`${AWS}family`, "p4d", "trn1", "m6i"),
      requireIn(`${AWS}size`, "24xlarge"),
      requireIn("kubernetes.io/arch", "amd64", "arm64"),
      { key: `${AWS}cpu`, operator: "Gt", values: ["16"] },
      { key: `${AWS}gpu-count`, operator: "Exists" },
      { ...requireIn("tier", "a", "b"), minValues: 2 },
    ],
    { maxLength: 3 },
  );
  const disruption = someOf({ disruption: pick({ consolidationPolicy: "Balanced" }) });
  const pool = merge(fc.oneof(hardware, fc.record({ requirements })), shared, disruption);
  const settings = merge(
    fc.record({
      nodeGroups: fc.record({ g: merge(hardware, shared, image, sizes) }),
      nodePools: fc.record({ p: pool, q: pool }),
    }),
    someOf({
      kubernetesVersion: pick("1.32", "1.34", "1.35", "1.36"),
      apps: someOf({
        karpenter: fc.record({ version: pick("1.2.8", "1.6.3", "1.9.0", "1.11.1", "1.13.0") }),
        "aws-efa-k8s-device-plugin": fc.record({ version: pick("v0.5.6", "v0.5.24") }),
      }),
    }),
  );

  const isAccepted = (config: string) => faultsIn(config).length === 0 && resolve(config).warnings.length === 0;
  const configs = settings.map(writeConfig).filter(isAccepted);

  it("reads back as nodes that the judges accept", async () => {
    await fc.assert(
      fc.asyncProperty(configs, async (config) => {
        expect(await judgeFiles(generateFiles(config))).toEqual([]);
      }),
      { numRuns: 15, seed: 11, endOnFailure: true },
    );
  });

  it("has no error for check, and no warning about its nodes", async () => {
    await fc.assert(
      fc.asyncProperty(configs, async (config) => {
        const result = await checkFiles(generateFiles(config));
        expect(found(result).filter((one) => one !== "warning kubernetes-support")).toEqual([]);
        expect(result.nodeSets[0].names).toEqual(expect.arrayContaining(["nodeGroup/g", "nodePool/p"]));
      }),
      { numRuns: 4, seed: 10, endOnFailure: true },
    );
  });
});
