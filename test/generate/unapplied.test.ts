// A change of the config reaches a file, or is never reported as done.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parse, parseAllDocuments, stringify } from "yaml";
import { check } from "../../src/commands/check";
import { startRun } from "../../src/model/run";
import { tempRepo } from "../support/repo";
import { must, PROJECT } from "../support/run";
import { lacks } from "../support/tools";
import { changed, configOf, EKS, generatedRepo, KARPENTER, NFD, POOL, withGenerate } from "./generated-repo";

const nfd = (own: object) => ({ apps: { "node-feature-discovery": own } });
const logLevel = (level: string) => ({ apps: { karpenter: { values: { logLevel: level } } } });
const findingsIn = async ({ dir }) => (await check(startRun({ root: dir, offline: true }))).findings;

describe("a renamed file", () => {
  test("gets the new version and values under its new name", async () => {
    const repo = await generatedRepo(nfd({ version: "0.17.1" }));
    const renamed = NFD.replace("helmrelease", "release");
    repo.git("mv", NFD, renamed);
    repo.write({ "gitops.yaml": configOf(nfd({ version: "0.18.3", values: { a: 1 } })) });
    expect((await repo.generate(undefined, { check: true })).outcome).toBe("drift");
    const result = await repo.generate();
    expect([changed(result), result.versions]).toMatchObject([[{ path: renamed }], [{ from: "0.17.1", to: "0.18.3" }]]);
    expect(parse(repo.read(renamed)).spec).toMatchObject({ chart: { spec: { version: "0.18.3" } }, values: { a: 1 } });
    expect([repo.has(NFD), (await repo.generate()).outcome]).toEqual([false, "unchanged"]);
  });

  test("is followed in Terraform too", async () => {
    const repo = await generatedRepo({ kubernetesVersion: "1.34" });
    repo.git("mv", EKS, "terraform/c/main.tf");
    await repo.generate({ kubernetesVersion: "1.35" });
    expect(repo.read("terraform/c/main.tf")).toMatch(/kubernetes_version += "1.35"/);
  });

  test("is not taken to be a copy that declares something else", async () => {
    const repo = await generatedRepo();
    const copy = { [POOL.replace("general", "mine")]: repo.read(POOL).replaceAll("general", "mine") };
    repo.write(copy);
    rmSync(join(repo.dir, POOL));
    expect((await repo.generate({ nodePools: { general: { weight: 5 } } })).unapplied).toMatchObject([{ file: POOL }]);
    expect(repo.snapshot()).toMatchObject(copy);
  });
});

describe("a change that reaches no file", () => {
  test.each([
    ["a version, in a file moved to another folder", nfd({ version: "0.18.3" }), "stays on 0.17.1"],
    ["a value, in that file", nfd({ version: "0.17.1", values: { a: 1 } }), "its new content is not written"],
  ])("is told in every run: %s", async (_name, change, words) => {
    const repo = await generatedRepo(nfd({ version: "0.17.1" }));
    repo.git("mv", NFD, NFD.replace("app/", ""));
    expect((await repo.generate(change)).versions).toEqual([]);
    const [again, checked] = [await repo.cli(["generate"]), await repo.cli(["generate", "--check"])];
    expect([again.code, checked.code]).toEqual([0, 1]);
    expect(again).toMatchObject({
      stdout: expect.stringContaining("reached no file"),
      stderr: expect.stringContaining(words),
    });
    expect(again.stdout).not.toContain("up to date");
  });

  test("is told when an override file sets the version", async () => {
    const repo = await generatedRepo({ kubernetesVersion: "1.35" });
    repo.write({ "terraform/c/override.tf": 'module "eks" {\n  kubernetes_version = "1.35"\n}\n' });
    const { versions, unapplied } = await repo.generate({ kubernetesVersion: "1.36" });
    expect([versions, unapplied]).toMatchObject([[], [{ message: expect.stringContaining("override.tf:2") }]]);
  });

  test("is told once when --keep holds its file", async () => {
    const repo = await generatedRepo();
    expect((await repo.generate(logLevel("debug"), { keep: [KARPENTER] })).unapplied).toMatchObject([
      { file: KARPENTER },
    ]);
    expect((await repo.generate(undefined, { check: true })).outcome).toBe("unchanged");
  });

  test("is given up with --keep", async () => {
    const repo = await generatedRepo();
    rmSync(join(repo.dir, KARPENTER));
    await repo.generate(logLevel("debug"), { keep: [KARPENTER] });
    expect(await repo.generate(undefined, { check: true })).toMatchObject({ outcome: "unchanged", unapplied: [] });
  });
});

test("a new cluster starts on the versions of the one that it is promoted from", async () => {
  const config = (clusters: object) =>
    stringify({
      apiVersion: "gitops-init/v1",
      tool: "x",
      defaults: { region: "us-west-2", ...nfd({ version: "0.16.8" }) },
      clusters,
    });
  const repo = withGenerate(tempRepo({ "gitops.yaml": config({ c: { kubernetesVersion: "1.34" } }) }));
  await repo.generate();
  repo.edit(NFD, "0.16.8", "0.17.1");
  repo.edit(KARPENTER, "1.14.1", "1.13.1");
  repo.edit(POOL, /al2023@v\d+/, "al2023@v20260209");
  repo.edit(EKS, "21.19.0", "21.20.0");
  const promoted = { staging: { promote: { from: "c" } }, prod: { promote: { from: "staging" } } };
  repo.write({ "gitops.yaml": config({ c: {}, ...promoted, other: {} }) });
  await repo.generate();
  const versionsIn = (key: string) =>
    [NFD, KARPENTER, POOL, EKS].flatMap((path) =>
      repo.read(path.replace("/c/", `/${key}/`)).match(/(?<=version:? +(= ")?|@v)[\d.]+/g),
    );
  expect(versionsIn("prod")).toEqual(["0.17.1", "1.13.1", "20260209", "21.20.0", "1.34"]);
  expect(versionsIn("other").slice(0, 2)).toEqual(["0.16.8", "1.14.1"]);
});

describe("an unfinished merge", () => {
  test("in Terraform stops generate", async () => {
    const repo = await generatedRepo();
    repo.edit(EKS, "  vpc_id", "<<<<<<< HEAD\n  a = 1\n=======\n  a = 2\n>>>>>>> other\n  vpc_id");
    const line = repo.read(EKS).split("\n").indexOf("<<<<<<< HEAD") + 1;
    expect(await repo.generate(undefined, { check: true })).toMatchObject({
      outcome: "conflict",
      conflicts: [{ file: EKS, line }],
    });
  });

  test.skipIf(lacks("kustomize"))("is an error of check, in any Terraform file", async () => {
    const repo = await generatedRepo();
    repo.write({ "terraform/c/mine.tf": "locals {\n<<<<<<< HEAD\n  a = 1\n=======\n  a = 2\n>>>>>>> other\n}\n" });
    expect(await findingsIn(repo)).toContainEqual(
      expect.objectContaining({ severity: "error", file: "terraform/c/mine.tf", line: 2 }),
    );
  });

  test("in the state comes with advice that works", async () => {
    const repo = await generatedRepo(logLevel("info"));
    repo.git("branch", "other");
    await repo.generate(logLevel("debug"));
    repo.commit();
    repo.git("switch", "-q", "other");
    await repo.generate(logLevel("error"));
    repo.commit();
    expect(() => repo.git("merge", "main")).toThrow();
    const { conflicts } = await repo.generate(logLevel("debug"));
    repo.git(.../`git (.*?)`/.exec(conflicts[0].fix)![1].split(" "));
    expect((await repo.generate()).outcome).toBe("written");
    expect(repo.snapshot()).toEqual((await generatedRepo(logLevel("debug"))).snapshot());
  });
});

describe("a formatter", () => {
  const prettier = (cwd: string, ...flags: string[]) =>
    must(process.execPath, [join(PROJECT, "node_modules/prettier/bin/prettier.cjs"), "--write", ".", ...flags], {
      cwd,
    });

  test("leaves the state alone, and its work on our files is neither drift nor a conflict", async () => {
    const repo = withGenerate(tempRepo({ "gitops.yaml": configOf({}, { tool: undefined }) }));
    await repo.generate();
    repo.commit();
    await prettier(repo.dir, "--tab-width=4", "--single-quote");
    expect(repo.git("status", "--porcelain", ".gitops")).toBe("");
    expect(repo.read(KARPENTER)).toContain("\n    name: karpenter\n");
    expect((await repo.generate(undefined, { check: true })).outcome).toBe("unchanged");
    const change = { ...logLevel("debug"), nodePools: { general: { volumeSize: 80 }, p: {} } };
    repo.write({ "gitops.yaml": configOf(change, { tool: undefined }) });
    expect((await repo.generate()).conflicts).toEqual([]);
    const fresh = await generatedRepo(change);
    const dataIn = (text: string) => parseAllDocuments(text).map((document) => document.toJS());
    for (const path of [KARPENTER, POOL]) expect(dataIn(repo.read(path))).toEqual(dataIn(fresh.read(path)));
    expect(repo.read(KARPENTER)).toContain("\n        logLevel: debug\n");
  });

  test("does not hide a real conflict", async () => {
    const repo = await generatedRepo(logLevel("info"));
    repo.write({
      [KARPENTER]: stringify(parse(repo.read(KARPENTER).replace("info", "error")), { indent: 4, indentSeq: false }),
    });
    expect((await repo.generate(logLevel("debug"))).outcome).toBe("conflict");
  });
});
