// One request and its answer. Node's modules are loaded on use: importing node:http as a module also loads its
// WebSocket client on newer Node.js, and global fetch costs more CPU than a whole small lookup.
import type { IncomingHttpHeaders } from "node:http";
import type { Readable } from "node:stream";
import type { Dispatcher } from "undici";
import { codeOf } from "../../base/located";
import { invalid, shown } from "./failure";
import { tooLarge, type SizeLimit } from "./limits";
import { oncePerKey } from "../../base/once";
import { basicOf, proxyFor } from "./mirrors";

export interface Tls {
  ca?: string;
  cert?: string;
  key?: string;
  rejectUnauthorized?: boolean;
}

export interface Exchange {
  url: URL;
  method: string;
  headers: Record<string, string>;
  body?: string | Uint8Array;
  tls?: Tls;
  limit: SizeLimit;
}

export interface Answer {
  /** Where the answer came from, after mirrors and redirects. */
  url: URL;
  status: number;
  headers: IncomingHttpHeaders;
  body: Buffer;
}

interface Opened {
  status: number;
  headers: IncomingHttpHeaders;
  stream: Readable;
}

/** A server that keeps sending a byte now and then gets this many timeouts in all. */
const TIMEOUTS_PER_ANSWER = 20;

function openPlain({ url, method, headers, body, tls }: Exchange, signal: AbortSignal, proxy?: URL): Promise<Opened> {
  const { protocol, hostname, port } = proxy ?? url;
  const { request } = process.getBuiltinModule(protocol === "https:" ? "node:https" : "node:http") as {
    request: typeof import("node:https").request;
  };
  const proxyLogin = proxy && basicOf(proxy);
  const options = {
    ...tls,
    hostname: hostname.replace(/^\[|\]$/g, ""),
    port,
    method,
    path: (proxy ? url.origin : "") + url.pathname + url.search,
    headers: { ...headers, host: url.host, ...(proxyLogin && { "proxy-authorization": proxyLogin }) },
    signal,
    // A kept connection may have been closed by the server, and a write is not safe to send again.
    ...(method !== "GET" && { agent: false }),
  };
  return new Promise((resolve, reject) => {
    request(options, (stream) => resolve({ status: stream.statusCode ?? 0, headers: stream.headers, stream }))
      .on("error", reject)
      .end(body);
  });
}

async function openTunnelled(exchange: Exchange, signal: AbortSignal, tunnel: Dispatcher): Promise<Opened> {
  const { url, method, headers, body } = exchange;
  const request = { origin: url.origin, path: url.pathname + url.search, headers, body, signal };
  const answer = await tunnel.request({ ...request, method: method as Dispatcher.HttpMethod });
  return { status: answer.statusCode, headers: answer.headers, stream: answer.body };
}

async function readBody({ url, limit }: Exchange, { headers, stream }: Opened, alive: () => void): Promise<Buffer> {
  stream.on("error", () => undefined);
  if (Number(headers["content-length"]) > limit.bytes) throw tooLarge(shown(url), limit);
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream as AsyncIterable<Buffer>) {
    alive();
    size += chunk.length;
    if (size > limit.bytes) throw tooLarge(shown(url), limit);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks, size);
}

/** Only what we asked to have compressed: some servers label a `.tgz` as gzip-encoded, and its digest is of those bytes. */
function decoded({ url, headers, limit }: Exchange, opened: Opened, body: Buffer): Buffer {
  if (headers["accept-encoding"] !== "gzip" || opened.headers["content-encoding"] !== "gzip" || !body.length)
    return body;
  return gunzip(body, shown(url), limit);
}

export function gunzip(packed: Buffer, what: string, limit: SizeLimit): Buffer {
  try {
    const options = { maxOutputLength: limit.bytes, chunkSize: 256 * 1024 };
    return process.getBuiltinModule("node:zlib").gunzipSync(packed, options);
  } catch (error) {
    if (codeOf(error) === "ERR_BUFFER_TOO_LARGE") throw tooLarge(what, limit);
    throw invalid(`${what} is corrupt: it is not complete gzip data`);
  }
}

/** Sends requests, through the environment's proxy. Silence for `timeout` ms rejects with the code ETIMEDOUT. */
export function createTransport(env: NodeJS.ProcessEnv, timeout: number): (exchange: Exchange) => Promise<Answer> {
  const tunnels = oncePerKey<Dispatcher>();

  async function open(exchange: Exchange, signal: AbortSignal): Promise<Opened> {
    const { url, tls } = exchange;
    const proxy = proxyFor(url, env);
    // Proxies commonly refuse a tunnel to port 80, so plain HTTP is forwarded instead.
    if (!proxy || url.protocol === "http:") return openPlain(exchange, signal, proxy);
    const { tunnelThrough } = await import("./tunnel");
    const tunnel = tunnels(JSON.stringify([proxy.href, tls]), () => tunnelThrough(proxy, tls));
    return openTunnelled(exchange, signal, tunnel);
  }

  return (exchange) =>
    new Promise((resolve, reject) => {
      const abort = new AbortController();
      const fail = (error: Error): void => {
        clearTimeout(timer);
        reject(error);
        abort.abort();
      };
      const timer = setTimeout(() => fail(Object.assign(new Error("timed out"), { code: "ETIMEDOUT" })), timeout);
      const deadline = Date.now() + timeout * TIMEOUTS_PER_ANSWER;
      const alive = (): void => void (Date.now() < deadline && timer.refresh());
      open(exchange, abort.signal)
        .then(async (opened) => {
          alive();
          const body = await readBody(exchange, opened, alive);
          clearTimeout(timer);
          const { status, headers } = opened;
          resolve({ url: exchange.url, status, headers, body: decoded(exchange, opened, body) });
        })
        .catch(fail);
    });
}
