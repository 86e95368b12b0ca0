import { cpSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { oneCluster } from "../support/config";
import { folderAt, tempDir, tempRepo } from "../support/repo";
import { PROJECT, run } from "../support/run";
import { configOf, EKS, generatedRepo, KARPENTER, KARPENTER_CRD, NFD, POOL } from "./generated-repo";

const BUMPS = [
  [NFD, "0.19.0", "0.18.3"],
  [KARPENTER, "1.14.1", "1.14.2"],
  [KARPENTER_CRD, "1.14.1", "1.14.2"],
  [POOL, "v20260917", "v20260930"],
  [EKS, "21.19.0", "21.20.0"],
  ["terraform/c/karpenter.tf", "21.19.0", "21.20.0"],
  ["terraform/c/vpc.tf", "6.6.0", "6.7.0"],
  [EKS, '"1.36"', '"1.35"'],
];

describe("running versions", () => {
  test("a bump or a rollback is not drift, and needs no change to the state", async () => {
    const repo = await generatedRepo();
    for (const [path, from, to] of BUMPS) repo.edit(path, from, to);
    expect((await repo.generate()).outcome).toBe("unchanged");
    await repo.generate({ tags: { a: "b" }, nodeGroups: { system: { taints: ["a:NoSchedule"] } } });
    for (const [path, , to] of BUMPS) expect(repo.read(path)).toContain(to);
  });

  test("are read from files that were also edited", async () => {
    const repo = await generatedRepo();
    repo.edit(NFD, "version: 0.19.0", "version: '0.18.3' # held back");
    repo.edit(EKS, '"21.19.0"\n', '"21.20.0"\n  # mine\n');
    await repo.generate({ nodeGroups: { system: { taints: ["a:NoSchedule"] } } });
    expect(repo.read(NFD)).toMatch(/version: '0.18.3' # held back[^]*key: a/);
    expect(repo.read(EKS)).toMatch(/"21.20.0"\n {2}# mine[^]*"a:NoSchedule"/);
  });

  test("a cluster's own version sets the running one, for Karpenter's CRD chart too", async () => {
    const repo = await generatedRepo();
    const { versions } = await repo.generate({ apps: { karpenter: { version: "1.13.1" } } });
    expect(versions.map(({ name, to }) => `${name} ${to}`)).toEqual(["karpenter 1.13.1", "karpenter-crd 1.13.1"]);
    for (const path of [KARPENTER, KARPENTER_CRD]) expect(repo.read(path)).toContain("version: 1.13.1");
  });

  test.each([
    [
      "under defaults",
      (apps) => `defaults:\n  apps: ${apps}\nclusters:\n  c: { region: us-west-2 }\n  new: { region: us-west-2 }`,
    ],
    ["shared through an alias", (apps) => `clusters:\n  c: &all { region: us-west-2, apps: ${apps} }\n  new: *all`],
  ])("a version %s only seeds new clusters", async (_name, config) => {
    const repo = await generatedRepo();
    repo.write({
      "gitops.yaml": `apiVersion: gitops-init/v1\ntool: x\n${config("{ node-feature-discovery: { version: 0.17.1 } }")}`,
    });
    await repo.generate();
    expect(repo.read(NFD)).toContain("version: 0.19.0");
    expect(repo.read(NFD.replace("/c/", "/new/"))).toContain("version: 0.17.1");
  });

  test("a release that moves to another namespace keeps its version", async () => {
    const repo = await generatedRepo();
    repo.edit(NFD, "0.19.0", "0.18.3");
    await repo.generate({ apps: { "node-feature-discovery": { namespace: "nfd" } } }, { allowDestroy: true });
    expect([repo.has(NFD), repo.read(NFD.replace("kube-system", "nfd"))]).toEqual([
      false,
      expect.stringContaining("version: 0.18.3"),
    ]);
  });

  test("Kubernetes stays when its key is removed, with or without Terraform", async () => {
    for (const terraform of [true, false]) {
      const repo = await generatedRepo({ terraform, kubernetesVersion: "1.34" });
      repo.write({ "gitops.yaml": configOf({ terraform }) });
      expect((await repo.generate()).outcome).toBe("unchanged");
    }
  });
});

test("a newer build brings its blueprints, keeps edits and running versions, and pins itself", async () => {
  const newer = folderAt(tempDir("newer"));
  cpSync(join(PROJECT, "dist"), newer.dir, { recursive: true });
  const blueprints = "blueprints.json";
  newer.edit(blueprints, "retries: 3", "retries: 5");
  newer.edit(blueprints, "0.19.0", "0.20.0");

  const repo = tempRepo({ "gitops.yaml": oneCluster() });
  await repo.cli(["generate"]);
  repo.edit(NFD, "interval: 1h", "interval: 5m");
  repo.write({ "gitops.yaml": `${oneCluster()}  new: { region: us-west-2 }\n` });
  expect((await run(process.execPath, [join(newer.dir, "gitops-init.cjs"), "generate"], { cwd: repo.dir })).code).toBe(
    0,
  );
  expect(repo.read(NFD)).toMatch(/interval: 5m[^]*version: 0.19.0[^]*retries: 5/);
  expect(repo.read(NFD.replace("/c/", "/new/"))).toContain("version: 0.20.0");
  expect(
    (await run(process.execPath, [".gitops/tool/gitops-init.cjs", "generate", "--check"], { cwd: repo.dir })).code,
  ).toBe(0);
});
