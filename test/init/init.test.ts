import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { resolve } from "../support/config";
import { folderAt, tempDir, tempRepo } from "../support/repo";
import { BIN, PROJECT } from "../support/run";
import { answerOnTerminal, lacksTerminal } from "./terminal";

const FLAGS = ["--name", "research", "--region", "us-west-2"];
const emptyFolder = () => folderAt(tempDir("init"));

describe("init", () => {
  test("writes a config that gives no warning and no drift, and prints the next commands", async () => {
    const folder = emptyFolder();
    const admin = "arn:aws:iam::111122223333:role/platform";
    const { code, stdout, stderr } = await folder.cli([
      "init",
      "my infra",
      ...FLAGS,
      "--github",
      "acme/infra",
      "--admin",
      admin,
    ]);
    expect([code, stderr]).toEqual([0, ""]);
    expect(stdout).toContain("cd 'my infra'\n  git init -b main\n");
    expect(stdout).toContain("--owner acme --repository infra --branch main --path kubernetes/research/flux");
    const text = folder.read("my infra/gitops.yaml");
    expect(parse(text).clusters.research).toMatchObject({
      region: "us-west-2",
      kubernetesVersion: "1.36",
      admins: [admin],
    });
    expect(folder.has(`my infra/${/\$schema=(.*)/.exec(text)![1]}`)).toBe(true);
    expect((await folder.cli(["-C", "my infra", "generate", "--check"])).code).toBe(0);
  });

  test("the gpu preset starts no GPU, and the cpu preset has none", async () => {
    const [gpu, cpu] = [emptyFolder(), emptyFolder()];
    await Promise.all([gpu.cli(FLAGS), cpu.cli([...FLAGS, "--preset", "cpu"])]);
    const withGpus = (folder) => {
      const { nodeGroups, nodePools } = resolve(folder.read("gitops.yaml")).cluster;
      return [...nodeGroups, ...nodePools].filter(({ accelerator }) => accelerator);
    };
    expect(withGpus(gpu)).toMatchObject([
      { kind: "nodeGroup", efa: true, minSize: 0, desiredSize: 0 },
      { kind: "nodePool", efa: true },
    ]);
    expect(withGpus(cpu)).toEqual([]);
  });

  test("the training preset has storage, a queue and an NCCL test, and only a pool with GPUs", async () => {
    const folder = emptyFolder();
    const { stdout, stderr } = await folder.cli([...FLAGS, "--preset", "training"]);
    const { cluster, warnings } = resolve(folder.read("gitops.yaml"));
    expect(warnings).toEqual([]);
    expect(cluster.nodeGroups.filter(({ accelerator }) => accelerator)).toEqual([]);
    expect(cluster).toMatchObject({
      storage: [{ type: "ebs" }, { type: "fsx-lustre" }],
      queues: [{ name: "training" }],
    });
    expect(stdout + stderr).toContain("output -raw flux_config_maps | kubectl apply -f -");

    const guide = readFileSync(join(PROJECT, "docs/getting-started.md"), "utf8");
    const commands = /^kubectl apply -f (\S+)\n[^`]*/m.exec(guide)!;
    expect(folder.has(commands[1])).toBe(true);
    expect(folder.read("kubernetes/research/README.md")).toContain(commands[0]);
  });

  test("the same flags give the same bytes, and a pinned build under 4 MB with its licences", async () => {
    const folders = [emptyFolder(), emptyFolder()];
    await Promise.all(
      folders.map((folder, at) =>
        folder.cli(FLAGS, { env: { LANG: ["C", "tr_TR.UTF-8"][at], TZ: ["UTC", "Asia/Tokyo"][at] } }),
      ),
    );
    const [first, second] = folders.map((folder) => folder.paths().map((path) => [path, folder.read(path)]));
    expect(first).toEqual(second);
    const build = folders[0].paths().filter((path) => path.startsWith(".gitops/tool/"));
    expect(build.reduce((sum, path) => sum + statSync(join(folders[0].dir, path)).size, 0)).toBeLessThan(4_000_000);
    expect(folders[0].read(".gitops/tool/LICENSES.txt")).toMatch(/^yaml \d/m);
  });

  test("a name that YAML would read as something else stays text", async () => {
    const folder = emptyFolder();
    const { files } = (await folder.cli(["--name", "1e3", "--region", "us-west-2", "--json"])).json();
    expect(files).toContainEqual({ path: "terraform/1e3/eks.tf", action: "create" });
  });

  test.each([
    [[], "--name is missing"],
    [["--name", "../x", "--region", "us-west-2"], "not valid for --name"],
    [["--name", "x", "--region", "oregon"], "not valid for --region"],
    [[...FLAGS, "--preset", "tpu"], "one of gpu, cpu, training"],
    [[...FLAGS, "--github", "acme"], "OWNER/REPO"],
    [[...FLAGS, "--admin", "me"], "an ARN"],
    [["--name", "n".repeat(60), "--region", "us-west-2"], "Shorten the cluster's name"],
    [["genrate"], "Did you mean generate"],
    [["demo", ...FLAGS], 'unknown command "demo"'],
  ])("%j exits 2, without waiting or writing", async (args, words) => {
    const folder = emptyFolder();
    const result = await folder.cli([...args, "--json"]);
    expect([result.code, folder.paths()]).toEqual([2, []]);
    expect(result.stderr).toContain(words);
    expect(result.json().errors[0]).toMatchObject({ file: "" });
  });

  test.each([
    ["gitops.yaml", 2],
    ["gitops.yml", 2],
    ["terraform/research/eks.tf", 1],
  ])("writes nothing where %s is in the way", async (path, exit) => {
    const repo = tempRepo({ [path]: "# mine\n" });
    expect((await repo.cli(FLAGS)).code).toBe(exit);
    expect([repo.paths(), repo.read(path)]).toEqual([[path], "# mine\n"]);
  });

  test("takes the GitHub repository from the remote", async () => {
    const repo = tempRepo();
    repo.git("remote", "add", "origin", "https://github.com/acme/infra.git");
    expect((await repo.cli(FLAGS)).stdout).toContain("--owner acme --repository infra");
  });

  test("leaves a README that is there", async () => {
    const repo = tempRepo({ "README.md": "mine\n" });
    expect((await repo.cli(FLAGS)).code).toBe(0);
    expect(repo.read("README.md")).toBe("mine\n");
  });

  test.skipIf(lacksTerminal())(
    "on a terminal asks for what the flags left out, until the answer is valid",
    async () => {
      const repo = tempRepo();
      repo.git("remote", "add", "origin", "git@github.com:acme/infra.git");
      const screen = await answerOnTerminal([process.execPath, BIN, "--region", "eu-west-1"], repo.dir, [
        ["Cluster name", "web!\r"],
        ["Give a name", "\u007f\r"],
        ["Preset", "\u001b[B\r"],
        ["GitHub repository", "\r"],
        ["ARN of", "\r"],
      ]);
      expect(screen).not.toContain("AWS region");
      expect(parse(repo.read("gitops.yaml"))).toEqual({
        apiVersion: "gitops-init/v1",
        github: { repository: "acme/infra" },
        clusters: { web: { region: "eu-west-1", kubernetesVersion: "1.36" } },
      });
    },
  );
});
