import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { mirrorFlags } from "../support/chart-server";
import { lacksRelease, openRelease, RELEASED_COMMITS } from "../support/released";
import { tempDir } from "../support/repo";
import { lacks, which } from "../support/tools";
import { useWorlds, WEB, WEB_BRANCH, type WorldOptions } from "./world";

describe.skipIf(lacks("helm", "kustomize", "docker-registry"))("bump --pr", () => {
  const startWorld = useWorlds();

  async function start(options?: WorldOptions) {
    const world = await startWorld(options);
    const summary = join(tempDir(), "summary.md");
    world.publish("1.0.1", { metadata: { sources: ["https://github.com/upstream/web"] } });
    const bump = (flags: string[] = [], env = {}) =>
      world.repo.cli(["bump", "--pr", ...flags, ...mirrorFlags(world.mirrors)], {
        env: { ...world.env, GITHUB_STEP_SUMMARY: summary, ...env },
      });
    return { ...world, bump, summary: () => readFileSync(summary, "utf8") };
  }
  const automerge = { rules: [{ match: "web", automerge: true }] };

  it("works on Enterprise Server, and fetches a newer base with the token", async () => {
    const { github, repo, push, bump, show, summary } = await start({
      enterprise: true,
      checks: "blocked",
      updates: automerge,
    });
    repo.git("remote", "set-url", "origin", `${github.url}/acme/infra.git`);
    push((clone) => clone.write({ "newer.md": "newer" }));
    const { code, json, stdout, stderr } = await bump(["--json"], { GITHUB_REPOSITORY: undefined });
    expect([code, stderr]).toEqual([0, ""]);
    const url = `${github.url}/acme/infra/pull/1`;
    expect(json().updates).toMatchObject([
      {
        name: "web",
        kind: "patch",
        branch: WEB_BRANCH,
        pullRequest: { number: 1, url, action: "created", autoMerge: true },
      },
    ]);
    expect(show(WEB_BRANCH, "newer.md")).toBe("newer");
    expect(summary()).toContain(`| [#1](${url}) | fix(helm): update chart web to 1.0.1 | created, merges itself |`);
    const notes = github.requests.filter(({ path }) => path.includes("upstream/web"));
    expect(notes.map(({ headers }) => headers.authorization)).toEqual([undefined]);
    expect(stdout + summary() + repo.read(".git/config")).not.toContain(github.settings.token);
  });

  it.each([
    ["with", {}],
    ["without", { GITHUB_TOKEN: undefined }],
  ])("prints the body and writes nothing in a dry run %s a token", async (_how, env) => {
    const { github, repo, bump } = await start({ updates: automerge });
    const { code, stdout } = await bump(["--dry-run"], env);
    expect(stdout).toMatch(
      /update chart web to 1\.0\.1\n {2}would be created[^]*\| `web` \| `1\.0\.0` \| `1\.0\.1` \|[^]*```diff/,
    );
    expect([code, github.takeWrites(), repo.git("status", "--porcelain")]).toEqual([0, [], ""]);
  });

  it.each([
    [{}, { GITHUB_TOKEN: "" }, "GITHUB_TOKEN is not set"],
    [{}, { GITHUB_REPOSITORY: "acme/other" }, "could not read the repository acme/other"],
    [{ permissions: { contents: "read", "pull-requests": "write" } }, {}, '"contents: write"'],
    [{ permissions: { contents: "write", "pull-requests": "read" } }, {}, '"pull-requests: write"'],
    [{ actionsMayOpenPulls: false }, {}, "Allow GitHub Actions to create and approve pull requests"],
    [{ files: { "gitops.yaml": "github: { branch: live }" } }, {}, 'has no branch "live"'],
  ])("names what is missing with %j %j", async (options, env, words) => {
    const { bump, summary } = await start(options);
    const { code, stderr } = await bump([], env);
    expect(code).toBe(2);
    for (const output of [stderr, summary()]) expect(output).toContain(words);
    expect(stderr).not.toMatch(/^\s+at /m);
  });

  for (const commit of RELEASED_COMMITS) {
    it.skipIf(lacksRelease(commit))(`knows the pull request that ${commit.slice(0, 7)} opened`, async () => {
      const updates = { rules: [{ match: "web", automerge: "patch" }] };
      const { github, repo, env, mirrors, publish, actions } = await start({ updates, checks: "blocked" });
      const release = await openRelease(commit);
      await release.cli(["bump", "--pr", ...mirrorFlags(mirrors)], { cwd: repo.dir, env });
      expect(github.pulls).toMatchObject([{ autoMerge: "squash" }]);
      github.takeWrites();
      expect([await actions(), github.takeWrites()]).toEqual([["web-1.x unchanged"], []]);
      publish("1.1.0");
      expect(await actions()).toEqual(["web-1.x updated"]);
      expect(github.pulls).toMatchObject([{ autoMerge: null }]);
    });
  }

  it("says which part it lacks without helm and kustomize, and does not merge", async () => {
    const { github, bump, show } = await start({ updates: automerge });
    const bin = join(tempDir(), "bin");
    mkdirSync(bin);
    symlinkSync(which("git")!, join(bin, "git"));
    expect((await bump([], { PATH: bin })).code).toBe(0);
    expect(github.open()).toMatchObject([
      { autoMerge: null, body: expect.stringMatching(/Not checked[^]*no default-values diff.*(helm|kustomize)/) },
    ]);
    expect(show(WEB_BRANCH, WEB)).toContain("1.0.1");
  });
});
