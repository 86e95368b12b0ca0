import { createHttp, httpUrl, type HttpOptions } from "./client";
import { LIMITS } from "./limits";

/**
 * A `fetch` for API clients such as Octokit, with proxies, mirrors and the timeout, but no retries. Its Authorization
 * header goes only to the origin that was asked for: never to a mirror, nor along a redirect to another host.
 */
export function createFetch(options: HttpOptions = {}): (url: string | URL, init?: RequestInit) => Promise<Response> {
  const http = createHttp(options);
  return async (address, init = {}) => {
    const url = httpUrl(String(address));
    const { authorization, ...headers } = Object.fromEntries(new Headers(init.headers));
    const answer = await http.send(url, {
      method: init.method?.toUpperCase(),
      headers: { ...headers, "accept-encoding": "gzip" },
      body: init.body ? new Uint8Array(await new Response(init.body).arrayBuffer()) : undefined,
      access: (origin) => (origin === url.origin ? { authorization } : undefined),
      limit: LIMITS.api,
      retry: false,
    });
    const response = new Response(answer.body.length > 0 ? answer.body : null, {
      status: answer.status,
      headers: Object.entries(answer.headers).map(([name, value]): [string, string] => [name, String(value)]),
    });
    return Object.defineProperty(response, "url", { value: url.href });
  };
}
