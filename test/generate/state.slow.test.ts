import { readdirSync, renameSync, rmSync, symlinkSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { sealBase } from "../../src/commands/generate/base";
import { folderAt, tempDir } from "../support/repo";
import { BIN, run } from "../support/run";
import { chart, configOf, EKS, generatedRepo, KARPENTER, NFD } from "./generated-repo";
import { withWriteLock } from "../../src/repository/write/lock";

const CHANGE = { tags: { a: "b" }, nodeGroups: { system: { taints: ["a:NoSchedule"] } }, apps: { new: chart("new") } };

async function editedRepo() {
  const repo = await generatedRepo({ apps: { old: chart("old") } });
  repo.edit(KARPENTER, "cpu: 500m", "cpu: 2");
  repo.edit(NFD, "0.19.0", "0.18.3");
  return repo;
}

describe("state that is", () => {
  test("missing: edited files conflict, versions stay, and --keep restores the state", async () => {
    const repo = await editedRepo();
    rmSync(join(repo.dir, ".gitops"), { recursive: true });
    const before = repo.snapshot();
    const { conflicts, warnings } = await repo.generate();
    expect([...new Set(conflicts.map(({ file }) => file))]).toEqual([KARPENTER]);
    expect(warnings).toMatchObject([{ message: expect.stringContaining("is missing") }]);
    expect(repo.snapshot()).toEqual(before);
    await repo.generate(undefined, { keep: [KARPENTER] });
    expect(repo.snapshot()).toMatchObject(before);
    expect((await repo.generate()).outcome).toBe("unchanged");
  });

  test.each([
    [".gitops/state.json", "{", 2, "is damaged"],
    [".gitops/clusters/c/cluster.json", "<<<<<<< HEAD\n", 2, "is damaged"],
    [".gitops/state.json", '{ "format": 2, "build": "0.1.0" }', 2, "newer gitops-init"],
    [".gitops/state.json", '{ "format": 1, "build": "99.0.0" }', 2, "newer gitops-init"],
    [`.gitops/base/${KARPENTER}.base`, "cut sho", 1, "is damaged"],
  ])("damaged or newer (%s holds %j): a clear message, and nothing is lost", async (path, text, exit, words) => {
    const repo = await editedRepo();
    repo.write({ [path]: text });
    const before = repo.snapshot();
    const { code, stderr } = await repo.cli(["generate"]);
    expect([code, stderr]).toEqual([exit, expect.stringContaining(words)]);
    expect(stderr).toContain(`${path}:1:1`);
    expect(repo.snapshot()).toEqual(before);
  });

  test("hit by a search and replace does not pass the edit off as ours", async () => {
    const repo = await generatedRepo();
    for (const path of [KARPENTER, `.gitops/base/${KARPENTER}.base`]) repo.edit(path, "500m", "900m");
    expect((await repo.generate()).outcome).toBe("conflict");
  });

  test("forged to name other files gets none of them deleted", async () => {
    const repo = await generatedRepo();
    const targets = ["src/main.ts", ".github/workflows/deploy.yaml"];
    for (const path of targets) repo.write({ [path]: "mine\n", [`.gitops/base/${path}.base`]: sealBase("mine\n") });
    expect((await repo.generate()).warnings).toHaveLength(2);
    expect(targets.map(repo.read)).toEqual(["mine\n", "mine\n"]);
  });
});

describe("a symlink that leaves the repository", () => {
  test.each([EKS, "terraform/c", "kubernetes", ".gitops", ".gitops/base"])(
    "at %s is never written through",
    async (path) => {
      const [repo, outside] = [await generatedRepo(), folderAt(tempDir("outside"))];
      renameSync(join(repo.dir, path), join(outside.dir, "moved"));
      symlinkSync(join(outside.dir, "moved"), join(repo.dir, path));
      const held = () => outside.paths().map((one) => [one, outside.read(one)]);
      const before = held();
      repo.write({ "gitops.yaml": configOf(CHANGE) });
      const { code, stderr } = await repo.cli(["generate", "--overwrite", "."]);
      expect([code, stderr]).toEqual([2, expect.stringContaining(`${path} is a symlink`)]);
      expect(held()).toEqual(before);
    },
  );
});

describe("a run that cannot finish", () => {
  async function pendingChange() {
    const [repo, finished] = [await editedRepo(), await editedRepo()];
    await finished.generate(CHANGE, { allowDestroy: true });
    repo.write({ "gitops.yaml": configOf(CHANGE) });
    return { repo, before: repo.snapshot(), after: finished.snapshot() };
  }

  const killer = (method: string, call: number) => `
    const fs = require("node:fs");
    const real = fs.${method};
    let calls = 0;
    fs.${method} = (...args) => (++calls === ${call} ? process.kill(process.pid, "SIGKILL") : real(...args));
    require("node:module").syncBuiltinESMExports();`;

  test.each([
    ["writeFileSync", 3],
    ["renameSync", 1],
    ["renameSync", 2],
    ["renameSync", 9],
    ["rmSync", 1],
    ["rmSync", 4],
  ])("killed at %s number %i leaves whole files, and the next run finishes", async (method, call) => {
    const { repo, before, after } = await pendingChange();
    const preload = folderAt(tempDir("preload"));
    preload.write({ "kill.cjs": killer(method, call) });
    const args = ["--require", join(preload.dir, "kill.cjs"), BIN, "generate", "--allow-destroy"];
    expect((await run(process.execPath, args, { cwd: repo.dir })).code).toBeNull();
    for (const [path, text] of Object.entries(repo.snapshot())) {
      if (!path.includes("/staging-")) expect([before[path], after[path]]).toContain(text);
    }
    await repo.generate(undefined, { allowDestroy: true });
    expect(repo.snapshot()).toEqual(after);
  });

  test("when the disk refuses a write, nothing changes, and the next run finishes", async () => {
    const { repo, before, after } = await pendingChange();
    const args = ["-c", 'ulimit -f 4 && exec "$@"', "sh", process.execPath, BIN, "generate", "--allow-destroy"];
    const { code, stderr } = await run("sh", args, { cwd: repo.dir });
    expect([code, stderr]).toEqual([2, expect.stringContaining("No file was changed")]);
    expect(repo.snapshot()).toEqual(before);
    expect(readdirSync(join(repo.dir, ".gitops")).join()).not.toContain("staging");
    await repo.generate(undefined, { allowDestroy: true });
    expect(repo.snapshot()).toEqual(after);
  });
});

describe("two runs at once", () => {
  test("the second is refused while the first writes, and changes nothing", async () => {
    const repo = await editedRepo();
    const before = repo.snapshot();
    const refusal = await withWriteLock(realpathSync(repo.dir), () => repo.generate(CHANGE).catch((error) => error));
    expect(refusal.message).toContain(`another run of gitops-init is writing here (process ${process.pid} on`);
    expect(repo.snapshot()).toEqual(before);
    expect((await repo.generate(undefined, { allowDestroy: true })).outcome).toBe("written");
  });

  test("each of several processes finishes or names the cause, and the files are whole", async () => {
    const [repo, finished] = [await editedRepo(), await editedRepo()];
    await finished.generate(CHANGE, { allowDestroy: true });
    repo.write({ "gitops.yaml": configOf(CHANGE) });
    const runs = await Promise.all([1, 2, 3].map(() => repo.cli(["generate", "--allow-destroy"])));
    for (const { code, stderr } of runs) if (code !== 0) expect(stderr).toContain("another run of gitops-init");
    expect(repo.snapshot()).toEqual(finished.snapshot());
  });
});
