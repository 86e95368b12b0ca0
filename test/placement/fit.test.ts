import { beforeAll, describe, expect, it } from "vitest";
import { checkOffline, eksModule, lineOf, nodeClass, nodePool, prod, release, requires } from "../check/cluster";
import { lacks } from "../support/tools";
import {
  ask,
  container,
  daemon,
  EFA,
  GPU,
  job,
  object,
  openResult,
  pod,
  POOL,
  service,
  template,
  tolerate,
  TYPE,
  ZONE,
  type Answers,
} from "./pods";

const on = (name: string, more: object = {}) => ({ nodeSelector: { set: name, ...more } });
const group = (name: string, type: string, more: object = {}) => ({
  [name]: { instance_types: [type], labels: { set: name }, desired_size: 2, max_size: 2, ...more },
});

function pool(
  name: string,
  requirements: Record<string, string[]>,
  spec: object = {},
  inClass: object = {},
  inNode: object = {},
) {
  const written = nodePool(name, requirements, { labels: { set: name } });
  Object.assign(written.spec.template.spec, inNode);
  return [{ ...written, spec: { ...written.spec, ...spec } }, nodeClass(name, inClass)];
}

const NVIDIA = { ami_type: "AL2023_x86_64_NVIDIA" };
const plugin = daemon("nvidia-device-plugin", {}, { affinity: requires({ [TYPE]: ["g5.12xlarge", "p4d.24xlarge"] }) });
const sidecar = (cpu: number) => ({ ...container({ cpu }, "side"), restartPolicy: "Always" });
const apart = (name: string, topologyKey: string) => ({
  affinity: {
    podAntiAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: [{ topologyKey, labelSelector: { matchLabels: { app: name } } }],
    },
  },
});
const spread = (name: string, topologyKey: string, more: object = {}) => ({
  topologySpreadConstraints: [
    {
      topologyKey,
      maxSkew: 1,
      whenUnsatisfiable: "DoNotSchedule",
      labelSelector: { matchLabels: { app: name } },
      ...more,
    },
  ],
});
const claim = (name: string) => ({ volumes: [{ name: "shm", persistentVolumeClaim: { claimName: name } }] });
const zonalVolume = (name: string, zone: string) => [
  object("v1", "PersistentVolumeClaim", name, { volumeName: name }),
  object("v1", "PersistentVolume", name, {
    nodeAffinity: {
      required: requires({ [ZONE]: [zone] }).nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution,
    },
  }),
];

/** Each row has a workload at fault, what is said of it, and a correct one. */
type Row = [faulty: { metadata: { name: string } }, said: RegExp, correct: { metadata: { name: string } }];

function describeRows(
  title: string,
  groups: object,
  objects: object[],
  rows: Row[],
  more?: (read: () => Answers) => void,
) {
  describe.skipIf(lacks("kustomize", "helm"))(title, () => {
    let answers: Answers;
    beforeAll(
      async () => void (answers = await ask(groups, [...objects, ...new Set(rows.flatMap(([a, , b]) => [a, b]))])),
    );
    it.each(rows.map(([a, said, b]) => [a.metadata.name, b.metadata.name, said] as const))(
      "faults %s, and not %s",
      (a, b, said) => {
        expect(answers.say(a)).toMatch(said);
        expect(answers.say(b)).toBe("");
      },
    );
    more?.(() => answers);
  });
}

describeRows(
  "a pod's size on a group",
  {
    ...group("small", "m6i.xlarge", {
      block_device_mappings: { root: { device_name: "/dev/xvda", ebs: { volume_size: 50 } } },
    }),
    ...group("arm", "m7g.xlarge", { ami_type: "AL2023_ARM_64_STANDARD" }),
    ...group("gpu", "g5.12xlarge", NVIDIA),
    ...group("trn", "trn1.32xlarge", { ami_type: "AL2023_x86_64_NEURON", enable_efa_support: true }),
    ...group("cilium", "m6i.large", { taints: { a: { key: "node.cilium.io/agent-not-ready", effect: "NO_EXECUTE" } } }),
    ...group("empty", "m6i.large", { desired_size: 0 }),
  },
  [
    plugin,
    daemon("agent", { cpu: 1 }, on("arm")),
    {
      apiVersion: "node.k8s.io/v1",
      kind: "RuntimeClass",
      metadata: { name: "heavy" },
      handler: "kata",
      overhead: { podFixed: { cpu: 2 } },
    },
    object(
      "v1",
      "LimitRange",
      "defaults",
      { limits: [{ type: "Container", default: { cpu: 8 } }] },
      { namespace: "limited" },
    ),
  ],
  [
    [
      pod("memory", { memory: "16Gi" }, on("small")),
      /^error .*16Gi memory, but m6i.xlarge has at most/,
      pod("less-memory", { memory: "11Gi" }, on("small")),
    ],
    [
      pod("disk", { "ephemeral-storage": "50Gi" }, on("small")),
      /^error .*a larger volume/s,
      pod("less-disk", { "ephemeral-storage": "40Gi" }, on("small")),
    ],
    [pod("beside-daemon", { cpu: 3 }, on("arm")), /^error .*at most 2920m left/, pod("alone", { cpu: 3 }, on("small"))],
    [
      pod("sidecar", { cpu: 2 }, { ...on("small"), initContainers: [sidecar(2)] }),
      /^error .*requests 4 cpu/,
      pod("init", { cpu: 2 }, { ...on("small"), initContainers: [container({ cpu: 3 }, "init")] }),
    ],
    [
      pod("overhead", { cpu: 2 }, { ...on("small"), runtimeClassName: "heavy" }),
      /^error .*requests 4 cpu/,
      pod("light", { cpu: 1 }, { ...on("small"), runtimeClassName: "heavy" }),
    ],
    [
      job("defaulted", {}, on("small"), {}, { namespace: "limited" }),
      /^error .*requests 8 cpu/,
      job("stated", { cpu: 1 }, on("small"), {}, { namespace: "limited" }),
    ],
    [
      pod("x86", {}, on("arm", { "kubernetes.io/arch": "amd64" })),
      /^error .*kubernetes.io\/arch=amd64 \(here it is arm64\)/,
      pod("arm64", {}, on("arm", { "kubernetes.io/arch": "arm64" })),
    ],
    [
      pod("spot", {}, on("small", { "eks.amazonaws.com/capacityType": "SPOT" })),
      /^error .*here it is ON_DEMAND/,
      pod("on-demand", {}, on("small", { "eks.amazonaws.com/capacityType": "ON_DEMAND" })),
    ],
    [
      pod("mig", { "nvidia.com/mig-1g.5gb": 1 }),
      /^error .*group "gpu".*offers its GPUs as nvidia.com\/gpu/,
      pod("whole", { [GPU]: 4 }),
    ],
    [pod("no-efa", { [EFA]: 1 }, on("gpu")), /^error .*EFA turned on/s, pod("efa", { [EFA]: 8 }, on("trn"))],
    [
      pod("cores", { "aws.amazon.com/neuroncore": 33 }),
      /^error .*trn1.32xlarge has 32/,
      pod("devices", { "aws.amazon.com/neuron": 16 }),
    ],
    [job("waits", {}, on("empty")), /^warning workload-group-empty/, job("held", {}, on("empty"), { suspend: true })],
    [
      pod("bare-name", {}, { nodeSelector: { "eks.amazonaws.com/nodegroup": "small" } }),
      /^error .*adds a suffix/s,
      pod("after-start", {}, on("cilium")),
    ],
    [
      pod("fuse", { "example.com/fuse": 1 }, on("small")),
      /^error .*has none/,
      pod("variable", { cpu: "${CPUS}" }, on("small")),
    ],
  ],
  (read) => {
    it("leaves undecided what only a running node can tell", () => {
      expect(read().row("variable")).toMatchObject({ runsOn: [], undecided: ["nodeGroup/small"] });
    });
  },
);

describeRows(
  "a pod on a pool",
  group("system", "m6i.large"),
  [
    plugin,
    ...pool(
      "mixed",
      {
        [TYPE]: ["m6i.large", "m6i.xlarge", "m6i.4xlarge"],
        [ZONE]: ["us-east-2a"],
        "karpenter.sh/capacity-type": ["spot"],
      },
      { limits: { cpu: 10 } },
    ),
    ...pool("reserving", { [TYPE]: ["m6i.xlarge"] }, {}, { kubelet: { systemReserved: { cpu: "1" } } }),
    ...pool(
      "flexible",
      {},
      {},
      {},
      { requirements: [{ key: TYPE, operator: "In", values: ["m6i.large", "m6i.xlarge"], minValues: 2 }] },
    ),
    ...pool("open", {}, {}, {}, { requirements: [{ key: "tenant", operator: "Exists" }] }),
    ...pool(
      "gpus",
      { [TYPE]: ["p4d.24xlarge"], [ZONE]: ["us-east-2a", "us-east-2b"] },
      { limits: { [GPU]: 20 }, disruption: { consolidationPolicy: "WhenEmpty" } },
    ),
    ...pool("serving", { [TYPE]: ["g5.12xlarge"] }),
    ...pool("no-plugin", { [TYPE]: ["c5n.18xlarge"] }),
    daemon("efa-device-plugin", {}, on("gpus")),
    ...zonalVolume("far", "us-east-2c"),
    ...zonalVolume("near", "us-east-2a"),
  ],
  [
    [
      pod("past-limit", { cpu: 8 }, on("mixed")),
      /^error .*one m6i.4xlarge passes the pool's limit of 10 cpu/,
      pod("within-limit", { cpu: 3 }, on("mixed")),
    ],
    [
      pod("reserved", { cpu: 3 }, on("reserving")),
      /^error .*at most 2920m/,
      pod("unreserved", { cpu: 2 }, on("reserving")),
    ],
    [
      pod("one-type", { cpu: 3 }, on("flexible")),
      /leaves 1 of the 2 values/,
      pod("two-types", { cpu: 1 }, on("flexible")),
    ],
    [
      pod("zone", {}, on("mixed", { [ZONE]: "us-east-2b" })),
      /^error .*here it is us-east-2a/,
      pod("its-zone", {}, on("mixed", { [ZONE]: "us-east-2a" })),
    ],
    [
      pod("capacity", {}, on("mixed", { "karpenter.sh/capacity-type": "on-demand" })),
      /^error .*here it is spot/,
      pod("tenant", {}, on("open", { tenant: "blue" })),
    ],
    [
      pod("h100", { [GPU]: 1 }, on("gpus", { "karpenter.k8s.aws/instance-gpu-name": "h100" })),
      /^error .*here it is a100/,
      pod("a100", { [GPU]: 1 }, on("gpus", { "karpenter.k8s.aws/instance-gpu-name": "a100" })),
    ],
    [
      pod("old-label", {}, { nodeSelector: { "karpenter.sh/provisioner-name": "mixed" } }),
      /^error .*pool "mixed".*`karpenter.sh\/nodepool: mixed`/s,
      pod("new-label", {}, { nodeSelector: { [POOL]: "mixed" } }),
    ],
    [
      pod("default-disk", { "ephemeral-storage": "20Gi" }, on("reserving")),
      /but m6i.xlarge has 17Gi left/,
      pod("small-disk", { "ephemeral-storage": "17Gi" }, on("reserving")),
    ],
    [
      pod("far-volume", {}, { ...on("mixed"), ...claim("far") }),
      /^error .*PersistentVolume\/(default\/)?far needs/,
      pod("near-volume", {}, { ...on("mixed"), ...claim("near") }),
    ],
    [
      job("three", { [GPU]: 8 }, on("gpus"), { parallelism: 3 }),
      /^error workload-replicas: .*holds 2 at its limit of 20 nvidia.com\/gpu/,
      job("sixteen", { [GPU]: 1 }, on("gpus"), { parallelism: 16 }),
    ],
    [
      job("in-turns", { [GPU]: 8 }, on("gpus"), { parallelism: 3, completions: 30 }),
      /^warning workload-replicas/,
      job("few", { [GPU]: 8 }, on("gpus"), { parallelism: 3, completions: 2 }),
    ],
    [
      job("straddles", { [GPU]: 8, [EFA]: 4 }, on("gpus"), { parallelism: 2 }),
      /^warning workload-efa: .*us-east-2a and us-east-2b/,
      job("together", { [GPU]: 8, [EFA]: 4 }, on("gpus", { [ZONE]: "us-east-2a" }), { parallelism: 2 }),
    ],
    [
      job("evictable", { [GPU]: 4 }, on("serving"), { parallelism: 2 }),
      /^warning workload-disruptable: .*pool "serving"/,
      job(
        "guarded",
        {},
        {},
        {
          parallelism: 2,
          template: {
            metadata: { annotations: { "karpenter.sh/do-not-disrupt": "true" } },
            ...template({ [GPU]: 4 }, on("serving")),
          },
        },
      ),
    ],
    [
      pod("unoffered", { [EFA]: 1 }, on("no-plugin")),
      /^error .*pool "no-plugin".*these nodes offer none/,
      pod("on-request", { [EFA]: 1 }, on("gpus")),
    ],
    [
      service("three-zones", {}, { ...on("gpus"), ...apart("three-zones", ZONE) }, { replicas: 3 }),
      /^error workload-replicas: .*one in each zone/,
      service("two-zones", {}, { ...on("gpus"), ...apart("two-zones", ZONE) }, { replicas: 2 }),
    ],
    [
      service("domains", {}, { ...on("mixed"), ...spread("domains", ZONE, { minDomains: 3 }) }, { replicas: 2 }),
      /^error workload-replicas: .*minDomains of 3/,
      service("skewed", {}, { ...on("mixed"), ...spread("skewed", ZONE) }, { replicas: 2 }),
    ],
    [
      service("no-key", {}, { ...on("mixed"), ...spread("no-key", "kubernetes.io/zone") }),
      /^error .*its topology spread needs the label kubernetes.io\/zone.*to topology.kubernetes.io\/zone/s,
      service("key", {}, { ...on("mixed"), ...spread("key", "karpenter.sh/capacity-type") }),
    ],
    [
      service("stuck", {}, { ...on("system"), ...apart("stuck", "kubernetes.io/hostname") }, { replicas: 2 }),
      /^warning workload-rollout/,
      service(
        "rolls",
        {},
        { ...on("system"), ...apart("rolls", "kubernetes.io/hostname") },
        { replicas: 2, strategy: { rollingUpdate: { maxUnavailable: 1 } } },
      ),
    ],
  ],
);

describe.skipIf(lacks("kustomize", "helm"))("node sets and DaemonSets", () => {
  const FAMILY = "karpenter.k8s.aws/instance-family";
  const startsWith = (key: string) => ({ startupTaints: [{ key, effect: "NoExecute" }] });
  const tainted = (key: string) => ({ ...NVIDIA, taints: { a: { key, effect: "NO_SCHEDULE" } } });
  let answers: Awaited<ReturnType<typeof ask>>;

  beforeAll(async () => {
    answers = await ask(
      {
        ...group("tiny", "t3.small"),
        ...group("busy", "m6i.large"),
        ...group("calm", "m6i.large"),
        ...group("gpu", "g5.12xlarge", tainted(GPU)),
      },
      [
        ...pool("graviton-p5", { [FAMILY]: ["p5"], "kubernetes.io/arch": ["arm64"] }),
        ...pool("upper-case", { "karpenter.k8s.aws/instance-gpu-name": ["A100"] }),
        ...pool("future", { [FAMILY]: ["m99i"] }),
        ...pool("capped", { [TYPE]: ["m6i.4xlarge"] }, { limits: { cpu: 8 } }),
        ...pool("paused", { [TYPE]: ["m6i.4xlarge"] }, { limits: { cpu: 0 } }),
        ...pool("crowded", { [TYPE]: ["m6i.large"] }),
        ...pool("clashing", { [TYPE]: ["m6i.large"], set: ["other"] }),
        ...pool("forgotten", { [TYPE]: ["m6i.large"] }, {}, {}, startsWith("example.com/warming")),
        ...pool("warmed", { [TYPE]: ["m6i.large"] }, {}, {}, startsWith("example.com/cache")),
        ...pool("no-driver", { [TYPE]: ["m6i.large"] }, {}, {}, startsWith("efs.csi.aws.com/agent-not-ready")),
        daemon("warmer", {}, { ...on("warmed"), ...tolerate("example.com/cache") }),
        daemon(
          "efs-csi-node",
          {},
          { volumes: [{ name: "shm", hostPath: { path: "/var/lib/kubelet/plugins/efs.csi.aws.com/" } }] },
        ),
        ...[
          ["unmounted", "gpu"],
          ["mounted", "calm"],
        ].map(([name, set]) =>
          pod(
            name,
            {},
            { ...on(set), ...tolerate(GPU), volumes: [{ name: "shm", csi: { driver: "efs.csi.aws.com" } }] },
          ),
        ),
        ...[
          ["exporter", "calm"],
          ["exporter-again", "calm"],
          ["other-exporter", "busy"],
        ].map(([name, set]) =>
          daemon(
            name,
            {},
            { ...on(set), hostNetwork: true, containers: [{ ...container({}), ports: [{ containerPort: 9100 }] }] },
          ),
        ),
        daemon("large", { memory: "3Gi" }, on("tiny")),
        daemon("larger", { cpu: 2 }, on("crowded")),
        daemon("lost", {}, on("tyni")),
        daemon("burn-in", { [GPU]: 1 }, { ...tolerate(GPU), affinity: requires({ set: ["gpu", "calm"] }) }),
        pod("beside-large", { memory: "100Mi" }, on("tiny")),
        ...["a", "b", "c"].map((name) => service(`busy-${name}`, { cpu: "1500m" }, on("busy"))),
        ...["a", "b"].map((name) => service(`calm-${name}`, { cpu: "1500m" }, on("calm"))),
      ],
    );
  });

  it.each([
    ["graviton-p5", /^error pool-idle: .*no instance type has kubernetes.io\/arch=arm64 beside .*family=p5/],
    ["upper-case", /^warning pool-idle: .*Allow one of .*a100/],
    ["capped", /^error pool-idle: .*one m6i.4xlarge passes the pool's limit of 8 cpu/],
    ["crowded", /^error pool-idle: .*the DaemonSets alone need more cpu/],
    ["clashing", /^error pool-idle: .*its label set=clashing and set=other/],
    ["forgotten", /^warning startup-taint-stuck: .*nothing in the repository names it/],
    ["no-driver", /^error startup-taint-stuck: .*efs-csi-node does not run there.*Add `{key: efs/],
    ["large", /^error daemon-unschedulable: .*need 3Gi memory, but t3.small has at most/],
    ["lost", /^warning daemon-unschedulable: .*runs on no node/],
    ["burn-in", /^warning daemon-unschedulable: .*without it on node group "calm"/],
    ["exporter-again", /^error daemon-unschedulable: .*both take the host's port 9100\/TCP on node group "calm"/],
    ["unmounted", /^error daemon-unschedulable: .*cannot mount its volume.*efs-csi-node does not run there/],
    ["busy-a", /^warning nodes-overbooked: .*need 4500m cpu together/],
  ])("faults %s", (name, said) => expect(answers.say(name)).toMatch(said));

  it.each(["future", "paused", "warmed", "warmer", "beside-large", "calm-a", "mounted", "other-exporter"])(
    "says nothing of %s",
    (name) => {
      expect(answers.say(name)).toBe("");
    },
  );

  it("points at the requirement that leaves no type", () => {
    expect(lineOf(answers.files, answers.about("graviton-p5")[0]!)).toBe("- key: kubernetes.io/arch");
  });

  it.each([
    [{}, /^error monitor-missing: .*runs on no GPU node.*Add `{key: nvidia.com\/gpu.*`{key: team/],
    [tolerate(GPU), /^warning monitor-missing: .*does not run on node group "owned"/],
    [tolerate(GPU, "team"), /^$/],
  ])("judges dcgm-exporter with %j", async (spec, said) => {
    const groups = { ...group("gpu", "g5.12xlarge", tainted(GPU)), ...group("owned", "g6.xlarge", tainted("team")) };
    expect((await ask(groups, [daemon("dcgm-exporter", {}, spec)])).say("dcgm-exporter")).toMatch(said);
  });

  it("keeps a config passing that has turned the controllers' rule off", async () => {
    const objects = [service("old", { cpu: 9 }), pod("new", { cpu: 9 })];
    const files = prod(objects, {
      "terraform/eks.tf": eksModule(group("small", "m6i.large")),
      "gitops.yaml": "apiVersion: gitops-init/v1\ncheck: { ignore: [controller-unschedulable] }\n",
    });
    const { findings } = openResult(await checkOffline(files));
    expect(findings.map(({ message }) => message.split(" ")[0])).toEqual(["Pod/default/new"]);
  });

  it("judges only a pod that names its pool, where the cluster has nodes that we cannot see", async () => {
    const pods = [pod("named", { cpu: 9 }, { nodeSelector: { [POOL]: "small" } }), pod("free", { cpu: 9 })];
    const { say } = await ask(
      {},
      [...pool("small", { [TYPE]: ["m6i.large"] }), ...pods],
      "fargate_profiles = { a = {} }",
    );
    expect(say("named")).toMatch(/^error workload-unschedulable/);
    expect(say("free")).toBe("");
  });
});

describe.skipIf(lacks("kustomize"))("GPUs that are shared", () => {
  async function askWith(timeSlicing: object) {
    const config = JSON.stringify({
      version: "v1",
      sharing: { timeSlicing: { resources: [{ name: GPU, replicas: 4 }], ...timeSlicing } },
    });
    const objects = [
      release("nvidia-device-plugin", { values: { config: { map: { default: config } } } }),
      ...pool("pool", { [TYPE]: ["g6.xlarge"] }),
      ...[4, 5].map((parallelism) => job(`on-group-${parallelism}`, { [GPU]: 1 }, on("gpu"), { parallelism })),
      pod("renamed", { [`${GPU}.shared`]: 1 }, on("gpu")),
      pod("on-pool", { [GPU]: 1 }, on("pool")),
      pod("renamed-on-pool", { [`${GPU}.shared`]: 1 }, on("pool")),
    ];
    return ask(group("gpu", "g6.xlarge", { ...NVIDIA, desired_size: 1, max_size: 1 }), objects, "", true);
  }

  it("counts each slice", async () => {
    const { say } = await askWith({});
    expect(say("on-group-5")).toMatch(/holds 4 at its maximum size of 1/);
    expect(say("renamed")).toMatch(/offers its GPUs as nvidia.com\/gpu\n/);
    expect(say("on-group-4") + say("on-pool")).toBe("");
  });

  it("knows their new name, and that Karpenter does not", async () => {
    const { say } = await askWith({ renameByDefault: true });
    expect(say("on-pool")).toMatch(/^error .*offers its GPUs as nvidia.com\/gpu.shared/);
    expect(say("renamed-on-pool")).toMatch(/^error .*Karpenter does not know.*NodeOverlay/s);
    expect(say("renamed")).toBe("");
  });
});
