import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { describe, expect, it, vi } from "vitest";
import { findGitPrefix } from "../../src/base/git";
import { helmRelease, localChartSpec, withApps, yaml } from "../flux/manifests";
import { tempDir, tempRepo } from "../support/repo";
import { BIN, cli, run } from "../support/run";
import { lacks, which } from "../support/tools";

describe("any command", () => {
  it("keeps its exit code when stderr is closed", async () => {
    const child = spawn(process.execPath, [BIN, "check", "--no-such-flag"]);
    child.stderr.destroy();
    expect(await once(child, "close")).toEqual([2, null]);
  });

  it.skipIf(!existsSync("/dev/full"))("says in one line that the disk is full", async () => {
    const { code, stderr } = await run("sh", ["-c", '"$0" "$1" --help > /dev/full', process.execPath, BIN]);
    expect([code, stderr]).toEqual([2, expect.stringMatching(/^error: cannot write the output \(ENOSPC.{0,100}\n$/)]);
  });

  it.each(["throw new Error('stray')", "Promise.reject(new Error('stray'))"])(
    "ends clearly after %s",
    async (fault) => {
      const file = join(tempDir(), "fault.cjs");
      writeFileSync(file, `process.once("beforeExit", () => { ${fault} });`);
      const { code, stderr } = await run(process.execPath, ["--require", file, BIN, "--version"]);
      expect([code, stderr]).toEqual([2, expect.stringMatching(/^error: stray\n {2}This is a bug.*\n$/)]);
    },
  );

  it.skipIf(process.platform !== "linux" || !which("script")).each([
    ["Ctrl-C", "\x03"],
    ["Ctrl-D", "\x04"],
  ])("exits 2 on %s at a prompt", async (_name, key) => {
    const cwd = tempDir();
    const command = `"${process.execPath}" "${BIN}" init`;
    const child = spawn("script", ["-qec", `stty cols 80 rows 24; ${command}`, "/dev/null"], {
      cwd,
      env: { ...process.env, CI: "" },
    });
    let screen = "";
    child.stdout.on("data", (chunk) => (screen += chunk));
    await vi.waitFor(() => expect(screen).toContain("Cluster name"), { timeout: 20_000 });
    child.stdin.write(key);
    const [code] = await once(child, "close");
    expect([code, screen, readdirSync(cwd)]).toEqual([2, expect.stringContaining("cancelled"), []]);
  });

  it.skipIf(lacks("kustomize"))("leaves no temporary folder after Ctrl-C", async () => {
    const [bin, scratch] = [tempDir("bin"), tempDir("tmp")];
    writeFileSync(join(bin, "helm"), `#!/bin/sh\ntouch "${bin}/started"\nexec sleep 30\n`, { mode: 0o755 });
    const { dir } = tempRepo(
      withApps({
        "apps/web.yaml": yaml(helmRelease("web", localChartSpec("./chart"))),
        "chart/Chart.yaml": "apiVersion: v2\nname: web\nversion: 1.0.0\n",
      }),
    );
    const env = { ...process.env, PATH: bin + delimiter + process.env.PATH, TMPDIR: scratch };
    const child = spawn(process.execPath, [BIN, "check"], { cwd: dir, env });
    await vi.waitFor(() => expect(readdirSync(bin)).toContain("started"), { timeout: 20_000 });
    expect(readdirSync(scratch)).toHaveLength(1);
    child.kill("SIGINT");
    expect(await once(child, "close")).toEqual([null, "SIGINT"]);
    expect(readdirSync(scratch)).toEqual([]);
  });

  const init = ["init", "--name", "web", "--region", "us-west-2"];
  it.each([[["diff"]], [init], [[...init, "--github", "acme/infra"]]])(
    "names a repository of another user in %j",
    async (args) => {
      const { dir } = tempRepo();
      const { code, stderr } = await cli(args, { cwd: dir, env: { GIT_TEST_ASSUME_DIFFERENT_OWNER: "1" } });
      expect([code, stderr]).toEqual([2, expect.stringMatching(/another user owns it\n.*--add safe\.directory /)]);
      expect(readdirSync(dir)).toEqual([".git"]);
    },
  );

  it.each(["generate", "bump", "build"])("%s repeats no password that is not valid YAML", async (command) => {
    const { code, stdout, stderr } = await tempRepo({ "gitops.yaml": "password: *hunter2\n" }).cli([command]);
    expect([code, stderr]).toEqual([2, expect.stringMatching(/^gitops.yaml:1:11 error/)]);
    expect(stdout + stderr).not.toContain("hunter2");
  });

  it("refuses a --var of the wrong form without repeating it", async () => {
    const { code, stderr } = await tempRepo().cli(["build", "--var", "db-password=hunter2"]);
    expect([code, stderr]).toEqual([2, expect.stringContaining("--var needs NAME=VALUE")]);
    expect(stderr).not.toContain("hunter2");
  });

  it("finds a folder's place in its git repository", () => {
    const { dir } = tempRepo({ " in fra/eks/file": "" });
    const folders = [dir, join(dir, " in fra/eks"), join(dir, "absent")];
    expect(folders.map(findGitPrefix)).toEqual(["", " in fra/eks/", undefined]);
  });
});
