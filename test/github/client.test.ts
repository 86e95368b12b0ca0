import { afterEach, describe, expect, it } from "vitest";
import { listAl2023Releases } from "../../src/remote/github/projects";
import { connect } from "../../src/remote/github/client";
import { readRepository } from "../../src/remote/github/repository";
import { ownServer, parseRemote, publicServer, repositoryName } from "../../src/remote/github/settings";
import { drop, refuse, startGitHub, type FakeGitHub } from "../support/github";
import { reply, serve } from "../support/http-server";
import { tempRepo } from "../support/repo";

let github: FakeGitHub;
afterEach(() => github?.close());

const failure = (work: Promise<unknown>) =>
  work.then(
    () => expect.unreachable(),
    (error) => error.errors[0],
  );

describe("settings", () => {
  it.each([
    "https://github.com/acme/infra.git",
    "git@github.com:acme/infra.git",
    "ssh://git@ssh.github.com:443/acme/infra",
    "https://x:y@github.com/acme/infra/",
  ])("reads the remote %s", (url) =>
    expect(parseRemote(url)).toEqual({ host: "github.com", owner: "acme", repo: "infra" }),
  );

  it("falls back to the git remote, and will not send another host's token to github.com", () => {
    const repo = tempRepo();
    repo.git("remote", "add", "origin", "git@git.example.com:acme/infra.git");
    const surroundings = { root: repo.dir, env: { GITHUB_TOKEN: "secret" } };
    expect(repositoryName(surroundings)).toEqual({ owner: "acme", repo: "infra" });
    expect(() => ownServer(surroundings)).toThrow("GITHUB_API_URL is not set");
    expect(publicServer(surroundings).token).toBeUndefined();
  });

  it.each([
    [{}, "GITHUB_TOKEN is not set"],
    [{ GITHUB_TOKEN: "t" }, "which GitHub repository"],
    [{ GITHUB_TOKEN: "t", GITHUB_REPOSITORY: "infra" }, "GITHUB_REPOSITORY is not OWNER/REPO"],
    [{ GITHUB_TOKEN: "a\nb", GITHUB_REPOSITORY: "a/b" }, "GITHUB_TOKEN holds a space"],
    [{ GITHUB_TOKEN: "t", GITHUB_REPOSITORY: "a/b", GITHUB_API_URL: "example.com" }, "GITHUB_API_URL is not"],
  ])("names what is wrong with %j", (env, message) => expect(() => connect({ env })).toThrow(message));

  it("refuses a mirror for the token's own server", () => {
    expect(() => ownServer({ env: {}, mirrors: { "api.github.com": "http://127.0.0.1:1" } })).toThrow(
      "never sent to a mirror",
    );
  });
});

describe("requests", () => {
  async function read(answers: ReturnType<typeof refuse>[], env = {}) {
    github = await startGitHub();
    github.intercept(() => answers.shift());
    const waits: string[] = [];
    const client = connect({ env: { ...github.env, ...env }, second: 1, progress: (text) => waits.push(text) });
    return { ...(await readRepository(client)), waits };
  }
  const reset = (seconds: number) => ({
    "x-ratelimit-remaining": "0",
    "x-ratelimit-reset": String(Math.floor(Date.now() / 1000) + seconds),
  });

  it.each([
    ["a bare 429", () => refuse(429, "Too Many Requests", { "retry-after": "7" }), / 7 s/],
    [
      "a secondary limit",
      () => refuse(403, "You have exceeded a secondary rate limit.", { "retry-after": "9" }),
      / 9 s/,
    ],
    ["a secondary limit without a time", () => refuse(429, "You have exceeded a secondary rate limit."), / 60 s/],
    ["a 403 with only a time", () => refuse(403, "Slow down", { "retry-after": "8" }), / 8 s/],
    ["a used-up quota", () => refuse(403, "API rate limit exceeded", reset(300)), / (29|30)\d s/],
  ])("waits as long as %s asks", async (_name, answer, wait) => {
    expect(await read([answer()])).toMatchObject({ defaultBranch: "main", waits: [expect.stringMatching(wait)] });
    expect(github.exchanges).toHaveLength(2);
  });

  it("says when to come back instead of waiting an hour", async () => {
    expect((await failure(read([refuse(403, "API rate limit exceeded", reset(3600))]))).fix).toMatch(
      /again after \d{4}-/,
    );
    expect(github.exchanges).toHaveLength(1);
  });

  it("gives up on a limit that does not end", async () => {
    const answers = Array(20).fill(refuse(429, "Too Many Requests", { "retry-after": "1" }));
    expect((await failure(read(answers))).fix).toContain("rate limit");
    expect(github.exchanges).toHaveLength(4);
  });

  it("tries again after a server error and a broken connection", async () => {
    expect(await read([refuse(502, "Bad Gateway"), drop])).toMatchObject({ defaultBranch: "main" });
  });

  it("names a bad token without repeating it", async () => {
    const fault = await failure(read([], { GITHUB_TOKEN: "ghp_wrong" }));
    expect(fault.fix).toContain("GITHUB_TOKEN is wrong");
    expect(JSON.stringify(fault)).not.toContain("ghp_wrong");
  });

  it("keeps the token from a host that it is redirected to", async () => {
    const other = await serve(reply(404));
    await failure(read([reply(302, "", { location: other.url })]));
    await other.close();
    expect(other.requests.map(({ headers }) => headers.authorization)).toEqual([undefined]);
  });
});

describe("AMI releases", () => {
  async function list() {
    github = await startGitHub({ pageSize: 2 });
    github.tags.set("awslabs/amazon-eks-ami", ["v20260724", "nodeadm/v1", "v20261399", "v20260709", "v20260601"]);
    return () =>
      listAl2023Releases({ env: { GITHUB_TOKEN: "secret" }, mirrors: { "api.github.com": github.url }, second: 1 });
  }

  it("reads every page, dates each release by its name, and gives the mirror no token", async () => {
    const releases = await (await list())();
    expect(releases.map(({ version }) => version)).toEqual(["v20260724", "v20260709", "v20260601"]);
    expect(releases[0]!.created).toBe("2026-07-24T00:00:00Z");
    expect(github.requests.filter(({ headers }) => headers.authorization)).toEqual([]);
  });

  it("fails rather than return a part", async () => {
    const releases = await list();
    github.intercept(({ query }) => (query.get("page") === "2" ? refuse(500, "Server Error") : undefined));
    await expect(releases()).rejects.toThrow("could not list the AMI releases");
  });
});
