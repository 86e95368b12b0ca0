// Publicly reported outages, each as an edit of a generated repository, beside its correct form.
import { beforeAll, describe, expect, it } from "vitest";
import { parseDocument } from "yaml";
import { workTree } from "../../src/base/tree";
import { check, type CheckResult } from "../../src/commands/check";
import { generate } from "../../src/commands/generate";
import { lineOf, TODAY } from "../check/cluster";
import { yaml } from "../flux/manifests";
import { example } from "../manifests/samples";
import { tempRepo, type Repo } from "../support/repo";
import { runOver } from "../support/runs";
import { lacks } from "../support/tools";
import {
  container,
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
  type Answers,
} from "./pods";

const JOBS = "kubernetes/training/apps/jobs.yaml";
const ON_P5 = { nodeSelector: { workload: "training" }, ...tolerate(GPU, "team") };
const ON_G5 = { nodeSelector: { [POOL]: "g5" }, ...tolerate(GPU) };
const ON_BLOCK = { nodeSelector: { [TYPE]: "p5en.48xlarge" }, ...tolerate(GPU) };
const NODE = { [GPU]: 8, [EFA]: 32 };

const ncclTest = (name: string, efa: number) =>
  object("kubeflow.org/v2beta1", "MPIJob", name, {
    mpiReplicaSpecs: {
      Launcher: { replicas: 1, template: template({ cpu: 1 }) },
      Worker: {
        replicas: 2,
        template: template({ [GPU]: 8, [EFA]: efa, "hugepages-2Mi": "5120Mi", memory: "32000Mi" }, ON_BLOCK),
      },
    },
  });

const OBJECTS = [
  pod("one-gpu", { [GPU]: 1, [EFA]: 1 }, ON_G5),
  pod("tiny", { cpu: "100m" }),
  pod("eight-gpus", { [GPU]: 8 }, ON_G5),
  pod("four-efa", { [EFA]: 4 }, ON_G5),
  pod("many-cpus", { cpu: 400 }),
  pod("plural", { "nvidia.com/gpus": 1 }, ON_G5),
  pod("huge-pages", { "hugepages-2Mi": "1Gi", memory: "1Gi" }, { nodeSelector: { [POOL]: "general" } }),
  pod("huge-pages-with-efa", { "hugepages-2Mi": "1Gi", memory: "1Gi" }, ON_G5),
  pod("all-cpus", { [GPU]: 4, cpu: 48 }, ON_G5),
  pod("most-cpus", { [GPU]: 4, cpu: "47630m" }, ON_G5),
  ncclTest("nccl-32", 32),
  ncclTest("nccl-16", 16),
  job("ten", NODE, ON_P5, { parallelism: 10 }),
  job("two", NODE, ON_P5, { parallelism: 2 }),
  job("intolerant", NODE, { ...ON_P5, ...tolerate(GPU) }),
  job("bad-value", NODE, { ...ON_P5, nodeSelector: { workload: "trainig" } }),
  job("bad-key", NODE, { ...ON_P5, nodeSelector: { worklaod: "training" } }),
  job("bad-group", NODE, { ...ON_P5, nodeSelector: { "eks.amazonaws.com/nodegroup": "p6" } }),
  job("on-block", { [GPU]: 8 }, ON_BLOCK),
  service(
    "by-nfd",
    { [GPU]: 1 },
    { nodeSelector: { [POOL]: "inference", "feature.node.kubernetes.io/pci-10de.present": "true" } },
  ),
  service("by-pool", { [GPU]: 1 }, { nodeSelector: { [POOL]: "burst", "nvidia.com/gpu.present": "true" } }),
  job("no-shm", NODE, { ...ON_P5, containers: [{ ...container(NODE), volumeMounts: [] }] }),
];

describe.skipIf(lacks("kustomize"))("pods that never run", () => {
  let repo: Repo;
  let answers: Answers;
  let unedited: CheckResult;
  const checkWhole = () => check(runOver(workTree(repo.dir), { offline: true, now: TODAY }));

  beforeAll(async () => {
    const config = parseDocument(example("gpu-training.yaml"));
    const cluster = ["clusters", "training"];
    for (const size of ["minSize", "maxSize"]) config.setIn([...cluster, "nodeGroups", "p5", size], 2);
    const g5 = { instanceTypes: ["g5.8xlarge", "g5.12xlarge"], efa: true, availabilityZones: ["us-east-2c"] };
    config.setIn([...cluster, "nodePools", "g5"], g5);
    repo = tempRepo({ "gitops.yaml": String(config) });
    await generate(repo.dir);
    repo.write({ [JOBS]: yaml(...OBJECTS) });
    repo.edit("kubernetes/training/apps/kustomization.yaml", "resources:\n", "resources:\n  - jobs.yaml\n");
    unedited = await checkWhole();
    answers = openResult(unedited);
  });

  it.each([
    ["eight-gpus", /pool "g5", it requests 8 nvidia.com\/gpu, but g5.12xlarge has 4\n/, "one-gpu"],
    ["four-efa", /pool "g5", it requests 4 vpc.amazonaws.com\/efa, but g5.\w+ has 1\n/, "one-gpu"],
    ["many-cpus", /pool "general", it requests 400 cpu/, "tiny"],
    ["plural", /change nvidia.com\/gpus to nvidia.com\/gpu\./, "one-gpu"],
    ["huge-pages", /pool "general", it requests 1Gi hugepages-2Mi/, "huge-pages-with-efa"],
    ["all-cpus", /g5.12xlarge has at most 47810m left after the kubelet.*Lower cpu to 47630m/s, "most-cpus"],
    [
      "nccl-32",
      /\(Worker\).*group "p5en-block", it requests 32 vpc.amazonaws.com\/efa, but p5en.48xlarge has 16\n/,
      "nccl-16",
    ],
    ["intolerant", /group "p5", it does not tolerate the taint team=ml:NoExecute\n.*Add `{key: team,/s, "two"],
    ["bad-value", /group "p5", its node selector needs workload=trainig.*the value of workload to "training"/s, "two"],
    ["bad-key", /group "p5", .*change worklaod to workload/s, "two"],
    [
      "bad-group",
      /group "p5", its node selector needs eks.amazonaws.com\/nodegroup=p6.*`workload: "training"`/s,
      "two",
    ],
    [
      "by-nfd",
      /pool "inference", .*pci-10de.present=true, which the pool does not declare, so Karpenter starts no node/,
      "by-pool",
    ],
  ])("finds no node for %s", (name, cause, correct) => {
    expect(answers.about(name).map(({ severity, rule }) => [severity, rule])).toEqual([
      ["error", "workload-unschedulable"],
    ]);
    expect(answers.say(name)).toMatch(cause);
    expect(answers.row(name === "nccl-32" ? `${name} (Worker)` : name).runsOn).toEqual([]);
    expect(answers.say(correct)).toBe("");
  });

  it("points at the request that is too large", () => {
    expect(lineOf({ [JOBS]: repo.read(JOBS) }, answers.about("nccl-32")[0]!)).toBe(`${EFA}: 32`);
  });

  it("lists each part of an MPIJob", () => {
    expect(answers.row("nccl-16 (Launcher)").runsOn).toEqual(["nodePool/general"]);
    expect(answers.row("nccl-16 (Worker)").runsOn).toEqual(["nodeGroup/p5en-block"]);
  });

  it("counts a job's pods against its group", () => {
    expect(answers.say("ten")).toMatch(
      /^error workload-replicas: .*10 pods at once, but node group "p5" holds 2 at its maximum size of 2/,
    );
    expect(answers.say("two")).toBe("");
  });

  it("accepts a job for a capacity block that has no node yet", () => {
    expect(answers.say("on-block")).toBe("");
    expect(answers.row("on-block").runsOn).toEqual(["nodeGroup/p5en-block"]);
  });

  it("warns of several GPUs without shared memory", () => {
    expect(answers.say("no-shm")).toMatch(/^warning workload-shm: .*64 MiB/);
    expect(answers.say("two")).toBe("");
  });

  it("refuses a pool in a zone without a subnet", async () => {
    const findZoneFaults = ({ findings }) => findings.filter(({ message }) => message.includes("no subnet"));
    const file = repo.paths().find((path) => path.endsWith("/g5.yaml"))!;
    repo.edit(file, "us-east-2c", "us-east-2d");
    expect(findZoneFaults(await checkWhole())).toMatchObject([
      { file, message: expect.stringContaining("no subnet in us-east-2d") },
    ]);
    expect(findZoneFaults(unedited)).toEqual([]);
  });
});
