// Other git repositories and refs, served by the real git on loopback.
import { chmodSync, existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { commitTree, readText, workTree, type Tree } from "../../src/base/tree";
import { build } from "../../src/commands/build";
import { check } from "../../src/commands/check";
import { reviewChange, UNJUDGED } from "../../src/judge/review";
import { createGitRemotes, resolveSubmoduleUrl } from "../../src/remote/git";
import { openStep } from "../../src/repository/change/base";
import { found, lineOf, prod } from "../check/cluster";
import { answerGit } from "../support/git-server";
import { reply, serve, type Served } from "../support/http-server";
import { tempDir, tempRepo, type Files } from "../support/repo";
import { runOver } from "../support/runs";
import { lacks } from "../support/tools";
import { chartSpec, clusterIn, configMap, fluxKustomization, helmRelease, kustomization } from "./manifests";
import { localChartSpec, source, treeOf, withApps, yaml } from "./manifests";

const URL = "https://example.com/up/stream";
const OWN_URL = "ssh://git@example.com/acme/infra";

const upstream = tempRepo();
const commits: Record<string, string> = {};
let server: Served;
let mirrors: Record<string, string>;

beforeAll(async () => {
  symlinkSync("large.yaml", join(upstream.dir, "link.yaml"));
  for (const version of ["1.0.0", "1.1.0", "2.0.0"]) {
    upstream.write({
      "deploy/map.yaml": yaml(configMap("theirs", { version })),
      "chart/Chart.yaml": yaml({ apiVersion: "v2", name: "web", version }),
      "chart/templates/map.yaml": yaml(configMap("web", { version, size: "{{ .Values.size }}" })),
      "large.yaml": "size: large\n",
    });
    commits[version] = upstream.commit();
    if (version !== "2.0.0") upstream.git("tag", "-a", `v${version}`, "-m", version);
  }
  upstream.git("update-ref", "refs/pull/7/head", commits["1.0.0"]!);
  server = await serve(answerGit(upstream.dir));
  server.override(/^\/private\//, reply(401, "the server's own words", { "www-authenticate": "Basic" }));
  mirrors = { "example.com": server.url };
});
afterAll(() => server.close());

const openRemotes = (env: object = {}) => createGitRemotes({ mirrors, env: { ...process.env, ...env } });

describe("a git remote", () => {
  it("lists its tags", async () => {
    expect(await openRemotes().listTags(URL)).toEqual(["v1.0.0", "v1.1.0"]);
  });

  it("is read at the ref that Flux prefers, and never through a symlink", async () => {
    const remotes = openRemotes();
    const refs = [
      { branch: "main" },
      { branch: "main", tag: "v1.0.0" },
      { tag: "v1.0.0", semver: "1.x" },
      { semver: "1.x", name: "refs/pull/7/head" },
      { name: "refs/heads/main", commit: commits["1.1.0"] },
    ];
    const trees = await Promise.all(refs.map((ref) => remotes.readTree(URL, ref)));
    const versions = trees.map((tree) => /version: (.*)/.exec(readText(tree, "deploy/map.yaml") ?? "")?.[1]);
    expect(versions).toEqual(["2.0.0", "1.0.0", "1.1.0", "1.0.0", "1.1.0"]);
    expect(trees[0]?.paths()).not.toContain("link.yaml");
  });

  it("is not asked again for a commit in the cache, even from inside a git hook", async () => {
    const hooked = tempRepo();
    const env = { XDG_CACHE_HOME: tempDir(), GIT_DIR: join(hooked.dir, ".git") };
    await openRemotes(env).readTree(URL, { commit: commits["1.0.0"] });
    const asked = server.requests.length;
    expect((await openRemotes(env).readTree(URL, { commit: commits["1.0.0"] })).commit).toBe(commits["1.0.0"]);
    expect([server.requests.length, hooked.git("for-each-ref")]).toEqual([asked, ""]);
  });

  it.each([
    [URL, {}, "missing", "has no refs/heads/master"],
    [URL, { semver: ">=3" }, "missing", "no tag that matches"],
    [URL, { commit: "a".repeat(40) }, "missing", "no such commit"],
    [URL, { commit: "abc1234" }, "invalid", "full hash"],
    ["file:///srv/repository", {}, "invalid", "not a git URL"],
    ["git@example.com:up/stream", {}, "invalid", "not a git URL"],
    ["https://example.com\\up\\stream", {}, "invalid", "not a git URL"],
    [URL, { name: "refs/pull/\0" }, "invalid", "control character"],
  ])("at %s and %j is %s", async (url, ref, kind, message) => {
    await expect(openRemotes().readTree(url, ref)).rejects.toMatchObject({
      kind,
      message: expect.stringContaining(message),
    });
  });

  it("is not said to lack a commit that it only refuses to give by its hash", async () => {
    const setting = { GIT_CONFIG_COUNT: "1", GIT_CONFIG_KEY_0: "protocol.version", GIT_CONFIG_VALUE_0: "0" };
    const remotes = openRemotes({ ...setting, XDG_CACHE_HOME: tempDir() });
    await expect(remotes.readTree(URL, { commit: commits["1.1.0"] })).rejects.toMatchObject({ kind: "unreachable" });
  });

  it("gives a login to its own host only, and to no message", async () => {
    const folder = tempRepo({ ask: '#!/bin/sh\ntouch "$0ed"\n' });
    chmodSync(join(folder.dir, "ask"), 0o755);
    const header = {
      GIT_CONFIG_COUNT: "2",
      GIT_CONFIG_KEY_0: "http.extraHeader",
      GIT_CONFIG_VALUE_0: "x-key: hunter2",
      GIT_CONFIG_KEY_1: "credential.helper",
      GIT_CONFIG_VALUE_1: '!f() { test "$GITHUB_TOKEN" && printf "username=ci\\npassword=%s\\n" "$GITHUB_TOKEN"; }; f',
    };
    const remotes = openRemotes({ ...header, GITHUB_TOKEN: "hunter2", GIT_ASKPASS: join(folder.dir, "ask") });
    const readLogins = async (url: string) => {
      const start = server.requests.length;
      const error = await remotes.listTags(url).catch((caught) => caught);
      expect(error).toMatchObject({ kind: "denied" });
      expect(`${error.message} ${error.fix}`).not.toMatch(/hunter2|own words/);
      return server.requests.slice(start).flatMap(({ headers }) => headers.authorization ?? headers["x-key"] ?? []);
    };
    expect(await readLogins("https://ci:hunter2@example.com/private/a")).toEqual([]);
    expect(await readLogins(`http://ci:hunter2@${server.host}/private/b`)).toEqual([`Basic ${btoa("ci:hunter2")}`]);
    expect(existsSync(join(folder.dir, "asked"))).toBe(false);
  });

  it.each([
    ["../base.git", "https://example.com/up/base.git"],
    ["git@example.com:up/base.git", "ssh://git@example.com/up/base.git"],
    [OWN_URL, OWN_URL],
  ])("has its submodule %s at %s", (written, url) => {
    expect(resolveSubmoduleUrl(written, URL)).toBe(url);
  });
});

describe.skipIf(lacks("helm", "kustomize"))("a source in git", () => {
  const sourceRef = { kind: "GitRepository", name: "up", namespace: "flux-system" };
  const up = (ref: object, more: object = {}) => source("GitRepository", "up", { url: URL, ref, ...more });
  const theirs = fluxKustomization("theirs", "./deploy", { sourceRef });
  const web = helmRelease("web", chartSpec("./chart", undefined, { sourceRef, valuesFiles: ["large.yaml"] }));
  /** Each object has a file of its own, so that a comparison must find out which it needs. */
  const using = (...objects: object[]): Files =>
    withApps(Object.fromEntries(objects.map((object, index) => [`apps/${index}.yaml`, yaml(object)])));
  const runIn = (files: Files, offline = false) => runOver(treeOf(files), { mirrors, offline });

  it("shows what a new tag does to its Kustomization and its chart", async () => {
    const at = (tag: string) => runIn(using(up({ tag }), theirs, web));
    const { clusters, releases, complete } = await reviewChange(at("v1.0.0"), at("v1.1.0"));
    expect(clusters[0]?.objects.map(({ id }) => id)).toEqual(["ConfigMap/apps/theirs", "GitRepository/flux-system/up"]);
    expect(releases).toMatchObject([
      { from: "1.0.0", to: "1.1.0", objects: [{ after: { data: { version: "1.1.0", size: "large" } } }] },
    ]);
    expect(complete).toBe(true);
  });

  it("is read at its own ref when it is this repository, and from the files at the root's ref", async () => {
    const files = (ref: object) => ({
      ...using(up(ref, { url: "https://example.com/acme/infra.git" }), theirs),
      "deploy/map.yaml": yaml(configMap("theirs", { version: "here" })),
    });
    const read = async (ref: object) => (await clusterIn(files(ref), { mirrors })).objects.at(-1);
    expect(await read({ tag: "v1.0.0" })).toMatchObject({
      file: "example.com/acme/infra//deploy/map.yaml",
      value: { data: { version: "1.0.0" } },
    });
    expect(await read({ name: "refs/heads/master" })).toMatchObject({ value: { data: { version: "here" } } });
  });

  it("is named as not read offline, or when only the cluster has its login", async () => {
    const asked = server.requests.length;
    const offline = await build(runIn(using(up({ tag: "v1.0.0" }), theirs, web), true));
    expect(server.requests).toHaveLength(asked);
    const closed = up({}, { url: "https://example.com/private/c", secretRef: { name: "login" } });
    const checked = await check(runIn(using(closed, theirs, web)));
    expect(checked.findings).toEqual([]);
    for (const { complete, skipped } of [offline, checked]) {
      const names = skipped.flatMap(({ code, name }) => (code === "git-unread" ? name : []));
      expect([complete, names.sort()]).toEqual([false, ["HelmRelease/apps/web", "Kustomization/flux-system/theirs"]]);
    }
  });

  it("is an error without its ref or its path", async () => {
    const files = using(up({ tag: "v9" }), theirs);
    const result = await check(runIn(files));
    expect([found(result), lineOf(files, result.findings[0]!)]).toEqual([["error source-missing"], "name: up"]);
    const gone = fluxKustomization("theirs", "./gone", { sourceRef });
    expect(found(await check(runIn(using(up({ tag: "v1.0.0" }), gone))))).toEqual(["error path-missing"]);
  });

  const rootWith = (spec: object): Files => ({
    "clusters/prod/flux-system/gotk-sync.yaml": yaml(
      source("GitRepository", "flux-system", { url: OWN_URL, ...spec }),
      fluxKustomization("flux-system", "./clusters/prod"),
    ),
  });

  it("gets the files of one that it includes, and follows that one's tag", async () => {
    const at = (tag: string) => ({
      ...withApps({ "apps/kustomization.yaml": kustomization({ resources: ["../vendor"] }) }),
      ...rootWith({ include: [{ repository: { name: "up" }, fromPath: "deploy", toPath: "vendor/up" }] }),
      "vendor/kustomization.yaml": kustomization({ resources: ["up/map.yaml"] }),
      "clusters/prod/up.yaml": yaml(up({ tag })),
    });
    const { clusters } = await reviewChange(runIn(at("v1.0.0")), runIn(at("v1.1.0")));
    expect(clusters[0]?.objects[0]).toMatchObject({ after: { data: { version: "1.1.0" } } });
    const offline = await check(runIn(at("v1.0.0"), true));
    expect([found(offline), offline.skipped[0]?.code]).toEqual([[], "git-unread"]);
  });

  describe("leaves a comparison incomplete", () => {
    const listUnread = async (before: Tree, after: Tree) => {
      const [old, now] = [before, after].map((tree) => runOver(tree, { offline: true }));
      const { skipped, complete } = await reviewChange(old, now, { judged: UNJUDGED });
      expect(complete).toBe(false);
      return skipped.map(({ name }) => name);
    };
    const withSubmodule = (files: Files, version: string): Tree => ({
      ...treeOf({ ...files, ".gitmodules": '[submodule "vendor"]\n\tpath = vendor\n\turl = ../stream.git\n' }),
      findSubmoduleCommit: () => commits[version],
    });
    const moveSubmodule = (files: Files) => listUnread(withSubmodule(files, "1.0.0"), withSubmodule(files, "1.1.0"));

    it("when a submodule moves that no source reads", async () => {
      expect(await moveSubmodule(rootWith({}))).toEqual(["vendor"]);
    });

    it("when a submodule moves that holds a chart and cannot be fetched", async () => {
      const release = { "clusters/prod/web.yaml": yaml(helmRelease("web", localChartSpec("./vendor/chart"))) };
      const unread = await moveSubmodule({ ...rootWith({ recurseSubmodules: true }), ...release });
      expect(unread).toEqual(["prod: HelmRelease/apps/web"]);
    });

    const postBuild = { substituteFrom: [{ kind: "ConfigMap", name: "settings" }] };
    const unreadWith = (size: string, files: Files = {}) =>
      treeOf({
        ...rootWith({}),
        "clusters/prod/up.yaml": yaml(
          up({ tag: "v1.0.0" }),
          fluxKustomization("theirs", ".", { sourceRef, postBuild }),
        ),
        "clusters/prod/settings.yaml": yaml(configMap("settings", { size }, "flux-system")),
        ...files,
      });

    it("when the variables of an unread Kustomization change", async () => {
      expect(await listUnread(unreadWith("s"), unreadWith("l"))).toEqual(["prod: Kustomization/flux-system/theirs"]);
    });

    it("when a generator's input changes that an unread part may lead to", async () => {
      const at = (text: string) =>
        unreadWith("s", {
          "apps/kustomization.yaml": kustomization({
            configMapGenerator: [{ name: "a", envs: [".env"], files: ["board.json"] }],
          }),
          "apps/.env": `A=${text}\n`,
          "apps/board.json": `["${text}"]`,
          "apps/notes.txt": text,
        });
      const unread = await listUnread(at("a"), at("b"));
      expect(unread).toEqual(["apps/.env", "apps/board.json", "prod: Kustomization/flux-system/theirs"]);
    });
  });

  it("has a submodule's files only with recurseSubmodules, at the commit that is recorded", async () => {
    const repo = tempRepo({
      ...prod([], rootWith({ recurseSubmodules: true })),
      "clusters/prod/kustomization.yaml": kustomization({
        resources: ["flux-system/gotk-sync.yaml", "objects.yaml", "../../vendor/deploy/map.yaml"],
      }),
      ".gitmodules": '[submodule "vendor"]\n\tpath = vendor\n\turl = ../stream.git\n',
    });
    const record = (version: string) =>
      repo.git("update-index", "--add", "--cacheinfo", `160000,${commits[version]},vendor`);
    repo.git("add", "-A");
    record("1.0.0");
    repo.git("commit", "-qm", "Add a submodule");
    record("1.1.0");
    expect(commitTree(repo.dir, "HEAD").findSubmoduleCommit?.("vendor")).toBe(commits["1.0.0"]);
    repo.write({ "vendor/deploy/map.yaml": yaml(configMap("theirs", { version: "on disk" })) });
    const start = () => runOver(workTree(repo.dir), { root: repo.dir, mirrors });
    expect(await reviewChange(...openStep(start(), "HEAD"))).toMatchObject({
      clusters: [{ objects: [{ before: { data: { version: "1.0.0" } }, after: { data: { version: "1.1.0" } } }] }],
      complete: true,
    });
    repo.write(rootWith({}));
    expect((await check(start())).findings).toMatchObject([
      { rule: "path-missing", fix: expect.stringContaining("recurseSubmodules") },
    ]);
  });
});
