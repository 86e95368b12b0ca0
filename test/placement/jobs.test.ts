import { beforeAll, describe, expect, it } from "vitest";
import { lineOf } from "../check/cluster";
import { configMap } from "../flux/manifests";
import { lacks } from "../support/tools";
import { ask, container, EFA, GPU, job, object, template, tolerate } from "./pods";

const GROUPS = {
  system: { instance_types: ["m6i.xlarge"], labels: { tier: "cpu" } },
  p5: {
    instance_types: ["p5.48xlarge"],
    ami_type: "AL2023_x86_64_NVIDIA",
    enable_efa_support: true,
    desired_size: 2,
    max_size: 2,
    labels: { tier: "h100" },
    taints: { team: { key: "team", effect: "NO_SCHEDULE" } },
  },
};
const NODE = { [GPU]: 8, [EFA]: 32 };
const worker = (limits: object = NODE) => template(limits, tolerate("team"));
const clusterWide = (apiVersion: string, kind: string, name: string, spec: object) =>
  object(apiVersion, kind, name, spec, { namespace: undefined });

describe.skipIf(lacks("kustomize"))("the kinds that run jobs", () => {
  const pytorch = (name: string, replicas: number, limits: object = NODE) =>
    object("kubeflow.org/v1", "PyTorchJob", name, {
      pytorchReplicaSpecs: { Master: { template: worker(limits) }, Worker: { replicas, template: worker(limits) } },
    });
  const jobSet = (name: string, replicas: number) =>
    object("jobset.x-k8s.io/v1alpha2", "JobSet", name, {
      replicatedJobs: [{ name: "w", replicas, template: { spec: { template: worker() } } }],
    });
  const leaderWorkers = (name: string, size: number) =>
    object("leaderworkerset.x-k8s.io/v1", "LeaderWorkerSet", name, {
      leaderWorkerTemplate: { size, workerTemplate: worker() },
    });
  const ray = (name: string, gpus: number) =>
    object("ray.io/v1", "RayCluster", name, {
      headGroupSpec: { template: template({ cpu: 1 }) },
      workerGroupSpecs: [{ groupName: "gpu", replicas: 1, template: worker({ [GPU]: gpus }) }],
    });
  const notebook = (name: string, gpus: number) =>
    object("kubeflow.org/v1", "Notebook", name, { template: worker({ [GPU]: gpus }) });
  const TRAINER = "trainer.kubeflow.org/v1alpha1";
  const runtime = clusterWide(TRAINER, "ClusterTrainingRuntime", "torch-distributed", {
    mlPolicy: { numNodes: 1, torch: {} },
    template: {
      spec: {
        replicatedJobs: [
          {
            name: "node",
            template: {
              metadata: { labels: { "trainer.kubeflow.org/trainjob-ancestor-step": "trainer" } },
              spec: { template: template({}, { containers: [container({ [EFA]: 32 }, "node")] }) },
            },
          },
        ],
      },
    },
  });
  const PATCHES = {
    podTemplateOverrides: [{ targetJobs: [{ name: "node" }], spec: tolerate("team") }],
    runtimePatches: [
      {
        trainingRuntimeSpec: {
          template: {
            spec: { replicatedJobs: [{ name: "node", template: { spec: { template: { spec: tolerate("team") } } } }] },
          },
        },
      },
    ],
  };
  const trainJob = (
    name: string,
    numNodes: number,
    gpus: number,
    patch?: keyof typeof PATCHES,
    ref = "torch-distributed",
  ) =>
    object(TRAINER, "TrainJob", name, {
      runtimeRef: { name: ref },
      trainer: { numNodes, resourcesPerNode: { limits: { [GPU]: gpus } } },
      ...(patch && { [patch]: PATCHES[patch] }),
    });

  let answers: Awaited<ReturnType<typeof ask>>;
  beforeAll(async () => {
    const objects = [
      ...[pytorch("torch-3", 2), pytorch("torch-2", 1), pytorch("torch-tcp", 1, { [GPU]: 8 })],
      ...[jobSet("set-3", 3), jobSet("set-2", 2), leaderWorkers("lws-3", 3), leaderWorkers("lws-2", 2)],
      ...[ray("ray-9", 9), ray("ray-8", 8), notebook("book-9", 9), notebook("book-8", 8)],
      runtime,
      trainJob("train-2", 2, 8, "runtimePatches"),
      trainJob("train-3", 3, 8, "podTemplateOverrides"),
      trainJob("train-16", 1, 16, "runtimePatches"),
      trainJob("train-bare", 2, 8),
      trainJob("train-slip", 2, 8, undefined, "torch-distribued"),
      trainJob("train-apart", 2, 8, undefined, "deepspeed"),
      trainJob("train-apart-16", 2, 16, undefined, "deepspeed"),
    ];
    answers = await ask(GROUPS, objects, "", true);
  });

  it.each([
    [
      "torch-3",
      /^error workload-replicas: .*\(Worker\) needs 3 pods at once with the job's other parts[^\n]*$/,
      "torch-2",
    ],
    ["torch-tcp", /^warning workload-efa: .*requests no EFA.*`vpc.amazonaws.com\/efa: 32`[^\n]*$/, "torch-2"],
    ["set-3", /^error workload-replicas/, "set-2"],
    ["lws-3", /^error workload-replicas/, "lws-2"],
    ["ray-9", /^error workload-unschedulable: RayCluster\/default\/ray-9 \(gpu\)/, "ray-8"],
    ["book-9", /^warning workload-unschedulable: Notebook/, "book-8"],
    ["train-3", /^error workload-replicas: .*`trainer.numNodes`/, "train-2"],
    ["train-16", /^error .*p5.48xlarge has 8.*`trainer.resourcesPerNode`/s, "train-2"],
    ["train-bare", /^error .*taint team.*the node template of ClusterTrainingRuntime/s, "train-2"],
    ["train-slip", /^warning runtime-missing: .*Did you mean "torch-distributed"/, "train-apart"],
    ["train-apart-16", /^error .*p5.48xlarge has 8/, "train-apart"],
  ])("faults %s", (name, said, correct) => {
    expect(answers.say(name)).toMatch(said);
    expect(answers.say(correct)).toBe("");
  });

  it("points into the TrainJob for what it sets", () => {
    expect(lineOf(answers.files, answers.about("train-16")[0]!)).toBe(`${GPU}: 16`);
  });

  it("never says yes to a job whose runtime it has not read", () => {
    expect(answers.row("train-2 (node)").runsOn).toEqual(["nodeGroup/p5"]);
    expect(answers.row("train-apart (node)")).toMatchObject({ runsOn: [], undecided: ["nodeGroup/p5"] });
    expect(answers.skipped.map(({ name }) => name)).toContain("TrainJob/default/train-apart");
  });
});

describe.skipIf(lacks("kustomize"))("Kueue", () => {
  const KUEUE = "kueue.x-k8s.io/v1beta2";
  const flavor = (name: string, spec: object) => clusterWide(KUEUE, "ResourceFlavor", name, spec);
  const queue = (name: string, flavors: string[], quota: number, spec: object = {}) => [
    clusterWide(KUEUE, "ClusterQueue", `all-${name}`, {
      namespaceSelector: {},
      resourceGroups: [
        {
          coveredResources: [GPU],
          flavors: flavors.map((one) => ({ name: one, resources: [{ name: GPU, nominalQuota: quota }] })),
        },
      ],
      ...spec,
    }),
    object(KUEUE, "LocalQueue", name, { clusterQueue: `all-${name}` }),
  ];
  const queued = (name: string, queueName: string, limits: object = { [GPU]: 8 }, parallelism = 1) =>
    job(name, limits, {}, { parallelism }, { labels: { "kueue.x-k8s.io/queue-name": queueName } });
  const settings = (text: string) =>
    configMap("kueue-manager-config", { "controller_manager_config.yaml": text }, "kueue-system");
  const OBJECTS = [
    flavor("h100", { nodeLabels: { tier: "h100" }, ...tolerate("team") }),
    flavor("bare", { nodeLabels: { tier: "h100" } }),
    flavor("slip", { nodeLabels: { tier: "h10" }, ...tolerate("team") }),
    flavor("guarded", { nodeTaints: [{ key: "spot", effect: "NoSchedule" }] }),
    ...queue("research", ["h100"], 8),
    ...queue("borrowing", ["h100"], 0, { cohortName: "all" }),
    ...queue("either", ["bare", "h100"], 8),
    ...queue("plain", ["bare"], 8),
    ...queue("closed", ["h100"], 8, { namespaceSelector: undefined }),
    ...queue("others", ["h100"], 8, { namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": "other" } } }),
    ...queue("spot", ["guarded"], 8),
    ...queue("broken", ["h200"], 8),
    queued("admitted", "research"),
    object("batch/v1", "CronJob", "nightly", {
      schedule: "@daily",
      jobTemplate: { ...queued("nightly", "research"), apiVersion: undefined, kind: undefined },
    }),
    queued("too-large", "research", { [GPU]: 8 }, 2),
    queued("borrows", "borrowing", { [GPU]: 8 }, 2),
    queued("chooses", "either"),
    queued("intolerant", "plain"),
    queued("uncovered", "research", { [GPU]: 8, [EFA]: 32 }),
    ...["closed", "others", "spot", "reserch"].map((name) => queued(`in-${name}`, name)),
  ];

  let answers: Awaited<ReturnType<typeof ask>>;
  beforeAll(
    async () => void (answers = await ask(GROUPS, [...OBJECTS, settings("#  excludeResourcePrefixes: []")], "", true)),
  );

  it.each([
    ["too-large", /^error queue-refuses: .*needs 16 nvidia.com\/gpu at once, and ClusterQueue\/all-research allows 8/],
    ["uncovered", /^error queue-refuses: .*vpc.amazonaws.com\/efa, which ClusterQueue\/all-research does not cover/],
    ["in-closed", /^error queue-refuses: .*no namespaceSelector/],
    ["in-others", /^error queue-refuses: .*does not select the namespace default/],
    ["in-spot", /^error queue-refuses: .*taint spot:NoSchedule of ResourceFlavor\/guarded/],
    ["in-reserch", /^warning queue-missing: .*Did you mean "research"/],
    ["all-broken", /^warning queue-missing: .*ResourceFlavor\/h200/],
    ["intolerant", /^error workload-unschedulable: .*taint team/],
    ["slip", /^warning flavor-unmatched: .*the value of tier to "h100"/],
  ])("faults %s", (name, said) => expect(answers.say(name)).toMatch(said));

  it.each(["admitted", "nightly", "borrows", "chooses"])("places %s with its flavor's tolerations", (name) => {
    expect(answers.say(name)).toBe("");
    expect(answers.row(name).runsOn).toEqual(["nodeGroup/p5"]);
  });

  it("does not count a resource that Kueue may be set to leave out", async () => {
    const { say, skipped } = await ask(
      GROUPS,
      [...OBJECTS, settings("resources:\n  excludeResourcePrefixes: [vpc]")],
      "",
      true,
    );
    expect(say("uncovered")).toBe("");
    expect(skipped.map(({ name }) => name)).toContain("Job/default/uncovered");
  });
});
