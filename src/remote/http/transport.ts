import type { IncomingHttpHeaders } from "node:http";
import type { Dispatcher, RetryHandler } from "undici";
import { oncePerKey } from "../../base/once";
import { basicOf } from "./basic-auth";
import { shown } from "./failure";
import { gunzip, tooLarge, type SizeLimit } from "./limits";
import { proxyFor } from "./proxy";

export interface Tls {
  ca?: string;
  cert?: string;
  key?: string;
  rejectUnauthorized?: boolean;
}

/** One request to one address. */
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

/** Rejects with undici's own errors. Without `retryOptions`, the request is sent once. */
export type Transport = (exchange: Exchange, retryOptions?: RetryHandler.RetryOptions) => Promise<Answer>;

/** A server that keeps sending a byte now and then gets this many timeouts in all. */
const TIMEOUTS_PER_ANSWER = 20;

/**
 * Holds an answer back until it is whole and within its limits. The retry agent then starts a broken download afresh,
 * where it would ask for the remaining range, which few chart servers offer and which may be of a newer index.
 */
function holdUntilWhole({ url, limit }: Exchange, timeout: number): Dispatcher.DispatcherComposeInterceptor {
  return (dispatch) => (options, handler) => {
    const deadline = Date.now() + timeout * TIMEOUTS_PER_ANSWER;
    const chunks: Buffer[] = [];
    let whole: Buffer | undefined;
    let size = 0;
    let head: { status: number; headers: IncomingHttpHeaders } | undefined;
    const release = (controller: Dispatcher.DispatchController): void => {
      if (!head) return;
      handler.onResponseStart?.(controller, head.status, head.headers);
      handler.onResponseData?.(controller, whole?.subarray(0, size) ?? Buffer.concat(chunks.splice(0), size));
      handler.onResponseEnd?.(controller, {});
    };
    return dispatch(options, {
      onRequestStart: (controller, context) => handler.onRequestStart?.(controller, context),
      onResponseStart(controller, status, headers) {
        head = { status, headers };
        if (Number(headers["content-length"]) > limit.bytes) controller.abort(tooLarge(shown(url), limit));
      },
      onResponseData(controller, chunk) {
        // With a stated length, a large download is not held twice.
        const stated = Number(head?.headers["content-length"]);
        if (stated) chunk.copy((whole ??= Buffer.allocUnsafe(stated)), size);
        else chunks.push(chunk);
        size += chunk.length;
        if (size > limit.bytes) controller.abort(tooLarge(shown(url), limit));
        else if (Date.now() > deadline) controller.abort(Object.assign(new Error("timed out"), { code: "ETIMEDOUT" }));
      },
      onResponseEnd: release,
      onResponseError(controller, error) {
        // A 304 may state the length of the body that it leaves out, and undici takes that for a broken answer.
        if (head?.status === 304) release(controller);
        else handler.onResponseError?.(controller, error);
      },
    });
  };
}

/** undici lists the values of a repeated header, where HTTP defines them as one text with commas. */
function joinRepeated(headers: IncomingHttpHeaders): IncomingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, [value].flat().join(", ")]));
}

/** Sends requests through the environment's proxy. A server may stay silent for `timeout` ms. */
export function createTransport(env: NodeJS.ProcessEnv, timeout: number): Transport {
  const agents = oncePerKey<Dispatcher>();

  return async (exchange, retryOptions) => {
    // Commands that download nothing do not pay for loading it.
    const { Agent, errors, Pool, ProxyAgent, RetryAgent } = await import("undici");
    const { url, method, headers, body, tls, limit } = exchange;
    const proxy = proxyFor(url, env);
    // The server may have closed a kept connection, and a write is not safe to send again, so it gets a new one.
    const pipelining = method === "GET" ? 1 : 0;
    const agent = agents(JSON.stringify([proxy, tls, pipelining]), () => {
      if (!proxy) return new Agent({ pipelining, connect: { ...tls, timeout } });
      return new ProxyAgent({
        pipelining,
        uri: proxy.origin,
        token: basicOf(proxy),
        // Proxies commonly refuse a tunnel to port 80, so plain HTTP is forwarded instead.
        proxyTunnel: false,
        proxyTls: { timeout },
        requestTls: { ...tls, timeout },
        clientFactory: (origin, options) => new Pool(origin, { ...options, headersTimeout: timeout }),
      });
    }).compose(holdUntilWhole(exchange, timeout));

    try {
      const response = await (retryOptions ? new RetryAgent(agent, retryOptions) : agent).request({
        origin: url.origin,
        path: url.pathname + url.search,
        method,
        headers,
        body,
        headersTimeout: timeout,
        bodyTimeout: timeout,
      });
      const [whole = Buffer.alloc(0)] = (await response.body.toArray()) as Buffer[];
      // Some servers label a `.tgz` as gzip-encoded unasked, and its digest is of those bytes.
      const isPacked = headers["accept-encoding"] === "gzip" && response.headers["content-encoding"] === "gzip";
      return {
        url,
        status: response.statusCode,
        headers: joinRepeated(response.headers),
        body: isPacked && whole.length > 0 ? gunzip(whole, shown(url), limit) : whole,
      };
    } catch (error) {
      if (!(error instanceof errors.RequestRetryError)) throw error;
      return { url, status: error.statusCode, headers: {}, body: Buffer.alloc(0) };
    }
  };
}
