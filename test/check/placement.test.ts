import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { kustomization, yaml } from "../flux/manifests";
import { startChartServer, type ChartServer } from "../support/chart-server";
import { lacks } from "../support/tools";
import { checkOffline, checkWith, eksModule, found, lineOf, nodeClass, nodePool, prod, release } from "./cluster";
import { requires, table, workload, workloadChart } from "./cluster";

const TYPE = "node.kubernetes.io/instance-type";
const EFA_LABEL = "vpc.amazonaws.com/efa.present";
const ANY_TAINT = [{ operator: "Exists" }];
const taint = (key: string) => ({ [key]: { key, value: "true", effect: "NO_SCHEDULE" } });
const system = { instance_types: ["m6i.large"] };
const hpc = { instance_types: ["c5n.18xlarge"], enable_efa_support: true, labels: { [EFA_LABEL]: "true" } };
const gpu = { instance_types: ["g6.xlarge"], ami_type: "AL2_x86_64_GPU", kubernetes_version: "1.32" };
const terraform = (groups: object, more = "") => ({ "terraform/eks.tf": eksModule(groups, more) });

describe.skipIf(lacks("helm", "kustomize"))("device plugins and NFD", () => {
  let server: ChartServer;
  beforeAll(async () => {
    const nfd = workloadChart("nfd-worker", "DaemonSet", { config: {} });
    nfd.files["templates/config.yaml"] =
      "apiVersion: v1\nkind: ConfigMap\nmetadata: { name: nfd }\ndata:\n  nfd-worker.conf: {{ toJson .Values.config | quote }}\n";
    const gpus = requires(
      { "feature.node.kubernetes.io/pci-10de.present": ["true"] },
      { "feature.node.kubernetes.io/cpu-model.vendor_id": ["NVIDIA"] },
      { "nvidia.com/gpu.present": ["true"] },
    );
    server = await startChartServer([
      workloadChart("efa-device-plugin", "DaemonSet", { affinity: requires({ [EFA_LABEL]: ["true"] }) }),
      workloadChart("nvidia-device-plugin", "DaemonSet", { affinity: gpus }),
      ...["0.19.2", "0.20.0"].map((version) =>
        workloadChart("nvidia-device-plugin", "DaemonSet", { affinity: gpus, mofedEnabled: null }, version),
      ),
      ...["v0.5.5", "v0.5.6"].map((version) =>
        workloadChart(
          "aws-efa-k8s-device-plugin",
          "DaemonSet",
          { affinity: requires({ [EFA_LABEL]: ["true"] }) },
          version,
        ),
      ),
      workloadChart("neuron-device-plugin", "DaemonSet", { affinity: requires({ [TYPE]: ["inf2.xlarge"] }) }),
      workloadChart("gpu-operator", "Deployment"),
      workloadChart("queue", "Deployment"),
      nfd,
    ]);
  });
  afterAll(() => server.close());
  const run = (groups: object, ...objects: object[]) =>
    checkWith(server, prod(objects, terraform({ system, ...groups })));

  it("names the plugin, the group and the taint that keeps it off", async () => {
    const groups = { system, hpc: { ...hpc, taints: taint("team") } };
    const files = prod(
      [release("efa-device-plugin", { values: { tolerations: [{ key: "other" }] } })],
      terraform(groups),
    );
    const result = await checkWith(server, files);
    expect(found(result)).toEqual(["error plugin-missing"]);
    expect(result.findings[0].message).toMatch(/EFA device plugin.*node group "hpc".*team=true:NoSchedule/);
    expect(lineOf(files, result.findings[0])).toBe("tolerations:");
  });

  it("is silent when the plugin runs on exactly the nodes with its device", async () => {
    const plugin = release("efa-device-plugin", { values: { tolerations: ANY_TAINT } });
    const result = await run({ hpc: { ...hpc, taints: taint("team") } }, plugin);
    expect(found(result)).toEqual([]);
    expect(table(result)).toEqual({ "efa-device-plugin": ["nodeGroup/hpc"] });
    expect(result.complete).toBe(true);
  });

  it("warns when the plugin lands on a capable type that has no interface", async () => {
    const plugin = release("efa-device-plugin", { values: { affinity: requires({ [TYPE]: ["c5n.18xlarge"] }) } });
    const result = await run({ hpc, plain: { instance_types: ["c5n.18xlarge"] } }, plugin);
    expect(found(result)).toEqual(["warning plugin-misplaced"]);
    expect(result.findings[0].message).toContain('node group "plain"');
  });

  it("names the one instance type of a pool that a plugin's list lacks", async () => {
    const pool = nodePool("infer", { [TYPE]: ["inf2.xlarge", "inf2.8xlarge"] });
    const result = await run({}, release("neuron-device-plugin"), pool, nodeClass("infer"));
    expect(found(result)).toEqual(["error plugin-missing"]);
    expect(result.findings[0].message).toContain('node pool "infer" (inf2.8xlarge)');
    expect(result.placement[0]).toMatchObject({ runsOn: ["nodePool/infer"], partly: ["nodePool/infer"] });
  });

  it("finds EFA in a pool's network interfaces", async () => {
    const pool = nodePool("mpi", { [TYPE]: ["c5n.18xlarge"] });
    const interfaces = nodeClass("mpi", { networkInterfaces: [{ interfaceType: "efa-only" }] });
    const result = await run({}, release("efa-device-plugin"), pool, interfaces);
    expect(result.findings.map(({ message }) => message)).toEqual([expect.stringContaining(`needs ${EFA_LABEL}=true`)]);
  });

  it.each([
    ["stock NFD, whose label holds the class too", {}, ["error plugin-missing"]],
    ["NFD that labels by vendor", { sources: { pci: { deviceLabelFields: ["vendor"] } } }, []],
  ])("judges NVIDIA's plugin with %s", async (_, config, expected) => {
    const result = await run({ gpu }, release("nvidia-device-plugin"), release("nfd-worker", { values: { config } }));
    expect(found(result)).toEqual(expected);
    expect(result.placement.filter((row) => row.undecided)).toEqual([]);
  });

  it.each([
    [{ device: { op: "In", value: ["efa0", "efa1", "efa2", "efa3", "efa4"] } }, []],
    [{}, ["warning plugin-misplaced"]],
  ])("follows a NodeFeatureRule for Amazon's devices and %j", async (more, expected) => {
    const matchExpressions = { vendor: { op: "In", value: ["1d0f"] }, ...more };
    const rules = [
      { name: "efa", labels: { efa: "true" }, matchFeatures: [{ feature: "pci.device", matchExpressions }] },
    ];
    const rule = {
      apiVersion: "nfd.k8s-sigs.io/v1alpha1",
      kind: "NodeFeatureRule",
      metadata: { name: "efa" },
      spec: { rules },
    };
    const affinity = requires({ "feature.node.kubernetes.io/efa": ["true"] });
    const result = await run(
      { hpc },
      release("efa-device-plugin", { values: { affinity } }),
      release("nfd-worker"),
      rule,
    );
    expect(found(result)).toEqual(expected);
    expect(table(result)["efa-device-plugin"]).toContain("nodeGroup/hpc");
  });

  it.each([
    ["1.35.2-20260724", []],
    ["1.35.0-20260120", ["error plugin-missing"]],
  ])("knows whether AL2023 %s labels its GPUs", async (version, expected) => {
    const image = {
      ami_type: "AL2023_x86_64_NVIDIA",
      kubernetes_version: "1.35",
      use_latest_ami_release_version: false,
      ami_release_version: version,
    };
    expect(found(await run({ gpu: { ...gpu, ...image } }, release("nvidia-device-plugin")))).toEqual(expected);
  });

  it("only warns of an absent plugin in a repository that we did not generate", async () => {
    expect(found(await run({ gpu }))).toEqual(["warning plugin-missing"]);
  });

  it.each([
    ["Bottlerocket's built-in one", { gpu: { ...gpu, ami_type: "BOTTLEROCKET_x86_64_NVIDIA" } }, []],
    ["the GPU Operator", { gpu }, [release("gpu-operator")]],
    ["a pool that merely allows GPUs", {}, [nodePool("any", { "kubernetes.io/arch": ["amd64"] }), nodeClass("any")]],
  ])("asks for no plugin beside %s", async (_, groups, objects) => {
    expect(found(await run(groups, ...objects))).toEqual([]);
  });

  it("does not guess at a plugin whose chart could not be read", async () => {
    const result = await run({ gpu }, release("nvidia-device-plugin", {}, "9.9.9"));
    expect(found(result)).toEqual(["error chart-missing"]);
    expect(result.complete).toBe(false);
  });

  it.each([
    [[], ["error nfd-worker-missing"]],
    [ANY_TAINT, []],
  ])("judges NFD's worker on a tainted group with tolerations %j", async (tolerations, expected) => {
    const result = await run(
      { db: { ...system, taints: taint("db") } },
      release("nfd-worker", { values: { tolerations } }),
    );
    expect(found(result)).toEqual(expected);
  });

  it.each([
    ["v0.5.5", "0.20.0", {}, ["warning plugin-unfit"]],
    ["v0.5.6", "0.20.0", {}, []],
    ["v0.5.6", "0.20.0", { mofedEnabled: true }, ["warning plugin-unfit"]],
    ["v0.5.6", "0.19.2", {}, ["warning plugin-unfit"]],
    ["v0.5.6", "0.19.2", { mofedEnabled: false }, []],
  ])("judges p5en with EFA's chart %s, and NVIDIA's %s with %j", async (efa, nvidia, values, expected) => {
    const plugins = [
      release("aws-efa-k8s-device-plugin", {}, efa),
      release("nvidia-device-plugin", { values }, nvidia),
    ];
    expect(
      found(
        await run(
          { p5en: { ...hpc, instance_types: ["p5en.48xlarge"], ami_type: "AL2023_x86_64_NVIDIA" } },
          ...plugins,
        ),
      ),
    ).toEqual(expected);
  });

  it("warns of a second NFD", async () => {
    const second = release("nfd-worker", { targetNamespace: "other" }, "1.0.0", "second");
    expect(found(await run({}, release("nfd-worker"), second))).toEqual(["warning nfd-duplicate"]);
  });

  describe("controllers", () => {
    const tainted = { system: { ...system, taints: taint("infra") } };
    const apart = { topologyKey: "kubernetes.io/hostname", labelSelector: { matchLabels: { app: "pair" } } };
    const affinity = { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [apart] } };
    const controller = (name: string, pod: object, spec = {}) => ({
      ...workload("Deployment", name, pod, spec),
      metadata: { name, namespace: "kube-system" },
    });
    const pair = controller("pair", { affinity }, { replicas: 2, strategy: { type: "Recreate" } });
    const error = ["error controller-unschedulable"];

    it.each([
      ["every group is tainted", tainted, [release("queue")], error],
      ["it tolerates the taint", tainted, [release("queue", { values: { tolerations: ANY_TAINT } })], []],
      ["a pool can take it", tainted, [release("queue"), nodePool("general", {})], []],
      ["it is scaled to zero", tainted, [workload("Deployment", "off", {}, { replicas: 0 })], []],
      ["it selects a label that no node has", {}, [controller("x", { nodeSelector: { a: "b" } })], error],
      ["its only group is empty", { system: { desired_size: 0 } }, [pair], ["warning controller-unschedulable"]],
      ["two replicas must share one node", { system: { max_size: 1 } }, [pair], error],
      [
        "two replicas start with one node",
        { system: { desired_size: 1 } },
        [pair],
        ["warning controller-unschedulable"],
      ],
      ["two replicas have two nodes", { system: { max_size: 2 } }, [pair], []],
    ])("when %s", async (_, groups, objects, expected) => {
      expect(found(await run(groups, ...objects))).toEqual(expected);
    });

    it("does not judge when the cluster has nodes that we cannot see", async () => {
      const result = await checkWith(
        server,
        prod([release("queue")], terraform(tainted, "fargate_profiles = { a = {} }")),
      );
      expect(found(result)).toEqual([]);
      expect(result.skipped).toContainEqual({
        name: "placement in prod",
        reason: expect.stringContaining("Fargate"),
        code: "undecided",
      });
    });

    it.each([
      ["{}", ["warning controller-unschedulable"]],
      ['{ configuration_values = jsonencode({ tolerations = [{ operator = "Exists" }] }) }', []],
    ])("judges the CoreDNS add-on set to %s", async (addon, expected) => {
      const files = prod([nodePool("general", {})], terraform(tainted, `addons = { coredns = ${addon} }`));
      expect(found(await checkWith(server, files))).toEqual(expected);
    });
  });
});

describe.skipIf(lacks("kustomize"))("Flux's own controllers", () => {
  const patch = yaml({
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { name: "all" },
    spec: { template: { spec: { tolerations: ANY_TAINT } } },
  });
  const patches = [{ target: { kind: "Deployment", labelSelector: "app.kubernetes.io/part-of=flux" }, patch }];
  const installed = workload("Deployment", "source-controller");
  Object.assign(installed.metadata, { labels: { "app.kubernetes.io/part-of": "flux" } });

  describe.each([
    ["before bootstrap", "# written by flux bootstrap\n"],
    ["after bootstrap", yaml(installed)],
  ])("%s", (_, components) => {
    const run = (fields: object, objects: object[] = [nodePool("general", {})]) =>
      checkOffline(
        prod(objects, {
          ...terraform({ system: { ...system, taints: taint("infra") } }),
          "clusters/prod/flux-system/gotk-components.yaml": components,
          "clusters/prod/flux-system/kustomization.yaml": kustomization({
            resources: ["gotk-components.yaml", "gotk-sync.yaml"],
            ...fields,
          }),
        }),
      );

    it("cannot count on a pool when every group is tainted", async () => {
      const settings = { clusterName: "prod" };
      const result = await run({}, [
        nodePool("general", {}),
        release("karpenter", { values: { settings }, upgrade: { crds: "CreateReplace" } }, "1.14.1"),
      ]);
      expect(found(result)).toEqual(["error flux-unschedulable"]);
      expect(result.findings[0].message).toContain("infra=true:NoSchedule");
    });

    it("may count on a pool when something else installs Karpenter", async () => {
      expect(found(await run({}))).toEqual(["warning flux-unschedulable"]);
    });

    it("run where the patch lets them", async () => {
      const result = await run({ patches });
      expect(found(result)).toEqual([]);
      expect(table(result)["source-controller"]).toContain("nodeGroup/system");
    });
  });
});

describe.skipIf(lacks("kustomize"))("node sets", () => {
  const rowFor = async (nodeSelector: object, objects: object[], files = {}) => {
    const { placement } = await checkOffline(prod([workload("DaemonSet", "d", { nodeSelector }), ...objects], files));
    const { cluster, workload: id, ...row } = placement[0];
    return row;
  };

  it("gives pools the labels that Karpenter would", async () => {
    const pools = [
      nodePool("arm", { "karpenter.k8s.aws/instance-family": ["c7g"], "karpenter.sh/capacity-type": ["spot"] }),
      nodePool("both", {
        "karpenter.k8s.aws/instance-category": ["m"],
        "karpenter.sh/capacity-type": ["spot", "on-demand"],
      }),
      nodePool("x86", { [TYPE]: ["m5.large"] }),
    ];
    expect(await rowFor({ "kubernetes.io/arch": "arm64", "karpenter.sh/capacity-type": "spot" }, pools)).toEqual({
      runsOn: ["nodePool/arm", "nodePool/both"],
      partly: ["nodePool/both"],
    });
  });

  it("reads groups from defaults, the submodule and plain resources, and leaves what it cannot evaluate undecided", async () => {
    const more = `eks_managed_node_group_defaults = { labels = { tier = "a" } }
}
module "extra" {
  source = "terraform-aws-modules/eks/aws//modules/eks-managed-node-group"
  labels = data.external.labels.result
}
resource "aws_eks_node_group" "plain" {
  labels = { tier = "a" }
  taint {
    key    = "db"
    effect = "NO_EXECUTE"
  }`;
    expect(
      await rowFor({ tier: "a" }, [], terraform({ a: {}, b: { labels: { tier: "b" } }, c: { create: false } }, more)),
    ).toEqual({
      runsOn: ["nodeGroup/a"],
      undecided: ["nodeGroup/extra"],
    });
  });
});
