import { readFileSync, writeFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { describe, expect, it } from "vitest";
import { packChart, sha256, tarOf, versionsOf } from "../support/chart-archive";
import { startChartServer } from "../support/chart-server";
import { hang, reply, serve } from "../support/http-server";
import { must } from "../support/run";
import { lacks } from "../support/tools";
import { basic, during, numbers, user } from "./fixtures";

const APP = { name: "app", version: "1.0.0" };
async function repository() {
  const server = await during(
    startChartServer([...versionsOf("app", ["1.0.0", "v1.1.0"]), { name: "tool", version: "2.0.0" }]),
  );
  return { server, chart: { repository: `${server.url}/charts`, name: "app" } };
}
const indexWith = (entry: object) => reply(200, { entries: { app: [{ version: "1.0.0", ...entry }] } });

describe("indexes", () => {
  it("fetches an index once in a run, revalidates it in the next, and sees a change", async () => {
    const { server, chart } = await repository();
    const { run } = user();
    const first = run();
    await Promise.all([first.versions(chart), first.versions({ repository: `${chart.repository}/`, name: "tool" })]);
    expect(numbers(await run().versions(chart))).toEqual(["1.0.0", "v1.1.0"]);
    server.publish({ name: "app", version: "1.2.0" });
    expect(numbers(await run().versions(chart))).toContain("1.2.0");
    expect(server.requests.map(({ path, status }) => `${path} ${status}`)).toEqual(
      [200, 304, 200].map((status) => `/charts/index.yaml ${status}`),
    );
  });

  it("revalidates by date when there is no ETag", async () => {
    const { server, chart } = await repository();
    const modified = "Mon, 01 Jan 2024 00:00:00 GMT";
    server.override(/index/, reply(304));
    server.override(/index/, reply(200, "entries:\n  app:\n  - version: 1.0.0\n", { "last-modified": modified }), 1);
    const { run } = user();
    await run().versions(chart);
    expect(numbers(await run().versions(chart))).toEqual(["1.0.0"]);
    expect(server.requests[1].headers["if-modified-since"]).toBe(modified);
  });

  it("does not trust a cached index that was cut short", async () => {
    const { server, chart } = await repository();
    const me = user();
    await me.run().versions(chart);
    me.edit(`.cache/gitops-init/indexes/${me.cached("indexes").find((name) => name.includes("-"))}`, /.{40}$/s, "");
    expect(await me.run().versions(chart)).toHaveLength(2);
    expect(server.requests[1].status).toBe(200);
  });

  it("keeps only the newest copy of an index", async () => {
    const { server, chart } = await repository();
    const me = user();
    await me.run().versions(chart);
    const first = me.cached("indexes");
    server.publish({ name: "app", version: "1.2.0" });
    await me.run().versions(chart);
    expect(me.cached("indexes")).toHaveLength(first.length);
    expect(me.cached("indexes")).not.toEqual(first);
  });

  it("works where the cache cannot be written", async () => {
    const { chart } = await repository();
    const { path } = await user({ ".cache": "a file" }).run().archive(chart, "1.0.0");
    expect(readFileSync(path)).toEqual(packChart(APP));
  });

  it("names a chart or version that the index lacks, and takes a version with or without its v", async () => {
    const { chart } = await repository();
    const registry = user().run();
    await expect(registry.versions({ ...chart, name: "constructor" })).rejects.toMatchObject({ kind: "missing" });
    await expect(registry.archive(chart, "9.0.0")).rejects.toThrow("chart app 9.0.0 was not found in the index");
    expect((await registry.metadata(chart, "1.1.0")).version).toBe("v1.1.0");
  });

  it("sends a mirrored host's requests to the mirror, absolute archive URLs included", async () => {
    const { server } = await repository();
    server.override(/index/, indexWith({ urls: ["https://files.example.com/dl/app-1.0.0.tgz"] }));
    const mirrors = { "charts.example.com": `${server.url}/a/`, "files.example.com": `${server.url}/b` };
    await user().run({ mirrors }).archive({ repository: "https://charts.example.com/stable", name: "app" }, "1.0.0");
    expect(server.requests.map(({ path }) => path)).toEqual(["/a/stable/index.yaml", "/b/dl/app-1.0.0.tgz"]);
  });

  it.skipIf(lacks("helm"))("reads what helm packages and indexes", async () => {
    const me = user();
    const helm = (...args: string[]) => must("helm", args, { cwd: me.dir, env: me.env });
    await helm("create", "real");
    await helm("package", "real", "--version", "1.2.3+b4", "-d", "site");
    await helm("repo", "index", "site");
    const server = await during(
      serve((request, response) =>
        response.end(readFileSync(`${me.dir}/site${decodeURI(request.url!.replace("%2B", "+"))}`)),
      ),
    );
    const [registry, chart] = [me.run(), { repository: server.url, name: "real" }];
    expect(await registry.versions(chart)).toMatchObject([
      { version: "1.2.3+b4", created: expect.stringMatching(/^20/) },
    ]);
    expect(await helm("template", (await registry.archive(chart, "1.2.3+b4")).path)).toContain("kind: Deployment");
  });
});

describe("archives", () => {
  it("downloads once, and again when the cached copy is damaged", async () => {
    const { server, chart } = await repository();
    const { run } = user();
    const downloads = () => server.requests.filter(({ path }) => path.endsWith(".tgz")).length;
    const { path, digest } = await run().archive(chart, "1.0.0");
    await run().archive(chart, "1.0.0");
    expect([digest, downloads()]).toEqual([`sha256:${sha256(packChart(APP))}`, 1]);
    writeFileSync(path, "damaged");
    expect(readFileSync((await run().archive(chart, "1.0.0")).path)).toEqual(packChart(APP));
  });

  it("warns in every run of an index whose digest is stale, and keeps the archive under its real one", async () => {
    const [{ server, chart }, me] = [await repository(), user()];
    const republished = packChart({ ...APP, metadata: { description: "republished" } });
    const mend = server.override(/tgz/, reply(200, republished));
    for (const registry of [me.run(), me.run()]) {
      const { path, digest, warning } = await registry.archive(chart, "1.0.0");
      expect([readFileSync(path), digest]).toEqual([republished, `sha256:${sha256(republished)}`]);
      expect(warning).toMatch(new RegExp(`has the digest ${digest}, but .* lists sha256:${sha256(packChart(APP))}`));
    }
    expect(me.cached("charts")).toEqual([`sha256-${sha256(republished)}.tgz`]);
    mend();
    const { path, warning } = await me.run().archive(chart, "1.0.0");
    expect([readFileSync(path), warning]).toEqual([packChart(APP), undefined]);
  });

  const holding = (...entries: Parameters<typeof tarOf>[0]) =>
    gzipSync(tarOf([{ path: "app/Chart.yaml", content: "name: app" }, ...entries]));
  const FAULTS = {
    "is corrupt: it is not complete gzip": { archive: packChart(APP).subarray(0, 60) },
    "is corrupt: it does not hold a complete tar": { archive: gzipSync("x".repeat(2000)) },
    "it has no Chart.yaml": { archive: gzipSync(tarOf([{ path: "app/values.yaml" }])) },
    'a path outside its folder: "app/../../x"': { archive: holding({ path: "app/../../x" }) },
    'a path outside its folder: "/x"': { archive: holding({ path: "/x" }) },
    "holds a device or pipe": { archive: holding({ path: "app/x", type: "FIFO" }) },
    "larger than the limit of 20 MiB": { answer: reply(200, Buffer.alloc(21 << 20)) },
    "chart app 1.0.0 was not found": { answer: reply(404) },
    "timed out after 0.2 s": { answer: hang, env: { GITOPS_INIT_TIMEOUT: "0.2" } },
  };

  it.each(Object.entries(FAULTS))("says %j, and leaves the cache usable", async (message, fault) => {
    const { server, chart } = await repository();
    const me = user();
    if (fault.archive) server.publish(APP, fault.archive);
    const mend = fault.answer && server.override(/tgz/, fault.answer);
    const failure = await me
      .run({ env: { ...me.env, ...fault.env } })
      .archive(chart, "1.0.0")
      .catch((error) => error);
    expect(failure).toMatchObject({ message: expect.stringContaining(message), fix: expect.stringMatching(/\.$/) });
    expect(me.cached("charts")).toEqual([]);
    mend?.();
    server.publish(APP);
    expect(readFileSync((await me.run().archive(chart, "1.0.0")).path)).toEqual(packChart(APP));
  });
});

describe("credentials", () => {
  const stored = (...entries: object[]) =>
    user({ "helm/repositories.yaml": JSON.stringify({ repositories: entries }) });
  const sent = ({ requests }) => requests.map(({ headers }) => headers.authorization);

  it("uses the login that Helm has for that very repository", async () => {
    const { server, chart } = await repository();
    const login = (path: string, password: string) => ({ url: server.url + path, username: "me", password });
    const registry = stored(login("/chart", "wrong"), login("/charts", "right")).run();
    await registry.archive(chart, "1.0.0");
    await registry.versions({ ...chart, repository: `${server.url}/public` });
    expect(sent(server)).toEqual([basic("me:right"), basic("me:right"), undefined]);
  });

  it.each(["an archive URL", "a redirect"])("gives none to another port that %s names", async (way) => {
    const [{ server, chart }, { server: other }] = [await repository(), await repository()];
    const elsewhere = `${other.url}/app-1.0.0.tgz`;
    if (way === "a redirect") server.override(/tgz/, reply(302, "", { location: elsewhere }));
    else server.override(/index/, indexWith({ urls: [elsewhere] }));
    await stored({ url: chart.repository, username: "me", password: "secret" }).run().archive(chart, "1.0.0");
    expect([sent(server)[0], sent(other)]).toEqual([basic("me:secret"), [undefined]]);
  });

  it.each([
    [/index/, 403],
    [/tgz/, 401],
    [/tgz/, 403],
  ])("calls a refusal of %s with %i denied", async (pattern, status) => {
    const { server, chart } = await repository();
    server.override(pattern, reply(status));
    await expect(user().run().archive(chart, "1.0.0")).rejects.toMatchObject({ kind: "denied" });
  });

  it("sends a URL's password, and repeats neither it nor the server's words", async () => {
    const { server } = await repository();
    server.override(/index/, reply(401, "bad password p@ss"));
    const chart = { repository: `http://me:p%40ss@${server.host}/charts?sig=signed`, name: "app" };
    const failure = await user()
      .run()
      .versions(chart)
      .catch((error) => error);
    expect(sent(server)).toEqual([basic("me:p@ss")]);
    expect(failure).toMatchObject({ kind: "denied", fix: expect.stringContaining("helm repo add") });
    expect(JSON.stringify(failure.errors)).not.toMatch(/p@ss|p%40ss|signed/);
  });
});
