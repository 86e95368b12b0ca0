import { execFileSync } from "node:child_process";
import { connect } from "node:net";
import { gzipSync } from "node:zlib";
import { describe, expect, it } from "vitest";
import { createFetch } from "../../src/remote/http/fetch";
import { proxyFor } from "../../src/remote/http/proxy";
import { startChartServer } from "../support/chart-server";
import { freePort, hang, reply, serve, type Handler } from "../support/http-server";
import { unavailable, which } from "../support/tools";
import { basic, during, numbers, user } from "./fixtures";

const INDEX = "entries:\n  app:\n  - version: 1.0.0\n";
const lookUp = async (repository: string, me = user()) => numbers(await me.run().versions({ repository, name: "app" }));
const answering = () => during(serve(reply(200, INDEX)));

describe("retries", () => {
  it("waits as long as Retry-After asks", async () => {
    const server = await answering();
    server.override(/./, reply(429, "", { "retry-after": "1" }), 1);
    expect(await lookUp(server.url)).toEqual(["1.0.0"]);
    expect(server.requests[1].time - server.requests[0].time).toBeGreaterThanOrEqual(1000);
  });

  it("gets many lookups through a registry that takes one at a time", async () => {
    let busy = false;
    const server = await during(
      serve((request, response) => {
        if (busy) return reply(429, "", { "retry-after": "0.05" })(request, response);
        busy = true;
        setTimeout(() => ((busy = false), reply(200, INDEX)(request, response)), 40);
      }),
    );
    const registry = user().run();
    const lookups = Array.from({ length: 20 }, (_, n) =>
      registry.versions({ repository: `${server.url}/${n}`, name: "app" }),
    );
    expect((await Promise.all(lookups)).flat()).toHaveLength(20);
    expect(server.requests.some(({ status }) => status === 429)).toBe(true);
  });

  it.each([
    ["a rate limit", reply(429), 7, "answered 429"],
    ["a wait of an hour", reply(429, "", { "retry-after": "3600" }), 1, "past the limit of 60 s"],
    ["a server fault", reply(503), 3, "answered 503"],
    ["a 404", reply(404), 1, "was not found"],
    ["a redirect loop", reply(302, "", { location: "/again" }), 11, "redirects more than the limit"],
    ["a redirect to a file", reply(302, "", { location: "file:///index.yaml" }), 1, "not an http:// or https:// URL"],
  ])("gives up on %s", async (_name, answer, tries, message) => {
    const server = await during(serve(answer));
    await expect(lookUp(server.url)).rejects.toThrow(message);
    expect(server.requests).toHaveLength(tries);
  });

  const partly: Handler = (_request, response) => void response.writeHead(200).write(INDEX);

  it("never takes an answer that broke off for the whole", async () => {
    const server = await during(serve(reply(200, `${INDEX}  - version: 2.0.0\n`)));
    server.override(/./, (_request, response) => response.writeHead(200).write(INDEX, () => response.destroy()), 1);
    expect(await lookUp(server.url)).toEqual(["1.0.0", "2.0.0"]);
  });

  it.each([hang, partly])("times out on a server that falls silent", async (handler) => {
    const server = await during(serve(handler));
    await expect(lookUp(server.url, user({}, { GITOPS_INIT_TIMEOUT: "0.1" }))).rejects.toThrow("timed out after 0.1 s");
  });

  it("gives up on a server that sends a byte now and then", async () => {
    const server = await during(
      serve((_request, response) => {
        const timer = setInterval(() => response.write("#"), 10);
        response.on("close", () => clearInterval(timer));
      }),
    );
    await expect(lookUp(server.url, user({}, { GITOPS_INIT_TIMEOUT: "0.02" }))).rejects.toThrow("timed out");
  });

  it("takes a 304 that states the length of the whole", async () => {
    const [server, me] = [await during(serve(reply(200, INDEX, { etag: '"1"' }))), user()];
    await lookUp(server.url, me);
    server.override(/./, reply(304, INDEX));
    expect(await lookUp(server.url, me)).toEqual(["1.0.0"]);
  });

  it("names a refused connection", async () => {
    await expect(lookUp(`http://127.0.0.1:${await freePort()}`)).rejects.toThrow("the connection was refused");
  });

  it("reads a compressed index", async () => {
    const server = await during(serve(reply(200, gzipSync(INDEX), { "content-encoding": "gzip" })));
    expect(await lookUp(server.url)).toEqual(["1.0.0"]);
  });
});

describe("proxies", () => {
  it("forwards plain HTTP, with the proxy's login", async () => {
    const proxy = await answering();
    await lookUp("http://charts.test/stable", user({}, { http_proxy: `http://me:pw@${proxy.host}` }));
    expect(proxy.requests).toMatchObject([
      { path: "http://charts.test/stable/index.yaml", headers: { "proxy-authorization": basic("me:pw") } },
    ]);
  });

  it("says where the proxy's login goes when it asks for one", async () => {
    const proxy = await during(serve(reply(407, "Log in")));
    proxy.server.on("connect", (_request, socket) => socket.end("HTTP/1.1 407 Log in\r\n\r\n"));
    const me = user({}, { HTTP_PROXY: proxy.url, HTTPS_PROXY: proxy.url });
    for (const url of ["http://charts.test", "https://charts.test"]) {
      await expect(lookUp(url, me)).rejects.toMatchObject({ fix: expect.stringContaining("user and password") });
    }
  });

  it.each([
    ["https://a.example.com", "", true],
    ["https://a.example.com", "other.com, .example.com", false],
    ["https://notexample.com", "example.com", true],
    ["https://example.com", "example.com:443", false],
    ["https://example.com:8443", "example.com:443", true],
    ["https://10.1.2.3", "10.0.0.0/8", false],
    ["https://example.com", "*", false],
    ["https://127.0.0.1:5000", "", false],
  ])("for %s with NO_PROXY=%j, chooses the proxy: %s", (url, NO_PROXY, proxied) => {
    expect(proxyFor(new URL(url), { HTTPS_PROXY: "proxy.test:3128", NO_PROXY })?.host).toBe(
      proxied ? "proxy.test:3128" : undefined,
    );
  });
});

describe.skipIf(unavailable("openssl", which("openssl") !== undefined))("TLS", () => {
  async function secured() {
    const me = user();
    const subject = ["-subj", "/CN=charts.test", "-addext", "subjectAltName=DNS:charts.test,IP:127.0.0.1"];
    const args = [
      "req",
      "-x509",
      "-newkey",
      "rsa:2048",
      "-nodes",
      "-keyout",
      "key.pem",
      "-out",
      "cert.pem",
      ...subject,
    ];
    execFileSync("openssl", args, { cwd: me.dir, stdio: "pipe" });
    const server = await during(serve(reply(200, INDEX), { key: me.read("key.pem"), cert: me.read("cert.pem") }));
    const trust = (url: string) =>
      me.write({ "helm/repositories.yaml": `repositories:\n- { url: "${url}", caFile: "${me.dir}/cert.pem" }\n` });
    return { me, server, trust };
  }

  it("refuses an unknown authority until Helm's settings name it", async () => {
    const { me, server, trust } = await secured();
    await expect(lookUp(server.url, me)).rejects.toMatchObject({ fix: expect.stringContaining("NODE_EXTRA_CA_CERTS") });
    trust(server.url);
    expect(await lookUp(server.url, me)).toEqual(["1.0.0"]);
  });

  it("tunnels through HTTPS_PROXY, whose login the server never sees", async () => {
    const { me, server, trust } = await secured();
    const proxy = await during(serve(reply(405)));
    const tunnels = [];
    proxy.server.on("connect", ({ url, headers }, socket) => {
      tunnels.push([url, headers["proxy-authorization"]]);
      socket.write("HTTP/1.1 200 OK\r\n\r\n");
      const onward = connect(server.port, "127.0.0.1").on("close", () => socket.destroy());
      socket
        .on("error", () => undefined)
        .pipe(onward.on("error", () => undefined))
        .pipe(socket);
    });
    trust("https://charts.test");
    Object.assign(me.env, { HTTPS_PROXY: `http://me:pw@${proxy.host}` });
    expect(await lookUp("https://charts.test", me)).toEqual(["1.0.0"]);
    expect(tunnels).toEqual([["charts.test:443", basic("me:pw")]]);
    expect(server.requests[0].headers["proxy-authorization"]).toBeUndefined();
    await server.close();
  });
});

describe("the Terraform registry", () => {
  it("is discovered once, and a mirror is not given its token", async () => {
    const server = await during(startChartServer());
    server.publishModule("a/b/aws", ["1.0.0", "1.1.0"]);
    const registry = user({}, { TF_TOKEN_registry_terraform_io: "secret" }).run({
      mirrors: { "registry.terraform.io": `${server.url}/tf` },
    });
    expect(await registry.moduleVersions("a/b/aws//modules/c")).toEqual(["1.0.0", "1.1.0"]);
    await expect(registry.moduleVersions("a/gone/aws")).rejects.toThrow("module a/gone/aws was not found");
    expect(server.requests.map(({ path, headers }) => headers.authorization ?? path)).toEqual([
      "/tf/.well-known/terraform.json",
      "/tf/v1/modules/a/b/aws/versions",
      "/tf/v1/modules/a/gone/aws/versions",
    ]);
  });
});

describe("fetch for API clients", () => {
  it("keeps its token from another origin, and never repeats a write", async () => {
    const other = await during(serve(reply(503)));
    const server = await during(serve(reply(302, "", { location: other.url })));
    const [fetch, headers] = [createFetch({ env: {} }), { authorization: "token secret" }];
    expect((await fetch(server.url, { headers })).status).toBe(503);
    await fetch(other.url, { method: "POST", body: "{}" });
    expect(server.requests[0].headers.authorization).toBe("token secret");
    expect(other.requests.map(({ method, headers }) => headers.authorization ?? method)).toEqual(["GET", "POST"]);
  });
});
