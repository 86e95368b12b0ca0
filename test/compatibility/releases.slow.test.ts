// One file, so that a release is built once and not by several workers at a time.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { versionsOf } from "../support/chart-archive";
import { mirrorFlags, startChartServer } from "../support/chart-server";
import { lacksRelease, openRelease, RELEASED_COMMITS, type Release } from "../support/released";
import { tempRepo, type Repo } from "../support/repo";
import { cli, PROJECT, run } from "../support/run";
import { lacks } from "../support/tools";
import { ALLOWED_DIFFERENCES } from "./allowed-differences";
import { mendSample } from "./new-cluster-defaults";
import { listExports, listFields, listHelpEntries } from "./surface";

type Cli = Release["cli"];

/** The configs are the release's own, since those are what users stored. */
const CONFIGS = [
  "examples/minimal.yaml",
  "examples/gpu-training.yaml",
  "examples/fleet.yaml",
  "test/generate/every-key.yaml",
];
const PRESETS = ["gpu", "cpu"];

const APPS = "kubernetes/research/apps/kube-system";
const NFD = `${APPS}/node-feature-discovery/app/helmrelease.yaml`;
const POOL = `${APPS}/karpenter/config/general.yaml`;
const EKS = "terraform/research/eks.tf";
const TOOL = ".gitops/tool";

async function succeed(build: Cli, repo: Repo, args: string[]) {
  const result = await build([...args, "--json"], { cwd: repo.dir });
  expect(result.code, result.stderr + result.stdout).toBe(0);
  return result.json();
}

const readFiles = (repo: Repo, wanted: RegExp): Record<string, string | undefined> =>
  Object.fromEntries(repo.paths().flatMap((path) => (wanted.test(path) ? [[path, repo.read(path)]] : [])));

describe.each(RELEASED_COMMITS)("the release %s", (commit) => {
  describe.skipIf(lacksRelease(commit))("and today's build", () => {
    let release: Release;
    beforeAll(async () => void (release = await openRelease(commit)), 900_000);

    async function generateSample(build: Cli, sample: string) {
      if (PRESETS.includes(sample)) {
        const repo = tempRepo();
        await succeed(build, repo, ["init", "--name", "research", "--region", "us-west-2", "--preset", sample]);
        return repo;
      }
      const repo = tempRepo({ "gitops.yaml": mendSample(readFileSync(join(release.dir, sample), "utf8")) });
      await succeed(build, repo, ["generate"]);
      return repo;
    }

    test("generate the same Terraform and manifests, but for the allowed differences", async () => {
      const allowed = ALLOWED_DIFFERENCES.filter(({ commits }) => commits.includes(commit));
      const unused = new Set(allowed);
      for (const sample of [...CONFIGS, ...PRESETS]) {
        const [expected, current] = await Promise.all(
          [release.cli, cli].map(async (build) =>
            readFiles(await generateSample(build, sample), /^(terraform|kubernetes)\/.*(?<!\.md)$/),
          ),
        );
        expect(Object.keys(expected).length).toBeGreaterThan(20);
        for (const path of Object.keys({ ...expected, ...current })) {
          for (const difference of allowed.filter((one) => one.path.test(path))) {
            const before = expected[path];
            expected[path] = difference.apply(before, current[path]);
            if (expected[path] !== before) unused.delete(difference);
          }
          expect.soft(current[path], `${path} of ${sample}`).toBe(expected[path]);
        }
      }
      expect([...unused].map(({ reason }) => reason)).toEqual([]);
    });

    test("share a repository: hand edits and a bumped version stay, and the pinned build is replaced", async () => {
      const repo = await generateSample(release.cli, "examples/minimal.yaml");
      const edits = [
        [NFD, "version: 0.19.0", "version: 0.19.7"],
        [NFD, "interval: 1h", "interval: 25m # Ours."],
        [POOL, "kind: NodePool\nmetadata:\n", "kind: NodePool\nmetadata:\n  annotations: { team: ml }\n"],
        [EKS, 'description = "Node to node"', 'description = "Between our nodes"'],
        [EKS, 'module "eks" {\n', 'module "eks" {\n  deletion_protection = true\n\n'],
      ];
      for (const [path, from, to] of edits) repo.edit(path, from, to);
      repo.commit();

      const expectEditsKept = async () => {
        const result = await succeed(cli, repo, ["generate"]);
        expect(result).toMatchObject({ outcome: "written", destroys: [], conflicts: [], versions: [] });
        for (const [path, , text] of edits) expect(repo.read(path)).toContain(text);
      };
      await expectEditsKept();

      const fresh = await generateSample(cli, "examples/minimal.yaml");
      const names = readdirSync(join(fresh.dir, TOOL));
      expect(readdirSync(join(repo.dir, TOOL))).toEqual(names);
      expect(names.filter((name) => repo.read(`${TOOL}/${name}`) !== fresh.read(`${TOOL}/${name}`))).toEqual([]);
      const pinned: Cli = (args, options) => run(process.execPath, [`${TOOL}/gitops-init.cjs`, ...args], options);
      expect(await succeed(pinned, repo, ["generate", "--check"])).toMatchObject({ outcome: "unchanged" });

      // Only a change to the edited files makes the merge use the bases that the release stored.
      repo.edit(
        "gitops.yaml",
        "region: us-west-2",
        "region: us-west-2\n    tags: { team: ml }\n    logging: { retentionDays: 30 }",
      );
      await expectEditsKept();
      expect(repo.read(EKS)).toMatch(/retention_in_days += 30/);
      expect(repo.read(POOL)).toMatch(/tags:[^]*team: ml/);
    });

    test("have the same commands and flags", async () => {
      const readHelp = async (build: Cli, command: string[]) =>
        listHelpEntries((await build([...command, "--help"])).stdout);
      const { commands } = await readHelp(release.cli, []);
      expect(commands).toContain("generate");
      for (const command of [[], ...commands.filter((name) => name !== "help").map((name) => [name])]) {
        const [old, current] = await Promise.all([readHelp(release.cli, command), readHelp(cli, command)]);
        expect(old.flags).toContain("--json");
        expect(current.commands).toEqual(expect.arrayContaining(old.commands));
        expect(current.flags, command.join()).toEqual(expect.arrayContaining(old.flags));
      }
    });

    test("export the same values and types", async () => {
      const names = listExports(join(release.dir, "src/index.ts"));
      expect(names).toContain("GenerateResult");
      expect(listExports(join(PROJECT, "src/index.ts"))).toEqual(expect.arrayContaining(names));
      const [old, current] = await Promise.all(
        [release.dir, PROJECT].map((dir) => import(join(dir, "dist/index.mjs"))),
      );
      expect(Object.keys(old)).toContain("generate");
      for (const name of Object.keys(old)) expect(typeof current[name], name).toBe(typeof old[name]);
    });

    /** `samples` are fields that the release's document must have, so that an empty list cannot pass for a full one. */
    async function expectSameFields(repo: Repo, args: string[], samples: string[]) {
      const [old, current] = await Promise.all(
        [release.cli, cli].map((build) => build([...args, "--json"], { cwd: repo.dir })),
      );
      const [fields, kept] = [listFields(old.json()), listFields(current.json())];
      expect(fields).toEqual(expect.arrayContaining(samples));
      expect
        .soft(
          fields.filter((field) => !kept.includes(field)),
          args[0],
        )
        .toEqual([]);
      expect.soft(current.code, `the exit code of ${args[0]}`).toBe(old.code);
    }

    test("print the same fields for generate, and for bad input", async () => {
      const repo = await generateSample(release.cli, "examples/minimal.yaml");
      repo.edit(EKS, /retention_in_days += 90/, "retention_in_days = 7");
      const changes = [
        "logging: { retentionDays: 30 }",
        "nodePools: { general: false }",
        "addons: { coredns: false }",
        "apps: { node-feature-discovery: { version: 0.19.7 } }",
      ];
      repo.edit("gitops.yaml", "region: us-west-2", ["region: us-west-2", ...changes].join("\n    "));
      await expectSameFields(
        repo,
        ["generate", "--dry-run"],
        ["files[].action", "destroys[].what", "warnings[].fix", "conflicts[].yours[]", "versions[].to"].map(
          (field) => `.${field}: string`,
        ),
      );
      repo.edit("gitops.yaml", "region:", "regoin:");
      await expectSameFields(repo, ["generate"], [".errors[].line: number"]);
    });

    test.skipIf(lacks("helm", "kustomize"))("print the same fields for check, diff and bump", async () => {
      const server = await startChartServer([
        ...versionsOf("node-feature-discovery", ["0.19.0", "0.19.7", "0.19.8"]),
        ...versionsOf("aws-efa-k8s-device-plugin", ["v0.5.30"]),
      ]);
      onTestFinished(server.close);
      server.publishModule("terraform-aws-modules/vpc/aws", ["99.0.0"]);
      const hosts = [
        "kubernetes-sigs.github.io",
        "aws.github.io",
        "public.ecr.aws",
        "registry.terraform.io",
        "github.com",
        "api.github.com",
      ];
      const mirrors = mirrorFlags(Object.fromEntries(hosts.map((host) => [host, server.url])));
      const repo = await generateSample(release.cli, "examples/minimal.yaml");
      repo.commit();
      repo.edit(NFD, "version: 0.19.0", "version: 0.19.7");
      repo.edit(POOL, "expireAfter:", "terminationGracePeriod: 1h\n      expireAfter:");
      await expectSameFields(
        repo,
        ["diff", ...mirrors],
        [".releases[].objects.changed[]: string", ".clusters[].changed[]: string"],
      );
      await expectSameFields(
        repo,
        ["bump", ...mirrors],
        [".updates[].pins[].line: number", ".current[].version: string", ".errors[].message: string"],
      );
      repo.edit(`${APPS}/karpenter/ks.yaml`, "name: karpenter-crd", "name: missing");
      await expectSameFields(repo, ["check", "--offline"], [".findings[].rule: string", ".complete: boolean"]);
    });
  });
});
