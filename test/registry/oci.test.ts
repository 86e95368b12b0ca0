import { chmodSync, readFileSync } from "node:fs";
import { text } from "node:stream/consumers";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { bearerChallenge } from "../../src/remote/registry/oci-auth";
import { packChart, versionsOf } from "../support/chart-archive";
import { reply, serve, type Handler } from "../support/http-server";
import { startRegistry, type TestRegistry } from "../support/registry-server";
import { must } from "../support/run";
import { lacks } from "../support/tools";
import { basic, during, numbers, user } from "./fixtures";

const VERSIONS = ["1.0.0", "1.1.0+b1", "1.2.0", "1.3.0", "1.4.0"];
const chartAt = ({ host }: { host: string }, name = "app") => ({ repository: `oci://${host}/team`, name });
const dockerLogin = (host: string, login: string) => JSON.stringify({ auths: { [host]: { auth: btoa(login) } } });

describe.skipIf(lacks("docker-registry"))("a real registry, with pages and tokens", () => {
  let server: TestRegistry;
  const digests: string[] = [];
  const fields = {
    created: "2024-05-06T07:08:09Z",
    metadata: { kubeVersion: ">=1.30.0-0", sources: ["https://example.com/app"] },
  };
  const asked = (pattern: RegExp) => server.requests.filter(({ path }) => pattern.test(path)).length;
  beforeAll(async () => {
    server = await startRegistry({ pageSize: 2, tokens: true });
    for (const chart of versionsOf("app", VERSIONS, fields)) digests.push(await server.push("team", chart));
  });
  afterAll(() => server.close());

  it("follows every page, with one token for parallel requests and a new one when it expires", async () => {
    const [registry, chart, before] = [user().run(), chartAt(server), asked(/token/)];
    const [versions] = await Promise.all([registry.versions(chart), registry.digest(chart, "1.0.0")]);
    expect([numbers(versions), asked(/token/) - before]).toEqual([VERSIONS, 1]);
    server.expireTokens();
    expect(await registry.digest(chart, "1.2.0")).toBe(digests[2]);
    expect(asked(/token/) - before).toBe(2);
  });

  it("gives no list at all when a later page fails", async () => {
    const mend = server.override(/last=1\.3/, reply(500));
    await expect(user().run().versions(chartAt(server))).rejects.toThrow("answered 500");
    mend();
  });

  it("reads a version's facts, and its archive by tag or digest from one download", async () => {
    const [{ run }, chart] = [user(), chartAt(server)];
    expect(await run().metadata(chart, "1.1.0+b1")).toMatchObject({ created: fields.created, ...fields.metadata });
    const before = asked(/blobs/);
    const { path } = await run().archive(chart, "1.1.0+b1");
    expect((await run().archive(chart, digests[1])).path).toBe(path);
    expect([readFileSync(path), asked(/blobs/) - before]).toEqual([
      packChart({ name: "app", version: "1.1.0+b1", ...fields }),
      1,
    ]);
  });

  it.each([
    [/blobs/, reply(200, "other bytes"), "archive of oci://"],
    [/manifests/, reply(200, "{}", { "docker-content-digest": `sha256:${"0".repeat(64)}` }), "wrong digest"],
    [/manifests/, reply(200, "<html>"), "did not answer with JSON"],
    [/manifests/, reply(200, { layers: [{ digest: "sha256:../../x" }] }), "gives no digest"],
    [/manifests/, reply(404), "1.0.0 was not found"],
  ])("refuses a bad answer for %s, and leaves the cache usable", async (pattern, answer, message) => {
    const me = user();
    server.override(pattern, answer, 1);
    await expect(me.run().archive(chartAt(server), "1.0.0")).rejects.toThrow(message);
    expect(me.cached("charts")).toEqual([]);
    await me.run().archive(chartAt(server), "1.0.0");
    expect(me.cached("charts")).toHaveLength(1);
  });

  it("gives its token to no blob store that it redirects to", async () => {
    const store = await during(serve(reply(200, packChart({ name: "app", version: "1.0.0", ...fields }))));
    server.override(/blobs/, reply(307, "", { location: `${store.url}/blob` }), 1);
    await user().run().archive(chartAt(server), "1.0.0");
    expect(store.requests.map(({ headers }) => headers.authorization)).toEqual([undefined]);
  });

  it.skipIf(lacks("helm"))("reads what helm pushes", async () => {
    const [open, me] = [await during(startRegistry()), user()];
    const helm = (...args: string[]) => must("helm", args, { cwd: me.dir, env: me.env });
    await helm("create", "real");
    await helm("package", "real", "--version", "1.2.3+b4");
    await helm("push", "real-1.2.3+b4.tgz", `oci://${open.host}/team`, "--plain-http");
    const [registry, chart] = [me.run(), chartAt(open, "real")];
    expect(await registry.versions(chart)).toEqual([{ version: "1.2.3+b4", tag: "1.2.3_b4" }]);
    expect((await registry.metadata(chart, "1.2.3+b4")).created).toMatch(/^20/);
    expect(readFileSync((await registry.archive(chart, "1.2.3+b4")).path)).toEqual(
      readFileSync(`${me.dir}/real-1.2.3+b4.tgz`),
    );
  });
});

describe("challenges", () => {
  /** Lists one tag for the token `good`, which `issue` may hand out. */
  async function guarded(issue: Handler, realm = "/token") {
    return during(
      serve((request, response) => {
        if (request.url!.startsWith("/token")) return issue(request, response);
        const challenge = { "www-authenticate": `Bearer realm="${realm}",service="s"` };
        const known = request.headers.authorization === "Bearer good";
        return (known ? reply(200, { tags: ["1.0.0"] }) : reply(401, "", challenge))(request, response);
      }),
    );
  }
  const onlyFor =
    (authorization?: string): Handler =>
    (request, response) =>
      (request.headers.authorization === authorization ? reply(200, { access_token: "good" }) : reply(401))(
        request,
        response,
      );
  const listsFor = async (me: ReturnType<typeof user>, server: { host: string }) =>
    expect(numbers(await me.run().versions(chartAt(server)))).toEqual(["1.0.0"]);

  it.each([".docker/config.json", "helm/registry/config.json"])("logs in with %s", async (file) => {
    const server = await guarded(onlyFor(basic("me:a:b")));
    await listsFor(user({ [file]: dockerLogin(server.host, "me:a:b") }), server);
    expect(server.requests[1].path).toBe("/token?service=s&scope=repository%3Ateam%2Fapp%3Apull");
  });

  it("asks a credential helper", async () => {
    const server = await guarded(onlyFor(basic(`me:for-127.0.0.1`)));
    const me = user({
      ".docker/config.json": JSON.stringify({ credHelpers: { [server.host]: "test" } }),
      "docker-credential-test": `#!/bin/sh\nread host\necho "{\\"Username\\": \\"me\\", \\"Secret\\": \\"for-\${host%:*}\\"}"\n`,
    });
    chmodSync(`${me.dir}/docker-credential-test`, 0o755);
    Object.assign(me.env, { PATH: me.dir });
    await listsFor(me, server);
  });

  it("trades an identity token", async () => {
    const server = await guarded(async (request, response) => {
      const given = new URLSearchParams(await text(request)).get("refresh_token");
      reply(200, { token: given === "identity" ? "good" : "bad" })(request, response);
    });
    await listsFor(
      user({ ".docker/config.json": JSON.stringify({ auths: { [server.host]: { identitytoken: "identity" } } }) }),
      server,
    );
  });

  it("answers a Basic challenge", async () => {
    const server = await during(serve(reply(200, { tags: ["1.0.0"] })));
    server.override(/tags/, reply(401, "", { "www-authenticate": 'Basic realm="r"' }), 1);
    await listsFor(user({ ".docker/config.json": dockerLogin(server.host, "me:pw") }), server);
    expect(server.requests.map(({ headers }) => headers.authorization)).toEqual([undefined, basic("me:pw")]);
  });

  it("reads a public chart when the stored login has expired", async () => {
    const server = await guarded(onlyFor(undefined));
    await listsFor(user({ ".docker/config.json": dockerLogin(server.host, "me:expired") }), server);
  });

  /** Like ECR Public, it gives a token for any login, and refuses that token only when it is used. */
  async function refusingLate(anonymous: Handler) {
    const issue: Handler = (request, response) =>
      (request.headers.authorization ? reply(200, { token: "expired" }) : anonymous)(request, response);
    const server = await during(
      serve((request, response) => {
        if (request.url!.startsWith("/token")) return issue(request, response);
        const { authorization } = request.headers;
        if (!authorization) return reply(401, "", { "www-authenticate": 'Bearer realm="/token"' })(request, response);
        return (authorization === "Bearer good" ? reply(200, {}) : reply(403))(request, response);
      }),
    );
    return { server, registry: user({ ".docker/config.json": dockerLogin(server.host, "AWS:old") }).run() };
  }

  it("goes on anonymously when the registry refuses the token of an expired login", async () => {
    const { server, registry } = await refusingLate(reply(200, { token: "good" }));
    for (const tag of ["1.0.0", "1.1.0"]) expect(await registry.digest(chartAt(server), tag)).toMatch(/^sha256:/);
    expect(server.requests.map(({ status }) => status)).toEqual([401, 200, 403, 200, 200, 200]);
  });

  it.each([
    [reply(200, { token: "useless" }), [401, 200, 403, 200, 403]],
    [reply(401), [401, 200, 403, 401]],
  ])("tries that once, and then calls a private chart denied", async (anonymous, statuses) => {
    const { server, registry } = await refusingLate(anonymous);
    await expect(registry.digest(chartAt(server), "1.0.0")).rejects.toMatchObject({ kind: "denied" });
    expect(server.requests.map(({ status }) => status)).toEqual(statuses);
  });

  it.each([
    reply(403),
    reply(401, "", { "www-authenticate": 'Basic realm="r"' }),
    reply(401, "", { "www-authenticate": "Bearer" }),
  ])("calls any refusal denied when there is no login", async (refusal) => {
    const server = await during(serve(refusal));
    await expect(user().run().archive(chartAt(server), "1.0.0")).rejects.toMatchObject({ kind: "denied" });
  });

  it("gives a registry's login to no token service elsewhere", async () => {
    const issuer = await during(serve(reply(200, { token: "good" })));
    const server = await guarded(reply(404), `${issuer.url}/token`);
    await listsFor(user({ ".docker/config.json": dockerLogin(server.host, "me:secret") }), server);
    expect(issuer.requests.map(({ headers }) => headers.authorization)).toEqual([undefined]);
  });

  it.each([reply(401), reply(200, { token: "useless" })])(
    "says how to log in, and does not ask for ever",
    async (issue) => {
      const server = await guarded(issue);
      await expect(user().run().versions(chartAt(server))).rejects.toMatchObject({
        kind: "denied",
        fix: expect.stringContaining(`helm registry login ${server.host}`),
      });
      expect(server.requests.length).toBeLessThanOrEqual(3);
    },
  );

  it("reads quoted commas, and Bearer among other schemes", () => {
    const header = 'Basic realm="no", Bearer realm="https://a/t",scope="repository:x:pull,push", Other realm="no"';
    expect(Object.fromEntries(bearerChallenge(header)!)).toEqual({
      realm: "https://a/t",
      scope: "repository:x:pull,push",
    });
  });
});

describe("tag lists", () => {
  it("keeps later pages behind a mirror that has a path", async () => {
    const server = await during(
      serve(reply(200, { tags: ["1.0.0"] }, { link: '</v2/team/app/tags/list?last=1>; rel="next"' })),
    );
    server.override(/^\/cache\/.*last=1/, reply(200, { tags: ["2.0.0"] }));
    const registry = user().run({ mirrors: { "oci.example.com": `${server.url}/cache` } });
    expect(numbers(await registry.versions(chartAt({ host: "oci.example.com" })))).toEqual(["1.0.0", "2.0.0"]);
  });

  it.each([
    ["Artifactory", "/v2/app/tags/list"],
    ["Nexus", "/repository/proxy/v2/team/app/tags/list"],
  ])("finds the next page although %s links to the wrong path", async (_name, path) => {
    const server = await during(serve(reply(404)));
    server.override(
      /^\/v2\/team\/app\/.*n=1000$/,
      reply(200, { tags: ["1.0.0"] }, { link: `<${path}?last=1>; rel="next"` }),
    );
    server.override(/^\/v2\/team\/app\/.*last=1$/, reply(200, { tags: ["2.0.0"] }));
    expect(numbers(await user().run().versions(chartAt(server)))).toEqual(["1.0.0", "2.0.0"]);
  });

  it("asks for later pages where a redirect led", async () => {
    const second = await during(
      serve(reply(200, { tags: ["1.0.0"] }, { link: '</v2/b/tags/list?last=1>; rel="next"' })),
    );
    second.override(/^\/v2\/b\/.*last=1/, reply(200, { tags: ["2.0.0"] }));
    const first = await during(serve(reply(307, "", { location: `${second.url}/v2/b/tags/list` })));
    expect(numbers(await user().run().versions(chartAt(first)))).toEqual(["1.0.0", "2.0.0"]);
  });

  it("refuses an answer that is no tag list, and an address with a tag", async () => {
    const server = await during(serve(reply(200, { errors: [] })));
    await expect(user().run().versions(chartAt(server))).rejects.toThrow("is not a tag list");
    await expect(user().run().versions(chartAt(server, "app:1.0.0"))).rejects.toThrow("is not an OCI address");
  });
});
