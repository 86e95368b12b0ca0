import { cpSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { parse, parseAllDocuments } from "yaml";
import { generate } from "../../src/commands/generate";
import { changed, configOf, generatedRepo, POOL, withGenerate } from "./generated-repo";
import { shellWord } from "../../src/base/terminal";
import { check } from "../../src/commands/check";
import { init } from "../../src/commands/init";
import { startRun } from "../../src/model/run";
import { folderAt, tempDir, tempRepo } from "../support/repo";
import { must } from "../support/run";
import { lacks } from "../support/tools";

test("in a subfolder, generate points at the config above and does not suggest a second init", async () => {
  const repo = await generatedRepo();
  await expect(generate(join(repo.dir, "terraform/c"))).rejects.toMatchObject({
    errors: [{ fix: expect.stringContaining(`-C ${join("..", "..")}`) }],
  });
});

const FOLDER = "infra/eks";
const INIT = ["--name", "c", "--region", "us-west-2", "--preset", "cpu"];
const WORKFLOWS = ["bump", "check"].map((name) => `.github/workflows/gitops-${name}.yaml`);
const KS = "kubernetes/c/apps/kube-system/karpenter/ks.yaml";
const pathsIn = (text: string) => parseAllDocuments(text).map((document) => document.toJS().spec.path);
const errorsOf = async (root: string) => {
  const { findings, skipped, clusters } = await check(startRun({ root, offline: true }));
  return { errors: findings.filter(({ severity }) => severity === "error"), skipped, clusters };
};

async function monorepo(folder = FOLDER) {
  const outer = tempRepo({ "app/main.go": "package main\n" });
  outer.git("remote", "add", "origin", "git@github.com:acme/mono.git");
  const { stdout } = await outer.cli(["init", folder, ...INIT]);
  outer.commit();
  return { outer, inner: withGenerate(folderAt(join(outer.dir, folder))), stdout };
}

describe.skipIf(lacks("kustomize"))("in a folder of a larger repository", () => {
  test.each([FOLDER, "my infra/#1"])("every path starts at the top: %s", async (folder) => {
    const { outer, inner, stdout } = await monorepo(folder);
    const bootstrap = `--owner acme --repository mono --branch main --path ${shellWord(`${folder}/kubernetes/c/flux`)}`;
    for (const text of [stdout, inner.read("kubernetes/c/README.md")]) expect(text).toContain(bootstrap);
    expect(stdout).not.toContain("git init");
    for (const path of pathsIn(inner.read(KS))) await must("kustomize", ["build", path], { cwd: outer.dir });
    for (const path of WORKFLOWS) expect(parse(outer.read(path)).defaults.run["working-directory"]).toBe(folder);
    expect([inner.has(".github"), (await inner.generate()).outcome]).toEqual([false, "unchanged"]);
    for (const { dir } of [inner, outer]) expect(await errorsOf(dir)).toMatchObject({ errors: [], clusters: ["c"] });
  });

  test("check and the guard read it, and name what lies outside", async () => {
    const { inner } = await monorepo();
    const ks = inner.read(KS);
    inner.edit(KS, "/karpenter/config", "/karpenter/gone");
    expect((await errorsOf(inner.dir)).errors).toMatchObject([{ rule: "path-missing", file: KS }]);
    inner.write({ [KS]: ks.replace(/path: .*config/, "path: ./shared/pools") });
    const { errors, skipped } = await errorsOf(inner.dir);
    expect([errors, skipped]).toEqual([
      [],
      expect.arrayContaining([expect.objectContaining({ reason: "shared/pools is outside the generated folder" })]),
    ]);
    inner.write({ [KS]: ks });
    inner.edit(POOL, "name: general", "name: mine");
    expect((await inner.generate(undefined, { overwrite: [POOL] })).destroys).toHaveLength(1);
  });

  test("a second folder gets workflows of its own, and edits to the first stay", async () => {
    const { outer, inner } = await monorepo();
    await init(join(outer.dir, "other"), { name: "d", region: "us-west-2" });
    expect(parse(outer.read(WORKFLOWS[1].replace(".yaml", "-other.yaml"))).concurrency.group).toContain(
      "gitops-check-other",
    );
    outer.edit(WORKFLOWS[0], "ubuntu-24.04", "self-hosted");
    inner.write({ "gitops.yaml": `${inner.read("gitops.yaml")}\nupdates: { schedule: "1 2 * * *" }\n` });
    expect(changed(await inner.generate())).toEqual([{ path: `../../${WORKFLOWS[0]}`, action: "merge" }]);
    expect(outer.read(WORKFLOWS[0])).toMatch(/1 2 \* \* \*[^]*self-hosted/);
  });

  test("a copy outside git keeps its paths, and a repository of its own gets new ones", async () => {
    const { inner } = await monorepo();
    const copy = withGenerate(folderAt(tempDir("copy")));
    cpSync(inner.dir, copy.dir, { recursive: true });
    expect((await copy.generate()).outcome).toBe("unchanged");
    copy.git("init", "-q");
    expect(await copy.generate()).toMatchObject({ outcome: "written", destroys: [], warnings: [] });
    expect([pathsIn(copy.read(KS))[0], copy.has(WORKFLOWS[0])]).toEqual([`./${dirname(KS)}/app`, true]);
  });

  const SYNC = {
    "sub/kubernetes/c/flux/flux-system/gotk-sync.yaml": "kind: Kustomization\nspec:\n  path: ./kubernetes/c/flux\n",
  };

  test.each([
    ["git ignores it", { ".gitignore": "/sub\n" }, {}],
    ["the config says that it is published alone", {}, { github: { folder: "." } }],
    ["Flux was bootstrapped with it as the top", SYNC, {}],
  ])("a folder is its own top when %s", async (_name, files, top) => {
    const outer = tempRepo({ ...files, "sub/gitops.yaml": configOf({}, top) });
    await generate(join(outer.dir, "sub"));
    expect([pathsIn(outer.read(`sub/${KS}`))[0], outer.has(".github")]).toEqual([`./${dirname(KS)}/app`, false]);
  });
});
