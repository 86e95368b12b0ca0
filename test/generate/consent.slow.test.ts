// The destroy guard against hand edits, lost state and the flags that settle conflicts.
import { rmSync } from "node:fs";
import { join, posix } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parse, parseAllDocuments } from "yaml";
import { InputError } from "../../src/base/located";
import type { Repo } from "../support/repo";
import { chart, configOf, EKS, generatedRepo, INDEX, POOL } from "./generated-repo";

const VPC = "terraform/c/vpc.tf";
const PROVIDERS = "terraform/c/providers.tf";
const SYNC = "kubernetes/c/flux/flux-system/gotk-sync.yaml";
const cluster = (group = {}, rest = {}) => ({
  nodeGroups: { g: { instanceTypes: ["m6i.large"], maxSize: 4, ...group } },
  apps: { a: chart("a") },
  ...rest,
});
const GROUPS = "  eks_managed_node_groups = {\n";
const remove = (repo: Repo, path: string) => rmSync(join(repo.dir, path), { recursive: true, force: true });
const append = (repo: Repo, path: string, text: string) => repo.write({ [path]: repo.read(path) + text });
const addGroup = (repo: Repo, name = "mine") =>
  repo.edit(EKS, GROUPS, `${GROUPS}    ${name} = {\n      instance_types = ["t3.large"]\n    }\n`);
const addPool = (repo: Repo, name = "mine") =>
  append(repo, POOL, `---\napiVersion: karpenter.sh/v1\nkind: NodePool\nmetadata:\n  name: ${name}\n`);

const addObject = (text: string) => (repo: Repo) => {
  repo.write({ "kubernetes/c/apps/mine.yaml": text });
  append(repo, INDEX, "  - mine.yaml\n");
};
const syncOf = (name: string, source: string, path: string) => `apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: { name: ${name}, namespace: flux-system }
spec: { path: ${path}, prune: true, sourceRef: { kind: GitRepository, name: ${source} } }
`;

/** A copy of the Karpenter app's files under another name. */
function addApp(repo: Repo, name = "mine") {
  const source = "kubernetes/c/apps/kube-system/karpenter";
  const rename = (text: string) => text.replace(/name: karpenter\n {2}namespace/, `name: ${name}\n  namespace`);
  const [ks] = repo.read(`${source}/ks.yaml`).split("---\n");
  repo.write({
    [`kubernetes/c/apps/${name}/ks.yaml`]: rename(ks).replace(source, `kubernetes/c/apps/${name}`),
    [`kubernetes/c/apps/${name}/app/helmrelease.yaml`]: rename(repo.read(`${source}/app/helmrelease.yaml`)),
  });
  append(repo, INDEX, `  - ${name}/ks.yaml\n`);
}

describe("--overwrite", () => {
  test.each([
    ["a group added by hand", addGroup, EKS, 'node group "mine" is removed'],
    ["a hand-set EKS name", (repo) => repo.edit(EKS, /name +=\s"c"/, 'name = "mine"'), EKS, "EKS name from mine to c"],
    [
      "a hand-set name from a variable",
      (repo) => repo.edit(EKS, /name +=\s"c"/, "name = var.name"),
      EKS,
      "EKS name from var.name to c",
    ],
    [
      "hand-set instance types",
      (repo) => repo.edit(EKS, '"m6i.large"', '"m5.large"'),
      EKS,
      "from m5.large to m6i.large",
    ],
    [
      "a hand-set subnet",
      (repo) => repo.edit(EKS, /subnet_ids +=\s.*\n\n +min/, "subnet_ids = [module.vpc.private_subnets[1]]\nmin"),
      EKS,
      "subnets from [module.vpc.private_subnets[1] in us-west-2b]",
    ],
    ["a renamed module", (repo) => repo.edit(EKS, 'module "eks"', 'module "main"'), EKS, 'cluster "c" is removed'],
    [
      "a bucket added by hand",
      (repo) => append(repo, EKS, 'resource "aws_s3_bucket" "data" {}\n'),
      EKS,
      "aws_s3_bucket.data",
    ],
    [
      "a role added by hand",
      (repo) => append(repo, EKS, 'resource "aws_iam_role" "mine" {}\n'),
      EKS,
      "aws_iam_role.mine",
    ],
    [
      "groups from a variable",
      (repo) => repo.edit(EKS, GROUPS, "  self_managed_node_groups = var.more\n" + GROUPS),
      EKS,
      "cannot be told",
    ],
    [
      "a group in a file that does not parse",
      (repo) => (addGroup(repo), repo.edit(EKS, "vpc_id", "= vpc_id")),
      EKS,
      "mine = {",
    ],
    ["a hand-set VPC range", (repo) => repo.edit(VPC, "10.0.0.0/16", "10.9.0.0/16"), VPC, "VPC from 10.9.0.0/16"],
    [
      "hand-added subnets",
      (repo) => repo.edit(VPC, "  enable_nat", '  database_subnets = ["10.0.250.0/24"]\n  enable_nat'),
      VPC,
      "module.vpc.database_subnets",
    ],
    [
      "another account's role",
      (repo) => repo.edit(PROVIDERS, "  region", '  assume_role {\n    role_arn = "x"\n  }\n  region'),
      PROVIDERS,
      "provider.aws.assume_role",
    ],
    [
      "a namespace added by hand",
      addObject("apiVersion: v1\nkind: Namespace\nmetadata:\n  name: ml\n"),
      INDEX,
      "Namespace/ml is removed",
    ],
    [
      "a claim added by hand",
      addObject("apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: { name: data, namespace: ml }\n"),
      INDEX,
      "PersistentVolumeClaim/ml/data",
    ],
    [
      "another repository's Kustomization",
      addObject(syncOf("team", "team", ".")),
      INDEX,
      "Kustomization/flux-system/team is removed",
    ],
    [
      "a remote base",
      (repo) => append(repo, INDEX, "  - https://me:hunter2@git.example.com/a/b\n"),
      INDEX,
      "no longer lists https://me:(hidden)@git",
    ],
    [
      "what flux bootstrap wrote",
      (repo) => repo.write({ [SYNC]: syncOf("flux-system", "flux-system", "./kubernetes/c/flux") }),
      SYNC,
      "Kustomization/flux-system/flux-system is removed",
    ],
    ["a pool added by hand", addPool, POOL, 'node pool "mine" is removed'],
    ["an app added by hand", addApp, INDEX, 'app "mine" is removed'],
    [
      "a hand-set release name",
      (repo) => repo.edit("kubernetes/c/apps/a/a/app/helmrelease.yaml", "releaseName: a", "releaseName: old"),
      "kubernetes/c/apps/a/a/app/helmrelease.yaml",
      "release name from old to a",
    ],
    [
      "a renamed Kustomization",
      (repo) => repo.edit("kubernetes/c/apps/a/a/ks.yaml", "name: a\n", "name: old\n"),
      "kubernetes/c/apps/a/a/ks.yaml",
      "Flux Kustomization from old to a",
    ],
  ])("of %s needs --allow-destroy", async (_name, edit, path, words) => {
    const repo = await generatedRepo(cluster());
    edit(repo);
    const before = repo.snapshot();
    const refused = await repo.generate(undefined, { overwrite: [path] });
    expect([refused.outcome, refused.destroys]).toEqual([
      "refused",
      [{ cluster: "c", what: expect.stringContaining(words) }],
    ]);
    expect(repo.snapshot()).toEqual(before);
    expect((await repo.generate(undefined, { overwrite: [path], allowDestroy: true })).outcome).toBe("written");
  });

  test("of an argument whose effect we do not know warns", async () => {
    const repo = await generatedRepo(cluster());
    repo.edit(EKS, "  vpc_id", "  enable_irsa = false\n  vpc_id");
    const { outcome, warnings } = await repo.generate(undefined, { overwrite: [EKS] });
    expect([outcome, warnings]).toMatchObject([
      "written",
      [{ message: expect.stringContaining("module.eks.enable_irsa") }],
    ]);
  });

  test("as a conflict advises does not take a hand-added group with it", async () => {
    const repo = await generatedRepo(cluster());
    addGroup(repo);
    repo.edit(EKS, /max_size += 4/, "max_size = 5");
    expect((await repo.generate(cluster({ maxSize: 6 }))).conflicts[0].fix).toContain(`--overwrite ${EKS}`);
    const { code, stdout } = await repo.cli(["generate", "--overwrite", EKS]);
    expect([code, stdout]).toEqual([1, expect.stringContaining('node group "mine" is removed')]);
    expect(repo.read(EKS)).toContain("mine = {");
  });

  test.each([
    ["a size", (repo) => repo.edit(EKS, /max_size += 4/, "max_size = 5")],
    ["a syntax error", (repo) => repo.edit(EKS, "vpc_id", "= vpc_id")],
    [
      "the same subnets in other words",
      (repo) => repo.edit(EKS, /subnet_ids +=\s.*\n\n +min/, "subnet_ids = module.vpc.private_subnets\nmin"),
    ],
  ])("of %s needs no consent", async (_name, edit) => {
    const repo = await generatedRepo(cluster());
    edit(repo);
    expect(await repo.generate(undefined, { overwrite: [EKS] })).toMatchObject({ outcome: "written", destroys: [] });
  });
});

describe("a change of the VPC needs --allow-destroy", () => {
  const moved = cluster({}, { vpc: { cidr: "10.7.0.0/16" } });

  test.each([
    ["without the records", ".gitops/clusters"],
    ["without the cluster's record", ".gitops/clusters/c/cluster.json"],
    ["without any state", ".gitops"],
  ])("%s", async (_name, path) => {
    const repo = await generatedRepo(cluster());
    remove(repo, path);
    const { outcome, destroys } = await repo.generate(moved, { overwrite: ["."] });
    expect([outcome, destroys]).toEqual([
      "refused",
      [{ cluster: "c", what: expect.stringContaining("VPC from 10.0.0.0/16 to 10.7.0.0/16") }],
    ]);
  });

  test.each([
    ["10.0.", "10.7."],
    ["10.0.0.0/16", "10.7.0.0/16"],
  ])("after %s was replaced with %s in every file", async (from, to) => {
    const repo = await generatedRepo(cluster({}, { vpc: { cidr: "10.0.0.0/16" } }));
    for (const path of repo.paths()) repo.write({ [path]: repo.read(path).replaceAll(from, to) });
    const { outcome, destroys } = await repo.generate(undefined, { overwrite: ["."] });
    expect([outcome, destroys]).toEqual([
      "refused",
      [{ cluster: "c", what: expect.stringContaining("VPC from an earlier value to 10.7.0.0/16") }],
    ]);
    await repo.generate(undefined, { overwrite: ["."], allowDestroy: true });
    expect((await repo.generate()).outcome).toBe("unchanged");
  });
});

/** All that runs, with what would replace it. It is read here without the product's own readers. */
function inventory(repo: Repo): string[] {
  const eks = repo.read(EKS);
  const groups = [...eks.slice(eks.indexOf(GROUPS)).matchAll(/^ {4}(\w+) = \{\n +instance_types += (.*)/gm)];
  const objectsIn = (path: string) =>
    repo.has(path) ? parseAllDocuments(repo.read(path)).map((one) => one.toJS()) : [];
  const build = (folder: string) => {
    const index = `${folder}/kustomization.yaml`;
    const entries = repo.has(index) ? parse(repo.read(index)).resources : ["helmrelease.yaml"];
    return entries
      .flatMap((entry) => objectsIn(posix.join(folder, entry)))
      .flatMap((object) => (object.kind === "Kustomization" ? build(posix.normalize(object.spec.path)) : object));
  };
  return [
    `cluster ${/^ {2}name += (.*)/m.exec(eks)![1]} ${/^ {2}cidr += (.*)/m.exec(repo.read(VPC))![1]}`,
    ...groups.map(([, name, types]) => `group ${name} ${types}`),
    ...build("kubernetes/c/apps")
      .filter(({ kind }) => kind === "HelmRelease" || kind === "NodePool")
      .map(({ kind, metadata, spec }) => `${kind} ${metadata.namespace} ${metadata.name} ${spec?.chart?.spec.chart}`),
  ];
}

test("whatever is edited, lost or overwritten, nothing is removed or replaced without --allow-destroy", async () => {
  const SETTINGS = [
    (c, n) => (c.name = `c${n % 2}`),
    (c, n) => (c.vpc = { cidr: `10.${n % 2}.0.0/16` }),
    (c, n) => (c.nodeGroups.g = n % 3 ? { instanceTypes: [n % 2 ? "m6i.large" : "m5.large"], maxSize: 4 + n } : false),
    (c, n) => (c.nodeGroups.system = { maxSize: 4 + n }),
    (c, n) => (c.nodePools = { general: { limits: { cpu: n + 1 } }, p: n % 2 ? {} : false }),
    (c, n) => (c.apps.a = n % 3 ? chart("a", { namespace: n % 2 ? "a" : "b" }) : false),
    (c, n) => (c.apps[`new${n}`] = chart(`new${n}`)),
  ];
  const EDITS = [
    (repo, n) => addGroup(repo, `hand${n}`),
    (repo, n) => addPool(repo, `hand${n}`),
    (repo, n) => addApp(repo, `hand${n}`),
    (repo, n) => repo.edit(EKS, /^ {2}name += .*/m, `  name = "hand${n}"`),
    (repo, n) => repo.edit(EKS, /instance_types += .*/, `instance_types = ["hand${n}.large"]`),
    (repo, n) => repo.edit(EKS, /max_size += .*/, `max_size = ${100 + n}`),
    (repo, n) => repo.edit(VPC, /cidr += .*/, `cidr = "10.${100 + n}.0.0/16"`),
    (repo) => remove(repo, ".gitops/clusters"),
    (repo) => remove(repo, ".gitops/base"),
    (repo) => remove(repo, ".gitops"),
    (repo) => repo.write({ [`.gitops/base/${EKS}.base`]: "cut sho" }),
    (repo) => repo.write({ ".gitops/clusters/c/cluster.json": "{}" }),
  ];
  const paths = fc.subarray([".", EKS, VPC, POOL, INDEX]);
  const round = fc.record({
    edits: fc.subarray(EDITS, { maxLength: 2 }),
    settings: fc.array(fc.tuple(fc.constantFrom(...SETTINGS), fc.nat(5)), { maxLength: 2 }),
    overwrite: paths,
    keep: paths,
  });
  const outcomes = new Set<string>();
  await fc.assert(
    fc.asyncProperty(fc.array(round, { minLength: 4, maxLength: 4 }), async (rounds) => {
      const config = cluster();
      const repo = await generatedRepo(config);
      for (const [index, { edits, settings, overwrite, keep }] of rounds.entries()) {
        for (const edit of edits) edit(repo, index);
        for (const [set, n] of settings) set(config, n);
        repo.write({ "gitops.yaml": configOf(config) });
        const flags = { overwrite, keep: keep.filter((path) => !overwrite.includes(path)) };
        const before = inventory(repo);
        const result = await repo.generate(undefined, flags).catch((error) => {
          if (!(error instanceof InputError)) throw error;
          return { outcome: "error" };
        });
        outcomes.add(result.outcome);
        expect(inventory(repo)).toEqual(expect.arrayContaining(before));
        if (result.outcome === "refused") await repo.generate(undefined, { ...flags, allowDestroy: true });
      }
    }),
    { numRuns: 15 * Number(process.env.GITOPS_TEST_FUZZ ?? 1) },
  );
  expect([...outcomes]).toEqual(expect.arrayContaining(["written", "refused", "conflict"]));
});
