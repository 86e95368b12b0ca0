import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { parse, parseDocument, stringify } from "yaml";
import { check } from "../../src/commands/check";
import { generate } from "../../src/commands/generate";
import { workTree } from "../../src/base/tree";
import { TRAINING_SAMPLES } from "../manifests/samples";
import { lacksRealCharts, realChartFlags } from "../support/real-charts";
import { tempRepo } from "../support/repo";
import { PROJECT } from "../support/run";
import { lacks } from "../support/tools";
import { lineOf, found, TODAY } from "./cluster";
import { runOver } from "../support/runs";

const example = (name: string) => readFileSync(join(PROJECT, "examples", name), "utf8");
const EXAMPLES = readdirSync(join(PROJECT, "examples")).filter((name) => !TRAINING_SAMPLES.includes(name));
const CLOSED = { admins: ["arn:aws:iam::111122223333:role/platform"], endpoint: { publicCidrs: ["203.0.113.0/24"] } };
const configOf = (settings: object) =>
  stringify({ apiVersion: "gitops-init/v1", clusters: { lab: { region: "us-east-2", ...settings } } });

async function generated(config: string) {
  const repo = tempRepo({ "gitops.yaml": config });
  await generate(repo.dir);
  return { ...repo, offline: () => check(runOver(workTree(repo.dir), { offline: true, now: TODAY })) };
}

describe.skipIf(lacks("kustomize"))("a generated repository, offline", () => {
  it("warns of open access until the config closes it", async () => {
    const open = await generated(configOf({}));
    expect(found(await open.offline())).toEqual(["warning admins-unset", "warning endpoint-open"]);
    expect(found(await (await generated(configOf(CLOSED))).offline())).toEqual([]);
  });

  it("counts a config change as drift, and a hand edit as none", async () => {
    const repo = await generated(configOf(CLOSED));
    repo.edit("kubernetes/lab/apps/kube-system/karpenter/ks.yaml", /interval: \w+/, "interval: 7m");
    expect(found(await repo.offline())).toEqual([]);
    repo.write({ "gitops.yaml": configOf({ ...CLOSED, nodeGroups: { system: { maxSize: 9 } } }) });
    const { findings } = await repo.offline();
    const drifted = findings.find(({ rule, file }) => rule === "config-drift" && file.endsWith(".tf"));
    expect(lineOf({ [drifted.file]: repo.read(drifted.file) }, drifted)).toMatch(/^max_size += 4$/);
  });

  it("says where a Terraform file is broken, and falls back on the config's groups", async () => {
    const repo = await generated(configOf(CLOSED));
    repo.edit("terraform/lab/eks.tf", 'module "eks" {', 'module "eks" { = ');
    const { skipped, nodeSets } = await repo.offline();
    expect(skipped.map(({ name }) => name)).toContainEqual(expect.stringMatching(/^terraform\/lab\/eks.tf:\d+:\d+$/));
    expect(nodeSets[0].names).toEqual(["nodeGroup/system", "nodePool/general"]);
  });

  it("reads hand edits of the Terraform", async () => {
    const repo = await generated(configOf(CLOSED));
    const holding = (text: string) =>
      repo.paths().find((path) => /^terraform.*\.tf$/.test(path) && repo.read(path).includes(text));
    repo.edit(holding("CriticalAddonsOnly"), /key {4}= "CriticalAddonsOnly"\n/, 'key = "mine"\n');
    repo.edit(holding("node_iam_role_use_name_prefix"), /queue_name .*/, 'queue_name = "mine"');
    expect(found(await repo.offline())).toEqual(
      expect.arrayContaining(["error flux-unschedulable", "error karpenter-terraform-mismatch"]),
    );
  });
});

/** A mirror may lack the newest Neuron chart, so its version is a setting of its own. */
function withNeuronPin(text: string) {
  const version = process.env.GITOPS_TEST_NEURON_CHART;
  const config = parse(text);
  for (const cluster of Object.values<{ apps?: object }>(config.clusters)) {
    if (version && /"(trn|inf)\d/.test(JSON.stringify(cluster)))
      cluster.apps = { ...cluster.apps, "neuron-device-plugin": { version } };
  }
  return stringify(config);
}

const zone = { availabilityZones: ["us-east-2a"] };
const ACCELERATED = {
  nodeGroups: {
    gpu: { instanceTypes: ["p5.48xlarge"], efa: true, ...zone },
    rocket: { instanceTypes: ["p4d.24xlarge"], efa: true, amiFamily: "bottlerocket", ...zone },
    neuron: { instanceTypes: ["trn1.32xlarge"], efa: true, ...zone },
    plain: { instanceTypes: ["c5n.18xlarge"], taints: ["team=a:NoExecute"] },
  },
  nodePools: {
    infer: { instanceTypes: ["g6.xlarge"], amiFamily: "bottlerocket", amiVersion: "v1.66.0" },
    mpi: { instanceTypes: ["hpc7g.16xlarge"], efa: true, ...zone },
  },
};
const EXISTING = {
  ...ACCELERATED,
  terraform: false,
  kubernetesVersion: "1.34",
  karpenter: { nodeRole: "nodes", interruptionQueue: "lab", efaSecurityGroup: "sg-0123456789abcdef0" },
  nodeGroups: { ...ACCELERATED.nodeGroups, core: { instanceTypes: ["m5.xlarge"], minSize: 2 } },
};

describe.skipIf(lacksRealCharts() || lacks("helm", "kustomize"))("a generated repository, with the real charts", () => {
  const checked = async (repo) => (await repo.cli(["check", "--json", ...realChartFlags()])).json();
  const notable = ({ findings }) =>
    findings.filter(({ rule }) => !/^(admins-unset|endpoint-open|kubernetes-support)$/.test(rule));

  it.each([
    ...EXAMPLES.map((name) => [name, example(name)]),
    ["every kind of accelerator", configOf(ACCELERATED)],
    ["the same on a cluster that exists", configOf(EXISTING)],
    ["the oldest Karpenter", configOf({ kubernetesVersion: "1.32", apps: { karpenter: { version: "1.2.8" } } })],
  ])("passes %s", async (_, config) => {
    const result = await checked(await generated(withNeuronPin(config)));
    expect(notable(result)).toEqual([]);
    expect(result.complete).toBe(true);
    expect(result.placement.filter((row) => row.undecided)).toEqual([]);
  });

  it("names the plugin, the group and the taint once the EFA release's tolerations are deleted", async () => {
    const repo = await generated(example("gpu-training.yaml"));
    const file = "kubernetes/training/apps/kube-system/aws-efa-k8s-device-plugin/app/helmrelease.yaml";
    const release = parseDocument(repo.read(file));
    expect(release.deleteIn(["spec", "values", "tolerations"])).toBe(true);
    repo.write({ [file]: release.toString() });
    const findings = notable(await checked(repo));
    expect(findings.map(({ rule, severity, file }) => [rule, severity, file])).toEqual(
      Array(3).fill(["plugin-missing", "error", file]),
    );
    expect(findings.map(({ message }) => message)).toContainEqual(
      expect.stringMatching(
        /aws-efa-k8s-device-plugin.*node group "p5":.*nvidia.com\/gpu=true:NoSchedule and team=ml:NoExecute/,
      ),
    );
  });

  it("gives an error when the plugin's release is removed", async () => {
    const repo = await generated(example("gpu-training.yaml"));
    repo.edit("kubernetes/training/apps/kustomization.yaml", /.*nvidia-device-plugin.*\n/, "");
    rmSync(join(repo.dir, "kubernetes/training/apps/kube-system/nvidia-device-plugin"), { recursive: true });
    expect(found(await checked(repo))).toContain("error plugin-missing");
  });
});
