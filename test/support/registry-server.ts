import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { request as httpRequest } from "node:http";
import { join } from "node:path";
import { chartYaml, packChart, sha256, type TestChart } from "./chart-archive";
import { reply, serve, type Handler } from "./http-server";
import { tempDir } from "./repo";

export interface RegistryOptions {
  /** Splits tag lists into pages, which docker-registry never does by itself. */
  pageSize?: number;
  /** Demands a bearer token, as public registries do. */
  tokens?: boolean;
  /** Gives tokens only for this `user:password`. */
  login?: string;
}

async function startDockerRegistry() {
  const folder = tempDir("registry");
  const config = join(folder, "config.yml");
  writeFileSync(
    config,
    JSON.stringify({
      version: "0.1",
      log: { accesslog: { disabled: true } },
      storage: { filesystem: { rootdirectory: folder } },
      http: { addr: "127.0.0.1:0", relativeurls: true },
    }),
  );
  const child = spawn("docker-registry", ["serve", config], { stdio: ["ignore", "ignore", "pipe"] });
  const end = () => void child.kill();
  process.once("exit", end);
  const host = await new Promise<string>((resolve, reject) => {
    let log = "";
    child.on("error", reject).on("exit", () => reject(new Error(`docker-registry stopped:\n${log}`)));
    child.stderr.on("data", (chunk) => {
      const address = /listening on (127\.0\.0\.1:\d+)\D/.exec((log = (log + chunk).slice(-4096)))?.[1];
      if (address) resolve(address);
    });
  });
  return {
    url: `http://${host}`,
    async stop() {
      process.off("exit", end);
      if (child.kill()) await once(child, "exit");
    },
  };
}

/** Uploads a chart as `helm push` does, but with the date that the test wants. */
async function upload(registry: string, folder: string, chart: TestChart, archive: Buffer) {
  const api = `${registry}/v2/${folder ? `${folder}/` : ""}${chart.name}`;
  const send = async (method: string, url: string | URL, body?: Buffer, type = "application/octet-stream") => {
    const answer = await fetch(url, { method, body, headers: { "content-type": type } });
    const text = await answer.text();
    if (!answer.ok) throw new Error(`${method} ${url} answered ${answer.status}: ${text}`);
    return answer.headers;
  };
  const blob = async (mediaType: string, bytes: Buffer) => {
    const digest = `sha256:${sha256(bytes)}`;
    const url = new URL((await send("POST", `${api}/blobs/uploads/`)).get("location")!, registry);
    url.searchParams.set("digest", digest);
    await send("PUT", url, bytes);
    return { mediaType, digest, size: bytes.length };
  };
  const manifest = JSON.stringify({
    schemaVersion: 2,
    config: await blob("application/vnd.cncf.helm.config.v1+json", Buffer.from(JSON.stringify(chartYaml(chart)))),
    layers: [await blob("application/vnd.cncf.helm.chart.content.v1.tar+gzip", archive)],
    annotations: { "org.opencontainers.image.created": chart.created },
  });
  const url = `${api}/manifests/${chart.version.replaceAll("+", "_")}`;
  await send("PUT", url, Buffer.from(manifest), "application/vnd.oci.image.manifest.v1+json");
  return `sha256:${sha256(manifest)}`;
}

/**
 * A real docker-registry on loopback, behind a front that records requests and can add pages, tokens and faults.
 * Guard its tests with `lacks("docker-registry")`.
 */
export async function startRegistry({ pageSize, login, tokens = login !== undefined }: RegistryOptions = {}) {
  const real = await startDockerRegistry();
  const issued = new Map<string, string | null>();
  let serial = 0;

  const forward: Handler = (request, response) => {
    const { method, headers } = request;
    const onward = httpRequest(real.url + request.url, { method, headers, agent: false }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode!, answer.headers)),
    );
    request.pipe(onward.on("error", () => response.destroy()));
  };

  async function page({ pathname, searchParams }: URL, size: number) {
    const answer = await fetch(real.url + pathname);
    const list = (await answer.json()) as { tags: string[] };
    if (!answer.ok) return reply(answer.status, list);
    const rest = list.tags.sort().filter((tag) => tag > (searchParams.get("last") ?? ""));
    const tags = rest.slice(0, size);
    const link = `<${pathname}?n=${size}&last=${tags.at(-1)}>; rel="next"`;
    return reply(200, { ...list, tags }, rest.length > size ? { link } : {});
  }

  async function route(url: URL, authorization = ""): Promise<Handler> {
    if (url.pathname === "/token") {
      if (login && authorization !== `Basic ${btoa(login)}`) return reply(401);
      const token = `issued-token-${++serial}`;
      issued.set(`Bearer ${token}`, url.searchParams.get("scope"));
      return reply(200, { token });
    }
    const scope = `repository:${/^\/v2\/(.+)\/(tags|manifests|blobs)\//.exec(url.pathname)?.[1]}:pull`;
    if (tokens && issued.get(authorization) !== scope) {
      const challenge = `Bearer realm="${front.url}/token",service="test",scope="${scope}"`;
      return reply(401, "", { "www-authenticate": challenge });
    }
    return pageSize && url.pathname.endsWith("/tags/list") ? page(url, pageSize) : forward;
  }

  const front = await serve(async (request, response) => {
    const handler = await route(new URL(request.url!, front.url), request.headers.authorization).catch(() =>
      reply(502),
    );
    handler(request, response);
  });

  return {
    ...front,
    /** Publishes `oci://<host>/<folder>/<chart name>`, and returns the digest of its manifest. */
    push: (folder: string, chart: TestChart, archive: Buffer = packChart(chart)) =>
      upload(real.url, folder, chart, archive),
    expireTokens: () => issued.clear(),
    async close() {
      await front.close();
      await real.stop();
    },
  };
}

export type TestRegistry = Awaited<ReturnType<typeof startRegistry>>;
