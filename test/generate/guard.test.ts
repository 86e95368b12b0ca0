import { describe, expect, test } from "vitest";
import { chart, configOf, generatedRepo } from "./generated-repo";

const group = (own = {}) => ({ nodeGroups: { g: { instanceTypes: ["m6i.large"], ...own } } });
const EFA_POOL = { instanceTypes: ["p4d.24xlarge"], efa: true, availabilityZones: ["us-west-2a"] };
const BASE = { ...group(), kubernetesVersion: "1.34", nodePools: { p: {} }, apps: { a: chart("a") } };

describe("a change that destroys things", () => {
  test.each([
    [{ name: "other" }, "EKS name from c to other"],
    [{ region: "us-east-1" }, "region from us-west-2 to us-east-1"],
    [{ vpc: { cidr: "10.1.0.0/16" } }, "VPC from 10.0.0.0/16"],
    [{ availabilityZones: ["us-west-2a", "us-west-2b"] }, "zones"],
    [{ terraform: false, karpenter: { nodeRole: "r" } }, "terraform: false"],
    [{ nodeGroups: {} }, 'node group "g" is removed'],
    [{ nodeGroups: { h: group().nodeGroups.g } }, 'node group "g" is removed or renamed'],
    [{ nodePools: {} }, 'node pool "p" is removed'],
    [{ apps: {} }, 'app "a" is removed'],
    [group({ instanceTypes: ["m5.large"] }), "instance types from m6i.large to m5.large"],
    [group({ capacityType: "spot" }), "capacity type"],
    [group({ amiFamily: "bottlerocket" }), "AMI family"],
    [group({ availabilityZones: ["us-west-2a"] }), "subnets"],
    [{ apps: { a: chart("a", { namespace: "b" }) } }, "namespace from a to b"],
    [{ nodePools: {}, apps: { ...BASE.apps, karpenter: false } }, "nothing terminates its nodes"],
    [{ apps: { ...BASE.apps, karpenter: { namespace: "k" } } }, "the HelmRelease in kube-system stays"],
    [{ kubernetesVersion: "1.33" }, "roll back one minor version within 7 days"],
    [{ kubernetesVersion: "1.32" }, "EKS cannot downgrade"],
    [{ kubernetesVersion: "1.36" }, "go to 1.35 first"],
  ])("needs --allow-destroy: %j", async (change, words) => {
    const repo = await generatedRepo(BASE);
    const before = repo.snapshot();
    const refused = await repo.generate({ ...BASE, ...change });
    expect(refused.outcome).toBe("refused");
    expect(refused.destroys).toContainEqual({ cluster: "c", what: expect.stringContaining(words) });
    expect(repo.snapshot()).toEqual(before);
    expect((await repo.generate(undefined, { allowDestroy: true })).outcome).toBe("written");
    expect((await repo.generate()).outcome).toBe("unchanged");
  });

  test("such as a renamed cluster exits 1 and says what would go", async () => {
    const repo = await generatedRepo();
    repo.write({ "gitops.yaml": configOf({}).replace("  c:", "  d:") });
    expect(await repo.cli(["generate"])).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/cluster "c" is removed or renamed[^]*--allow-destroy/),
    });
    expect((await repo.cli(["generate", "--allow-destroy"])).code).toBe(0);
    expect(repo.paths().filter((path) => path.includes("/c/"))).toEqual([]);
  });
});

describe("a change that destroys nothing", () => {
  test.each([
    { kubernetesVersion: "1.35" },
    { availabilityZones: ["us-west-2c", "us-west-2b", "us-west-2a"] },
    group({ maxSize: 9, labels: { a: "b" }, taints: ["a:NoSchedule"] }),
    { nodePools: { p: { instanceTypes: ["c6i.large"] }, q: {} } },
  ])("passes: %j", async (change) => {
    const repo = await generatedRepo(BASE);
    expect((await repo.generate({ ...BASE, ...change })).destroys).toEqual([]);
  });

  test("a new desiredSize comes with the command that applies it", async () => {
    const repo = await generatedRepo(group({ maxSize: 8 }));
    const { outcome, warnings } = await repo.generate(group({ maxSize: 8, desiredSize: 3 }));
    expect(outcome).toBe("written");
    expect(warnings).toMatchObject([
      {
        message: expect.stringContaining("Terraform ignores"),
        fix: expect.stringMatching(/aws eks update-nodegroup-config .*--cluster-name c .*desiredSize=3/),
      },
    ]);
  });
});

describe("a change that needs care", () => {
  test.each([
    [{ tags: { team: "ml" } }, ['nodes of group "g"', 'nodes of group "system"', 'pool "general" drift']],
    [group({ volumeSize: 80 }), ['nodes of group "g"']],
    [group({ minSize: 2 }), ["so before you apply, run: aws eks"]],
    [{ nodeGroups: { ...group().nodeGroups, system: { taints: ["a:NoExecute"] } } }, ["Merge first"]],
    [{ apps: { karpenter: { version: "1.13.0" } } }, ["older CRDs hide"]],
    [group({ taints: ["a:NoExecute"] }), ['evicts every running pod of node group "g"']],
    [{ vpc: { natGateway: "single" } }, ["NAT gateways and routes change"]],
    [{ terraform: { backend: { bucket: "state" } } }, ["init -migrate-state"]],
    [{ nodePools: { general: { availabilityZones: ["us-west-2a"] } } }, ["topology.kubernetes.io/zone"]],
    [{ nodePools: { general: { amiFamily: "bottlerocket", amiVersion: "v1.61.0" } } }, ["amiSelectorTerms"]],
    [{ nodePools: { general: { instanceTypes: ["c6i.large"] } } }, ["node.kubernetes.io/instance-type"]],
    [{ nodePools: { general: { volumeSize: 80 } } }, ["blockDeviceMappings"]],
    [{ nodePools: { general: { limits: { cpu: 8 }, capacityTypes: ["on-demand", "spot"] } } }, []],
    [{ nodePools: { e: EFA_POOL } }, ["Terraform goes first, because the manifests need aws_"]],
    [group({ maxSize: 9, labels: { a: "b" }, taints: ["a:NoSchedule"] }), []],
  ])("is warned of once: %j", async (change, expected) => {
    const repo = await generatedRepo(group());
    const { outcome, warnings } = await repo.generate({ ...group(), ...change });
    expect(outcome).toBe("written");
    expect(warnings.map(({ message, fix }) => `${message} ${fix}`)).toEqual(
      expected.map((words) => expect.stringContaining(words)),
    );
    expect((await repo.generate()).warnings).toEqual([]);
  });

  test("a policy that leaves the nodes' role is nothing that the manifests wait for", async () => {
    const repo = await generatedRepo({ nodeIamPolicies: ["arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess"] });
    const { outcome, warnings } = await repo.generate({ apps: { karpenter: { values: { logLevel: "debug" } } } });
    expect(outcome).toBe("written");
    expect(warnings.filter(({ message }) => message.includes("goes first"))).toEqual([]);
  });

  const ADMIN = "arn:aws:iam::111122223333:role/platform";
  const backend = (own = {}) => ({ terraform: { backend: { bucket: "state", ...own } } });
  const gpus = (taints) => group({ instanceTypes: ["g6.xlarge"], taints });

  test.each([
    ["another bucket", backend(), backend({ bucket: "other" }), "init -migrate-state"],
    ["another key", backend(), backend({ key: "other" }), "init -migrate-state"],
    ["no backend", backend(), {}, "init -migrate-state"],
    ["no admins", { admins: [ADMIN] }, {}, `takes the access to the cluster from ${ADMIN}`],
    ["no EBS add-on", { addons: { "aws-ebs-csi-driver": {} } }, {}, "First move or delete the pods and claims"],
    [
      "a pinned AMI's template",
      group({ amiVersion: "1.36.4-20260917" }),
      group({ amiVersion: "1.36.4-20260917", volumeSize: 80 }),
      "cannot go back to 1.36.4",
    ],
    [
      "a GPU pool's disk",
      { nodePools: { e: EFA_POOL } },
      { nodePools: { e: { ...EFA_POOL, volumeSize: 300 } } },
      "until it is empty",
    ],
    ["no EFA pool", { nodePools: { e: EFA_POOL } }, {}, "Flux goes first, because aws_"],
    [
      "a plugin's new taint",
      gpus(["a:NoSchedule"]),
      gpus(["b:NoSchedule"]),
      "Flux goes first, because nvidia-device-plugin must tolerate",
    ],
    [
      "Kubernetes with Karpenter",
      { kubernetesVersion: "1.34", apps: { karpenter: { version: "1.8.6" } } },
      { kubernetesVersion: "1.35", apps: { karpenter: { version: "1.9.0" } } },
      "Flux goes first, because the running Karpenter",
    ],
  ])("names the effect and the order of work: %s", async (_name, before, after, words) => {
    const repo = await generatedRepo(before);
    const { warnings } = await repo.generate(after, { allowDestroy: true });
    expect(warnings.map(({ message, fix }) => `${message} ${fix}`)).toContainEqual(expect.stringContaining(words));
  });
});
