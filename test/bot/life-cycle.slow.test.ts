import { chmodSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, vi } from "vitest";
import { refuse } from "../support/github";
import { reply, serve } from "../support/http-server";
import { lacks } from "../support/tools";
import { actionsOf, AGENT, BROKEN, releaseFile, useWorlds, WEB, WEB_BRANCH, webFile } from "./world";

vi.mock(import("../../src/base/program"), async (original) =>
  (await import("./programs")).shareProgramRuns(await original()),
);

describe.skipIf(lacks("helm", "kustomize", "docker-registry"))("a pull request's life", () => {
  const startWorld = useWorlds();

  async function withPull(options?: Parameters<typeof startWorld>[0]) {
    const world = await startWorld(options);
    world.publish("1.1.0");
    expect(await world.actions()).toEqual(["web-1.x created"]);
    world.github.takeWrites();
    return { ...world, pull: world.github.pulls[0]! };
  }

  it("is opened, left as it is, moved to a newer version, and merged", async () => {
    const updates = { labels: ["dependencies"], reviewers: ["@reviewer", "acme/platform"] };
    const { github, registry, repo, publish, publishAgent, actions, show } = await startWorld({
      updates,
      agent: true,
      pageSize: 1,
    });
    expect(await actions()).toEqual([]);

    publish("1.1.0");
    await publishAgent("2.0.1");
    registry.override(/tags\/list/, reply(429, "", { "retry-after": "0" }), 2);
    expect(await actions()).toEqual(["agent-2.x created", "web-1.x created"]);
    expect(github.pulls).toMatchObject([
      {
        title: "fix(helm): update chart agent to 2.0.1",
        labels: ["dependencies"],
        reviewers: ["reviewer", "platform"],
      },
      { title: "feat(helm): update chart web to 1.1.0", draft: false, autoMerge: null, base: "main" },
    ]);
    expect(github.git(["diff", "--numstat", "main", WEB_BRANCH])).toBe(`1\t1\t${WEB}`);
    expect(github.pulls[0]!.body).toMatch(/^\+ +release: "?2\.0\.1/m);

    github.takeWrites();
    expect(await actions()).toEqual(["agent-2.x unchanged", "web-1.x unchanged"]);
    expect(github.takeWrites()).toEqual([]);

    github.pulls[1]!.labels = [];
    publish("1.2.0");
    expect(await actions()).toEqual(["agent-2.x unchanged", "web-1.x updated"]);
    expect(github.pulls[1]).toMatchObject({
      state: "open",
      title: "feat(helm): update chart web to 1.2.0",
      labels: [],
    });
    expect(github.git(["rev-list", "--count", `main..${WEB_BRANCH}`])).toBe("1");

    for (const pull of github.open()) github.merge(pull);
    github.takeWrites();
    expect(await actions()).toEqual([]);
    expect([github.takeWrites(), github.pulls.length]).toEqual([[], 2]);
    expect(show("main", WEB) + show("main", AGENT)).toMatch(/version: 1\.2\.0[^]*version: 2\.0\.1/);
    expect([repo.git("status", "--porcelain"), repo.git("rev-list", "--count", "--all")]).toEqual(["", "1"]);
  });

  it("edits the base's head, whatever the checkout holds", async () => {
    const { repo, publish, push, actions, show, github } = await startWorld();
    const head = push((clone) => clone.write({ [WEB]: `# newer\n${webFile()}` }));
    repo.write({ [WEB]: `# uncommitted\n${webFile()}` });
    publish("1.1.0");
    await actions();
    expect(github.git(["rev-parse", `${WEB_BRANCH}^`])).toBe(head);
    expect(show(WEB_BRANCH, WEB)).toBe(`# newer\n${webFile()}`.replace("1.0.0", "1.1.0").trim());
  });

  it("keeps a file's mode, byte-order mark and line ends, in a folder of a larger repository", async () => {
    const [path, text] = [`deploy/${WEB}`, `\uFEFF# é\n${webFile()}`.replaceAll("\n", "\r\n")];
    const { repo, publish, push, actions, github } = await startWorld({ files: { [path]: text } });
    push((clone) => chmodSync(join(clone.dir, path), 0o755));
    publish("1.1.0");
    await actions({ root: join(repo.dir, "deploy") });
    expect(github.clone(WEB_BRANCH).read(path)).toBe(text.replace("1.0.0", "1.1.0"));
    expect(github.git(["diff", "--raw", "main", WEB_BRANCH])).toMatch(/^:100755 100755 .*\tdeploy\/[^\n]*$/);
    expect(await actions()).toEqual(["web-1.x left-alone"]);
  });

  it("is rebuilt on a conflict or a ticked box, but not whenever the base moves", async () => {
    const { github, push, actions, show, pull } = await withPull();
    push((clone) => clone.write({ "notes.md": "unrelated" }));
    expect([await actions(), github.takeWrites()]).toEqual([["web-1.x unchanged"], []]);

    pull.body = pull.body.replace("- [ ]", "- [x]").replaceAll("\n", "\r\n");
    expect(await actions()).toEqual(["web-1.x rebased"]);
    expect([show(WEB_BRANCH, "notes.md"), pull.body.includes("[x]")]).toEqual(["unrelated", false]);

    push((clone) => clone.edit(WEB, "1.0.0", "1.0.0 # pinned"));
    expect(await actions()).toEqual(["web-1.x rebased"]);
    expect(show(WEB_BRANCH, WEB)).toContain("1.1.0 # pinned");
    expect([pull.state, github.mergeState(pull)]).toEqual(["open", "clean"]);
  });

  it.each(["added", "amended"])("is left alone once someone has %s a commit, even when obsolete", async (how) => {
    const { github, publish, push, actions } = await withPull();
    const clone = github.clone(WEB_BRANCH);
    clone.edit(WEB, "values: {}", "values: { greeting: hi }");
    clone.git("commit", "-qa", ...(how === "added" ? ["-m", "Adapt the values"] : ["--amend", "--no-edit"]));
    clone.git("push", "-qf");
    publish("1.2.0");
    expect(await actions()).toEqual(["web-1.x left-alone"]);
    push((clone) => clone.edit(WEB, "1.0.0", "1.2.0"));
    expect([await actions(), github.takeWrites()]).toEqual([["web-1.x left-alone"], []]);
  });

  it.each(["merge", "rebase"])('is still the bot\'s after a %s by "Update branch"', async (how) => {
    const { github, publish, push, actions, show } = await withPull();
    push((clone) => clone.write({ [WEB]: `# newer\n${webFile()}` }));
    const clone = github.clone(WEB_BRANCH);
    clone.git(how, "-q", "origin/main");
    clone.git("push", "-qf");
    expect([await actions(), github.takeWrites()]).toEqual([["web-1.x unchanged"], []]);
    publish("1.2.0");
    expect(await actions()).toEqual(["web-1.x updated"]);
    expect(show(WEB_BRANCH, WEB)).toMatch(/# newer[^]*1\.2\.0/);
  });

  it("is left alone after a merge of the base that also holds someone's edit", async () => {
    const { github, push, actions } = await withPull();
    push((clone) => clone.write({ "notes.md": "" }));
    push((clone) => {
      clone.git("merge", "-q", "--no-commit", "origin/main");
      clone.edit(WEB, "values: {}", "values: { greeting: hi }");
    }, WEB_BRANCH);
    expect([await actions(), github.takeWrites()]).toEqual([["web-1.x left-alone"], []]);
  });

  it("is left alone while its source cannot be read, and closed once a rule ignores it", async () => {
    const [source, release] = webFile().split("---\n") as [string, string];
    const SOURCE = "clusters/prod/source.yaml";
    const files = { [SOURCE]: source, [WEB]: release, "old.yaml": "{ never parsed" };
    const { github, push, actions } = await withPull({ files });
    for (const typed of [`${source}  x: {`, source.replace("HelmRepository", "HelmRepositry")]) {
      push((clone) => clone.write({ [SOURCE]: typed }));
      expect([await actions(), github.takeWrites()]).toEqual([["web-1.x left-alone"], []]);
    }
    push((clone) =>
      clone.write({ [SOURCE]: source, "gitops.yaml": "updates: { rules: [{ match: web, ignore: true }] }" }),
    );
    expect(await actions()).toEqual(["web-1.x closed"]);
  });

  it("keeps the member of its group whose file does not parse", async () => {
    const other = releaseFile("other", "1.0.0", { url: "https://charts.example.com" });
    const updates = { rules: [{ match: "*", group: "all" }] };
    const { github, charts, publish, push, actions } = await startWorld({ updates, files: { [AGENT]: other } });
    for (const version of ["1.0.0", "1.1.0"]) charts.publish({ name: "other", version });
    publish("1.1.0");
    await actions();
    github.takeWrites();
    push((clone) => clone.edit(AGENT, "url:", "url: {"));
    expect([await actions(), github.takeWrites()]).toEqual([["all left-alone"], []]);
  });

  it("is not opened for a pin that decides nothing", async () => {
    const { github, publish, run } = await startWorld({
      files: {
        "clusters/prod/kustomization.yaml": "resources: [agent.yaml]\n",
        [AGENT]: releaseFile("other", "1.0.0", { url: "https://charts.example.com" }),
      },
    });
    publish("1.1.0");
    const { updates } = await run({ only: ["web"] });
    expect([updates.filter(({ pullRequest }) => pullRequest.action !== "left-alone"), github.pulls]).toEqual([[], []]);
  });

  it("does not overwrite a commit that is pushed during the run", async () => {
    const { github, publish, push, actions } = await withPull();
    publish("1.2.0");
    let theirs;
    github.intercept(({ route }) => {
      if (route.endsWith("/git/trees")) theirs = push((clone) => clone.write({ "fix.md": "" }), WEB_BRANCH);
    });
    expect(await actions()).toEqual(["web-1.x left-alone"]);
    expect(github.branches().get(WEB_BRANCH)).toBe(theirs);
  });

  it("silences the version that was closed, and only that", async () => {
    const { github, publish, actions, pull } = await withPull();
    pull.state = "closed";
    expect([await actions(), github.takeWrites()]).toEqual([["web-1.x silenced"], []]);
    publish("1.2.0");
    expect(await actions()).toEqual(["web-1.x created"]);
    expect(github.open()).toMatchObject([{ number: 2, title: expect.stringContaining("1.2.0") }]);
  });

  it("is closed when obsolete, which silences nothing", async () => {
    const { github, push, actions } = await withPull();
    push((clone) => clone.edit(WEB, "1.0.0", "1.1.0"));
    expect(await actions()).toEqual(["web-1.x closed"]);
    expect([github.open(), [...github.branches().keys()]]).toEqual([[], ["main"]]);
    push((clone) => clone.edit(WEB, "1.1.0", "1.0.0"));
    expect(await actions()).toEqual(["web-1.x created"]);
  });

  it("survives a failing registry, a manifest that does not parse and --only, while others go on", async () => {
    const { github, charts, publishAgent, push, run, actions, pull } = await withPull({ agent: true });
    expect(await actions({ only: ["agent"] })).toEqual([]);
    await publishAgent("2.0.1");
    const restore = charts.override(/index/, reply(500));
    const report = await run();
    expect([actionsOf(report), report.errors.map(({ name }) => name)]).toEqual([["agent-2.x created"], ["web"]]);
    restore();
    push((clone) => clone.edit(WEB, "values: {}", "values: {"));
    expect(await actions()).toContain("web-1.x left-alone");
    expect([pull.state, github.branches().has(WEB_BRANCH)]).toEqual(["open", true]);
  });

  it("survives a slip that leaves valid YAML", async () => {
    const { push, actions } = await withPull();
    for (const [right, wrong] of [
      ["kind: HelmRelease", "kind: Helmrelease"],
      ["apiVersion: helm.toolkit", "apiversion: helm.toolkit"],
      ["helm.toolkit.fluxcd.io", "helm.toolkit.fluxcd.oi"],
      ["chart: web", "chrat: web"],
    ]) {
      push((clone) => clone.write({ [WEB]: webFile().replace(right, wrong) }));
      expect([wrong, await actions()]).toEqual([wrong, ["web-1.x left-alone"]]);
    }
    push((clone) => clone.write({ [WEB]: webFile().split("---")[0] }));
    expect(await actions()).toEqual(["web-1.x closed"]);
  });

  it("survives a Terraform file that does not parse", async () => {
    const module = 'module "vpc" {\n  source  = "acme/vpc/aws"\n  version = "1.0.0"\n}\n';
    const { mirrors, push, actions } = await startWorld({ files: { "main.tf": module } });
    const versions = [{ version: "1.0.0" }, { version: "1.1.0" }];
    const terraform = await serve(reply(200, { "modules.v1": "/v1/modules/", modules: [{ versions }] }));
    const options = { mirrors: { ...mirrors, "registry.terraform.io": terraform.url } };
    expect(await actions(options)).toEqual(["acme-vpc-aws-1.x created"]);
    push((clone) => clone.edit("main.tf", "{", "{{ ="));
    expect(await actions(options)).toEqual(["acme-vpc-aws-1.x left-alone"]);
    await terraform.close();
  });

  it("writes nothing from a partial list of pull requests", async () => {
    const { github, publish, run } = await withPull({ pageSize: 1 });
    github.addForkPull("feature");
    publish("1.2.0");
    github.intercept(({ query }) => (query.get("page") === "2" ? refuse(502, "Bad Gateway") : undefined));
    await expect(run()).rejects.toThrow("could not list the pull requests");
    expect(github.takeWrites()).toEqual([]);
  });

  it("takes no notice of a fork's branch of the same name", async () => {
    const { github, publish, actions } = await startWorld();
    github.addForkPull(WEB_BRANCH);
    publish("1.1.0");
    expect(await actions()).toEqual(["web-1.x created"]);
    expect(github.pulls[0]).toMatchObject({ title: WEB_BRANCH, state: "open" });
  });

  it("waits its turn under maxOpen, and offers a major apart", async () => {
    const { github, publish, actions, pull } = await withPull({ updates: { maxOpen: 1 } });
    publish("2.0.0");
    expect(await actions()).toEqual(["web-1.x unchanged", "web-2.x deferred"]);
    github.merge(pull);
    expect(await actions()).toEqual(["web-2.x created"]);
    expect(github.open()).toMatchObject([{ title: "feat(helm)!: update chart web to 2.0.0" }]);
  });

  it("is a draft for as long as check has a new error", async () => {
    const { publish, actions, pull } = await withPull();
    publish("1.2.0", BROKEN);
    await actions();
    expect(pull.draft).toBe(true);
    expect(pull.body).toMatch(/^> \[!CAUTION\][^]*render-failed.*a license key is required/);
    publish("1.2.1");
    await actions();
    expect(pull.draft).toBe(false);
  });

  it("stays a draft that a person made", async () => {
    const { publish, actions, pull } = await withPull();
    pull.draft = true;
    for (const version of ["1.2.0", "1.3.0"]) {
      publish(version);
      expect([await actions(), pull.draft]).toEqual([["web-1.x updated"], true]);
    }
  });

  it("opens all the same without drafts, or with a wrong reviewer", async () => {
    const { github, publish, run } = await startWorld({
      allowDrafts: false,
      updates: { reviewers: ["stranger", "reviewer"] },
    });
    publish("1.1.0", BROKEN);
    expect((await run()).warnings).toMatchObject([{ message: expect.stringContaining("stranger") }]);
    expect(github.pulls).toMatchObject([{ draft: false, reviewers: ["reviewer"] }]);
    github.takeWrites();
    await run();
    expect(github.takeWrites()).toEqual([]);
  });

  it("gains the release notes that an earlier run could not read", async () => {
    const { github, publish, actions } = await startWorld();
    publish("1.1.0", { metadata: { sources: ["https://github.com/upstream/web"] } });
    github.releases.set("upstream/web", [{ tag_name: "v1.1.0", body: "Faster start" }]);
    github.intercept(({ route }) => (route.endsWith("/releases") ? refuse(500, "Server Error") : undefined));
    expect([await actions(), await actions()]).toEqual([["web-1.x created"], ["web-1.x unchanged"]]);
    expect(github.pulls[0]!.body).toContain("could not be read");
    github.intercept();
    expect(await actions()).toEqual(["web-1.x updated"]);
    expect(github.pulls[0]!.body).toContain("> Faster start");
  });
});
