import { cpSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterEach, describe, expect, it } from "vitest";
import { versionsOf } from "../support/chart-archive";
import { startChartServer } from "../support/chart-server";
import { startGitHub, type FakeGitHub } from "../support/github";
import { folderAt, tempDir, tempRepo } from "../support/repo";
import { BIN, must, PROJECT } from "../support/run";
import { lacks } from "../support/tools";
import { runJob, workflowOf } from "./runner";

const CLUSTER = `apiVersion: gitops-init/v1
clusters:
  research:
    region: us-west-2
    terraform: false
    nodeGroups:
      core: { instanceTypes: [m5.xlarge], minSize: 2, maxSize: 4 }
    apps:
      karpenter: false
      node-feature-discovery: false
      aws-efa-k8s-device-plugin: false
      web: { repository: "https://charts.example.com", chart: web, version: 1.0.0, namespace: web }
`;

/** Generates with a copy of the build that is gone afterwards. */
async function generated(config: string) {
  const [repo, copy] = [tempRepo({ "gitops.yaml": config }), tempDir("build")];
  cpSync(dirname(BIN), copy, { recursive: true });
  await must(process.execPath, [join(copy, "gitops-init.cjs"), "generate"], { cwd: repo.dir });
  rmSync(copy, { recursive: true });
  return repo;
}

describe.skipIf(lacks("actionlint", "zizmor"))("the generated workflows", () => {
  it.each([
    ["the defaults", "", "main", "17 6 * * 1-5", undefined],
    [
      "a tool, a team, and values that need quotes",
      'tool: "github:acme/gitops-init#0123abc"\ngithub: { branch: "1.10" }\nupdates: { schedule: "*/30 * * * *", reviewers: [acme/platform] }\n',
      "1.10",
      "*/30 * * * *",
      "read",
    ],
  ])("pass actionlint and zizmor with %s", async (_name, more, branch, cron, members) => {
    const repo = await generated(CLUSTER + more);
    await must("actionlint", [], { cwd: repo.dir });
    await must("zizmor", ["--offline", "--strict-collection", "--persona", "auditor", ".github/workflows"], {
      cwd: repo.dir,
    });
    const [bump, check] = [workflowOf(repo, "bump"), workflowOf(repo, "check")];
    expect(bump.jobs.bump.steps.find(({ id }) => id === "app").with["permission-members"]).toBe(members);
    expect(check.on).toHaveProperty("merge_group");
    expect([bump.on.schedule, bump.jobs.bump.steps[0].with.ref, check.on.pull_request.branches]).toEqual([
      [{ cron }],
      branch,
      [branch],
    ]);
  });
});

describe.skipIf(lacks("helm", "kustomize"))("the workflows' commands, in a fresh clone", () => {
  const servers: { close(): Promise<void> }[] = [];
  afterEach(() => Promise.all(servers.splice(0).map((server) => server.close())));

  async function start(more = "") {
    const [github, charts] = [await startGitHub(), await startChartServer(versionsOf("web", ["1.0.0", "1.1.0"]))];
    servers.push(github, charts);
    const repo = await generated(
      `${CLUSTER}mirrors: { charts.example.com: "${charts.url}", api.github.com: "${github.url}" }\n${more}`,
    );
    expect(repo.paths().filter((path) => repo.read(path).includes(PROJECT))).toEqual([]);
    github.adopt(repo);
    const { GITHUB_TOKEN: token, ...env } = github.env;
    return { github, token, env };
  }

  /** What actions/checkout leaves for a pull request: its merge commit, two commits deep. */
  function checkoutOfMerge(github: FakeGitHub) {
    const pull = github.pulls[0]!;
    const merge = github.git(["commit-tree", github.mergedTree(pull)!, "-p", pull.base, "-p", pull.head], "Merge");
    github.git(["update-ref", "refs/pull/1/merge", merge]);
    const clone = folderAt(tempDir("checkout"));
    clone.git("init", "-q");
    clone.git(
      "fetch",
      "-q",
      `--depth=${workflowOf(github.clone(), "check").jobs.check.steps[0].with["fetch-depth"]}`,
      github.dir,
      "refs/pull/1/merge",
    );
    clone.git("checkout", "-q", "FETCH_HEAD");
    return clone;
  }

  it("open a pull request, check it, and comment on it unless it is from a fork or in a merge queue", async () => {
    const { github, token, env } = await start();
    const bump = await runJob(github.clone(), "bump", { github: { token } }, env);
    expect(bump.steps).toMatchObject([{ name: "Open pull requests", code: 0 }]);
    expect(bump.summary).toContain("| feat(helm): update chart web to 1.1.0 | created |");

    for (const [from, step, comments] of [
      ["outsider/infra", "Show the diff in the job summary", 0],
      ["acme/infra", "Comment with the diff", 1],
    ] as const) {
      const event = { pull_request: { number: 1, head: { repo: { full_name: from } } } };
      const check = await runJob(
        checkoutOfMerge(github),
        "check",
        { github: { token, event, event_name: "pull_request", repository: "acme/infra" } },
        env,
      );
      expect(check.steps).toMatchObject([
        { name: "Check", code: 0 },
        { name: step, code: 0 },
      ]);
      expect(check.summary).toMatch(/^\+ +release: "?1\.1\.0/m);
      expect(github.comments).toHaveLength(comments);
    }

    const queue = { token, event: { merge_group: {} }, event_name: "merge_group", repository: "acme/infra" };
    const { steps } = await runJob(checkoutOfMerge(github), "check", { github: queue }, env);
    expect(steps).toMatchObject([{ name: "Check", code: 0 }]);
  });

  it("install the build that `tool` names, and prefer the optional token", async () => {
    const packed = folderAt(tempDir("package"));
    cpSync(dirname(BIN), join(packed.dir, "dist"), { recursive: true });
    packed.write({
      "package.json": JSON.stringify({ name: "gitops-init", version: "0.0.0", bin: "dist/gitops-init.cjs" }),
    });
    const archive = (await must("npm", ["pack", "--silent", "--offline"], { cwd: packed.dir })).trim();
    const { github, token, env } = await start(`tool: "file:${join(packed.dir, archive)}"\n`);
    const contexts = { github: { token: "not-this-one" }, secrets: { GITOPS_BOT_TOKEN: token } };
    const { steps } = await runJob(github.clone(), "bump", contexts, { ...env, npm_config_offline: "true" });
    expect(steps).toMatchObject([{ name: "Install gitops-init", code: 0 }, { code: 0 }]);
    expect(github.pulls).toHaveLength(1);
  });
});
