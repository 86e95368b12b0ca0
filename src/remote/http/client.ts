import { VERSION } from "../../base/build-version";
import { DownloadError, invalid, shown } from "./failure";
import { MOST_REDIRECTS, type SizeLimit, readTimeoutSeconds } from "./limits";
import { basicOf } from "./basic-auth";
import { mirrored, type Mirrors } from "./mirrors";
import { explainNetworkError, PROXY_LOGIN_ADVICE } from "./network-error";
import { paceRequests } from "./retry";
import { createTransport, type Answer, type Exchange, type Tls } from "./transport";

export interface HttpOptions {
  /** `HOST: URL`, with those of `--mirror` already over the config's. */
  mirrors?: Mirrors;
  env?: NodeJS.ProcessEnv;
  /** The first wait between tries, in ms. */
  backoff?: number;
}

/** What proves who we are to one origin. */
export interface Access {
  authorization?: string;
  /** Further headers that are part of the proof, in lower case. */
  headers?: Record<string, string>;
  tls?: Tls;
}

export interface Request {
  limit: SizeLimit;
  method?: string;
  /** In lower case, and never a credential: they follow every redirect. */
  headers?: Record<string, string>;
  body?: string | Uint8Array;
  /** Asked for each origin that the request reaches, so that a mirror or a redirect gets only what is its own. */
  access?: (origin: string) => Access | undefined;
  /** False when the caller does its own retrying. */
  retry?: boolean;
}

export interface Http {
  /** Resolves with any status. Rejects, with a DownloadError, only when no answer can be had. */
  send(url: URL, request: Request): Promise<Answer>;
  /** Where a request for `url` is sent. */
  target(url: URL): URL;
}

/** Reads an address that a file or a server gave. */
export function httpUrl(text: string, base?: URL): URL {
  const url = URL.canParse(text, base?.href) ? new URL(text, base) : undefined;
  if (url?.protocol === "https:" || url?.protocol === "http:") return url;
  if (base) throw invalid(`${shown(base)} points at ${shown(text)}, which is not an http:// or https:// URL`);
  throw invalid(`${shown(text)} is not an http://, https:// or oci:// URL`, "Correct the URL.");
}

export function createHttp({ mirrors = {}, env = process.env, backoff = 250 }: HttpOptions): Http {
  const timeout = readTimeoutSeconds(env) * 1000;
  const transport = createTransport(env, timeout);
  const sendPaced = paceRequests(transport, { timeout, backoff });
  const target = (url: URL): URL => mirrored(mirrors, url);

  async function send(first: URL, { access, retry = true, method = "GET", ...request }: Request): Promise<Answer> {
    const logins = new Map<string, string | undefined>();
    for (let hops = 0, next = first; hops <= MOST_REDIRECTS; hops++) {
      const url = target(next);
      logins.set(url.origin, basicOf(url) ?? logins.get(url.origin));
      const { authorization = logins.get(url.origin), headers: proof, tls } = access?.(url.origin) ?? {};
      const headers = { "user-agent": `gitops-init/${VERSION}`, ...request.headers, ...proof };
      const exchange: Exchange = {
        ...request,
        url,
        method,
        tls,
        headers: authorization ? { ...headers, authorization } : headers,
      };
      const answer = await (retry ? sendPaced(next.host, exchange) : transport(exchange)).catch((error: unknown) => {
        throw explainNetworkError(url, error, timeout);
      });
      const { location } = answer.headers;
      const follows = method === "GET" || method === "HEAD" ? [301, 302, 303, 307, 308] : [307, 308];
      if (!location || !follows.includes(answer.status)) return answer;
      next = httpUrl(location, url);
      // A body may hold a credential too.
      if (request.body !== undefined && target(next).origin !== url.origin) return answer;
    }
    throw invalid(`${shown(first)} redirects more than the limit of ${MOST_REDIRECTS} times`);
  }

  return { send, target };
}

/** What to say when a request is turned down. */
export interface Advice {
  /** The thing asked for, such as `chart karpenter 1.2.0`. */
  what: string;
  login: string;
}

/** The answer, if it is a 200. A server's own error text is never shown, since it may repeat a credential. */
export function expectOk(answer: Answer, { what, login }: Advice): Answer {
  const { status } = answer;
  if (status === 200) return answer;
  const said = `${shown(answer.url)} answered ${status}`;
  if (status === 404 || status === 410) {
    throw new DownloadError("missing", `${what} was not found: ${said}`, "Check the URL, the name and the version.");
  }
  if (status === 401 || status === 403)
    throw new DownloadError("denied", `access to ${what} was denied: ${said}`, login);
  const fixes: Record<number, string> = {
    407: PROXY_LOGIN_ADVICE,
    429: "That is a rate limit. Try again later, log in to raise it, or name a mirror with --mirror HOST=URL.",
  };
  throw new DownloadError("unreachable", `could not get ${what}: ${said}`, fixes[status] ?? "Try again later.");
}

export function jsonOf({ url, body }: Pick<Answer, "url" | "body">): unknown {
  try {
    return JSON.parse(body.toString());
  } catch {
    throw invalid(`${shown(url)} did not answer with JSON`, "Check the URL, and any proxy or login page in between.");
  }
}
